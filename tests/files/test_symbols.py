import gzip
import io

import pandas as pd
import pytest

import xtile_widget as xt
from xtile_widget.data.samples.symbols import matched_symbols, symbols_of

AFFYMETRIX = (
    "ID\tGene title\t{}\tGene ID\tUniGene symbol\n"
    '1007_s_at\t"discoidin" domain, 5" end\tMIR4640///DDR1\t100616237///780\t\n'
    "1053_at\treplication factor C\tRFC2\t5982\tOLD\n"
    "117_at\n"
    "121_at\tpaired box 8\tPAX8 /// PAX8\t7849\t\n"
)
EXPECTED = {"1007_s_at": "MIR4640 /// DDR1", "1053_at": "RFC2", "121_at": "PAX8"}
TABLE = "#ID = ID from Platform data table\n!platform_table_begin\n" + AFFYMETRIX + "!platform_table_end\n"
SERIES = "^DATABASE = GeoMiame\n^SERIES = GSE1\n!Series_platform_id = GPL96\n"


@pytest.mark.parametrize(
    "text",
    [
        "^Annotation\n!Annotation_platform = GPL96\n" + TABLE.format("Gene symbol"),
        "#ID = Affymetrix Probe Set ID\n#Sequence Type = \n" + AFFYMETRIX.format("Gene Symbol"),
        SERIES + "^PLATFORM = GPL96\n" + TABLE.format("GENE_SYMBOL") + "^SAMPLE = GSM1\nID_REF\tVALUE\n121_at\t7\n",
        "1007_s_at,MIR4640///DDR1\n1053_at,RFC2\n117_at,\n121_at,PAX8\n",
        "117_at\t---\n1007_s_at\tMIR4640 /// DDR1\n1053_at\tRFC2\n121_at\tPAX8\n",
        "symbol;probe\nMIR4640///DDR1;1007_s_at\nRFC2;1053_at\nNA;117_at\nPAX8;121_at\n",
        '"","PROBEID","SYMBOL"\n"1","1007_s_at","MIR4640///DDR1"\n"2","1053_at","RFC2"\n"3","121_at","PAX8"\n',
    ],
)
def test_the_forms_of_one_annotation_agree(text):
    assert xt.read_symbols(gzip.compress(text.replace("\n", "\r\n").encode())).to_dict() == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "#ID = \nID\tGENE\tGENE_SYMBOL\tGENE_NAME\n12\t672\tBRCA1\tbreast cancer 1\n13\t\t\t\n",
        "#ID = \nID\tILMN_Gene\tProbe_Id\tSymbol\n12\tOLD\tILMN_1\tBRCA1\n",
        "#ID = \nID\tseqname\tgene_assignment\n13\tchr1\t---\n"
        "12\tchr17\tNM_007294 // BRCA1 // breast cancer 1 // 17q21 // 672 /// ENST1 // BRCA1 // b // --- // ---\n",
        "12,BRCA1\n13,\n",
    ],
)
def test_other_platforms_and_numbered_probes(text):
    assert symbols_of(pd.Index([12, 13]), xt.read_symbols(text.encode())).tolist() == ["BRCA1", None]


def test_a_workbook_without_a_header():
    content = io.BytesIO()
    pd.Series(EXPECTED).to_excel(content, header=False)
    assert xt.read_symbols(content.getvalue()).to_dict() == EXPECTED


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("id,symbol_2002,symbol_2020\np1,STK15,AURKA\n", "'symbol_2002' and 'symbol_2020' hold different"),
        ("ID,GB_ACC,GENE\np1,NM_1,672\n", "No heading says"),
        ("probe\np1\np2\n", "needs two columns"),
        ("^PLATFORM = GPL11154\n!Platform_title = HiSeq\n", "no table of probes"),
        ("^Annotation\n!platform_table_begin\nID\tGene symbol\np1\tA\n", "cut short"),
        (SERIES + "!Series_platform_id = GPL97\n" + TABLE, "GPL96 and GPL97"),
    ],
)
def test_an_error_names_its_cause(text, words):
    with pytest.raises(xt.InputError, match=words):
        xt.read_symbols(text.encode())


def test_the_source_of_a_transcript_is_not_its_symbol():
    text = "#ID = \nID\tmrna_assignment\n12\tNM_007294 // RefSeq // BRCA1 // chr17 // 100 // 96 // 24 // 25 // 0\n"
    for column in (None, "mrna_assignment"):
        with pytest.raises(xt.InputError, match="only under the heading gene_assignment"):
            xt.read_symbols(text.encode(), symbol_column=column)


def test_a_named_column_resolves_the_ambiguity():
    text = b"id,symbol_2002,symbol_2020\np1,STK15,AURKA\n"
    assert xt.read_symbols(text, symbol_column="symbol_2002").to_dict() == {"p1": "STK15"}


def test_only_a_probe_of_one_gene_has_a_symbol():
    symbols = pd.Series(["A", "B", "C", "C", "D///E", "Trp53", None], ["1", "1", "2", "2", "3", "4_at", "5"])
    features = pd.Index(["1", "2", "3", "X4_at", "5", "6"])
    assert symbols_of(features, symbols).tolist() == [None, "C", None, "Trp53", None, None]
    assert symbols_of(pd.Index(["ENSG00000141510.7"]), {"ENSG00000141510": "TP53"}).tolist() == ["TP53"]
    assert symbols_of(features, {}).isna().all()


def test_a_table_of_another_platform_is_refused():
    with pytest.raises(xt.InputError, match=r"names none .* '1007_s_at'.* 'ILMN_1'.* table of the platform"):
        matched_symbols(pd.Index(["ILMN_1"]), EXPECTED)
    with pytest.raises(xt.InputError, match="already named"):
        matched_symbols(pd.Index(["RFC2", "PAX8"]), EXPECTED)
