import gzip
import json
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

from support.shared_data import shared_path, shared_table

pytestmark = pytest.mark.thorough

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"


def run(name, folder, question, without=None):
    """Run a notebook, less the cell that has the text `without`, then answer a question about its variables."""
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    notebook.cells = [cell for cell in notebook.cells if without is None or without not in cell.source]
    notebook.cells.append(nbformat.v4.new_code_cell(f"import json; print(json.dumps({question}))"))
    NotebookClient(notebook, resources={"metadata": {"path": folder}}, store_widget_state=False).execute()
    return json.loads(notebook.cells[-1].outputs[-1].text)


def test_the_tour(tmp_path):
    assert run("1-tour", tmp_path, "explorer.cuts") == [21, 107]
    assert "adjusted for age" in (tmp_path / "pgr.html").read_text("utf-8")


def test_the_lesson(tmp_path):
    redrawn = "noise.cuts != (again.click() or noise.cuts)"
    resized = "setattr(patients, 'value', 900) or effect.analysis.n"
    answers = run("2-why-the-smallest-p-lies", tmp_path, f"[*(p_values <= 0.05).mean(), {redrawn}, {resized}]")
    assert answers[0] > 0.6
    assert answers[1] < 0.1
    assert answers[2:] == [True, 900]


def test_the_signature(tmp_path):
    question = "[found.signature.genes, nothing.signature is None, checked.random_genes.p]"
    genes, has_none, p_against_random_genes = run("3-gene-signature", tmp_path, question)
    assert len(set(genes) & {f"G{number}" for number in range(12)}) > len(genes) / 2
    assert has_none
    assert p_against_random_genes < 0.05


def write_series_matrix(path):
    """TRANSBIG's real annotations, with simulated expression."""
    clinical, probes = (
        shared_table("transbig_clinical", dtype=str).fillna("NA"),
        shared_table("hgu133a_probes")["probe"],
    )
    ids = [f"GSM{number}" for number in range(len(clinical))]
    values = np.random.default_rng(0).normal(8, 1, (len(probes), len(ids))).round(1).astype(str)
    rows = [["!Series_title", "Simulated"], ["!Sample_geo_accession", *ids]]
    rows += [["!Sample_characteristics_ch1", *(f"{key}: " + cells)] for key, cells in clinical.items()]
    rows += [["!series_matrix_table_begin"], ["ID_REF", *ids], *np.column_stack([probes, values]).tolist()]
    lines = "\n".join(map("\t".join, [*rows, ["!series_matrix_table_end"]]))
    path.write_bytes(gzip.compress(lines.encode(), 1))


TABLE_3 = "table_3.table['auc'].xs((5, 'all'), level=(1, 2)).round(2).to_dict()"
CLINICAL_AUCS = {"NPI": 0.67, "76-gene signature": 0.65, "AOL_os_10y": 0.66}


def test_the_paper(tmp_path):
    (tmp_path / "data").mkdir()
    for name in ("nki295_clinical", "nki295_expression", "transbig_clinical"):
        (tmp_path / f"data/{name}.csv.gz").write_bytes(shared_path(f"data/{name}.csv.gz").read_bytes())
    nested, aucs = run("4-ada-paper", tmp_path, f"[table_2['nested_auc'].tolist(), {TABLE_3}]")
    assert nested == pytest.approx([0.73, 0.76, 0.80, 0.72, 0.83], abs=0.12)  # Twice the paper's largest error.
    assert CLINICAL_AUCS.items() <= aucs.items()
    assert len(aucs) == 6


def test_the_papers_table_3_gains_its_genes_from_a_series_matrix(tmp_path):
    (tmp_path / "data").mkdir()
    write_series_matrix(tmp_path / "data/GSE7390_series_matrix.txt.gz")
    aucs = run("4-ada-paper", tmp_path, TABLE_3, without="xt.discover")
    assert CLINICAL_AUCS.items() <= aucs.items()
    assert len(aucs) == 29


def test_the_live_report(tmp_path):
    assert run("5-live-report", tmp_path, "analysis.best(1).cuts") == [21]
