"""A study's report says only what is true of its design."""

import re

import numpy as np
import pandas as pd
import pytest

import xtile_widget as xt
from xtile_widget.reports.common.document import Picture, part_html
from xtile_widget.reports.study import report

TABLE = xt.example().assign(patient=lambda table: [f"PATIENT{row}" for row in range(len(table))])
COMPETING = TABLE.assign(status=np.where((TABLE["status"] == 1) & (np.arange(len(TABLE)) % 4 == 0), 2, TABLE["status"]))
DESIGNS = {
    "split": (TABLE, {"ratio": 0.6, "covariates": ["grade"], "compare_with": "size", "time_unit": "days"}),
    "second file": (TABLE[::2], {"validation": TABLE[1::2], "fixed": {"pgr": 20}, "chosen": {"nodes": 3}}),
    "competing, unvalidated": (COMPETING, {"event_value": 1, "competing_value": 2}),
}


@pytest.mark.parametrize("design", DESIGNS)
def test_the_report_fits_the_design(design, monkeypatch):
    monkeypatch.setattr(report, "available", lambda study: [])  # The figures have their own tests.
    table, options = DESIGNS[design]
    study = xt.study(table, ["pgr", "nodes"], "rfstime", "status", permutations=99, progress=False, **options)
    document = report.study_report(study)
    sections, is_validated = document.contents(), design != "competing, unvalidated"
    texts = {
        name: " ".join(part_html(part) for part in parts if not isinstance(part, Picture))
        for name, parts in sections.items()
    }
    assert study.test.headline in document.headline
    assert "PATIENT" not in "".join(texts.values())

    training, *validation = (part for part in sections["Risk groups"] if isinstance(part, pd.DataFrame))
    assert not re.search(r"CI|\d to \d[^<]*\)|>P<", part_html(training))
    assert [any("ratio (95% CI)" in title for title in each) for each in validation] == [True] * is_validated

    sources = [entry.split()[1] for entry in sections["References"]]
    assert ("Fine" in sources) != is_validated
    assert "Cox" in sources
    assert "Gray" not in sources
    assert set(re.findall(r"\[(\d+)\]", texts["Methods"])) == set(map(str, range(1, len(sources))))
    assert ("permutations of the variables" in texts["Methods"]) != is_validated
    assert ("prespecified" in texts["Methods"]) == (design == "second file")

    checklist = sections["REMARK checklist"][1]
    assert {name for cell in checklist["In this report"] for name in cell.split("; ")} <= {*sections, "No"}
    assert ("Accuracy" in checklist.iloc[17, 0]) == is_validated
    assert (checklist.iloc[17, 1] == "Sensitivity analyses") == (design == "second file")
