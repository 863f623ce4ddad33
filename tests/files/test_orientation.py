import pandas as pd
import pytest

from xtile_widget.data.samples.orientation import find_genes

SAMPLES, GENES = pd.Index(["a", "b", "c"]), pd.Index(["g1", "g2", "g3", "g4"])
NUMBERS, ENTREZ = pd.RangeIndex(1, 51, name="number"), pd.RangeIndex(1, 2001, name="code")


@pytest.mark.parametrize(
    ("samples", "genes", "known"),
    [
        (SAMPLES, GENES, {"samples": SAMPLES[:1]}),
        (SAMPLES, GENES, {"genes": GENES[:1]}),
        (NUMBERS, ENTREZ, {"samples": NUMBERS.rename("id")}),
        (NUMBERS, ENTREZ.rename("sample"), {"samples": NUMBERS.rename("sample")}),
        (SAMPLES, pd.Index(["TP53", "g2"]), {}),
    ],
)
def test_either_way_round(samples, genes, known):
    assert (find_genes(samples, genes, **known), find_genes(genes, samples, **known)) == ("columns", "rows")


def test_a_few_ids_on_both_axes_settle_nothing():
    assert find_genes(NUMBERS, ENTREZ, samples=NUMBERS[:10].rename("id")) is None
