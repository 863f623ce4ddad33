import pytest

from support.shared_data import shared_path
from tests.test_notebooks import run

pytestmark = pytest.mark.thorough


def test_the_risk_score_paper(tmp_path):
    name = "data/seer_breast_4024.csv.gz"
    (tmp_path / "data").mkdir()
    (tmp_path / name).write_bytes(shared_path(name).read_bytes())
    sizes, p = run("6-risk-score-paper", tmp_path, "[study.membership.value_counts().tolist(), explorer.study.p]")
    assert sizes == [2817, 1207]
    assert p < 1e-10
    assert (tmp_path / "study.docx").read_bytes().startswith(b"PK")
