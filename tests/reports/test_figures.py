"""Figures say what is true, equal R's numbers (see figures.R), and have room for their text."""

import io
import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

import xtile_widget as xt
from tests.reports.test_cut_outputs import svg_texts
from tests.widgets.using import downloaded
from xtile_widget.cutpoints.inference.restricted import restricted_means
from xtile_widget.reports.study.figures import available, caption, study_figure
from xtile_widget.studies.categories import CategoryOptions, read_categories

R = json.loads(Path(__file__).with_name("figures.json").read_text())
LONG = "Preoperative neutrophil-to-lymphocyte ratio in peripheral blood"
GBSG2 = {"time": "rfstime", "event": "status"}


def tied():
    i = np.arange(1, 241)
    table = pd.DataFrame({"group": i * 7 % 8, "site": i % 3, "age": i * 13 % 31})
    table["status"] = np.array([1, 0, 1, 2, 1])[i % 5]
    table["time"] = i * 37 % 23 + np.where(table["group"] == 3, i * 11 % 17, table["group"] // 3)
    return table.assign(dead=((table["status"] == 1) | (table["group"] == 0)) * 1, half=table["group"] > 2)


def groups(by="group", reference=2, event="dead", **options):
    return read_categories(tied(), CategoryOptions(by=by, time="time", event=event, **options), reference)


def texts(figure):
    return svg_texts(figure.to_bytes("svg"))


def assert_legible(figure):
    """No text leaves the page or touches another text, and none lies across a curve."""
    renderer, shown = FigureCanvasAgg(figure).get_renderer(), list(figure.texts)
    for axes in (each for each in figure.axes if each.axison):
        shown += [*axes.get_xticklabels(), *axes.get_yticklabels()]
    boxes = [(each.get_text(), each.get_window_extent(renderer).padded(-1)) for each in shown if each.get_text()]
    lines = [line for axes in figure.axes for line in axes.lines if line.get_drawstyle() == "steps-post"]
    curves = [(line.axes.bbox, line.get_transform().transform_path(line.get_path())) for line in lines]
    for text, box in boxes:
        assert figure.bbox.contains(*box.min), text
        assert figure.bbox.contains(*box.max), text
        assert not any(frame.overlaps(box) and path.intersects_bbox(box, False) for frame, path in curves), text
    for (text, box), (other, its_box) in itertools.combinations(boxes, 2):
        assert not box.overlaps(its_box), (text, other)


@pytest.mark.parametrize(
    ("options", "p", "ratios"),
    [
        ({}, "log_rank", "log_ratios"),
        ({"strata": "site"}, "stratified", None),
        ({"adjust_for": "age"}, None, "adjusted"),
        ({"event": "status", "event_value": 1, "competing_value": 2}, "gray", "fine_gray"),
    ],
)
def test_eight_tied_groups_agree_with_r(options, p, ratios, monkeypatch):
    assert groups(**options).test()[0].endswith("test (Monte Carlo)")
    monkeypatch.setattr("xtile_widget.cutpoints.small_sample.FEW_EVENTS", 0)  # R's P values are asymptotic.
    found = groups(**options)
    against = found.against_reference()
    assert against.pop(2) is None
    assert p is None or [found.test()[1].p] == pytest.approx(R[p], rel=1e-8)
    assert ratios is None or [ratio for ratio, _ in against] == pytest.approx(R[ratios], abs=1e-6)


def test_restricted_means_agree_with_r():
    table = restricted_means(groups(), 20.5, reference=2).to_frame()
    assert table["mean"].tolist() == pytest.approx(R["means"], rel=1e-9)
    assert table["error"].tolist() == pytest.approx(R["errors"], rel=1e-9)
    upper = R["means"][3] - R["means"][2] + 1.959964 * np.hypot(*R["errors"][2:4])
    assert table["difference_upper"].iloc[3] == pytest.approx(upper)
    assert [restricted_means(groups("half", None)).p_proportional] == pytest.approx(R["proportional"], rel=1e-6)
    with pytest.raises(xt.InputError, match="every group was followed"):
        restricted_means(groups(), 100)


def test_restricted_means_come_unasked_only_where_hazards_drift(tmp_path):
    table = xt.example().assign(positive=lambda table: table["er"] > 10)
    drifting, steady = (texts(xt.survival_figure(table, by, **GBSG2)) for by in ("positive", "hormone_therapy"))
    assert "Difference (95% CI)" in drifting
    assert "Difference (95% CI)" not in steady
    analysis = xt.XTile(table, "er", **GBSG2)
    cuts = analysis.prespecified(10)
    page = analysis.report(tmp_path / "r.html", cuts).read_text("utf-8")
    assert analysis.restricted_means(cuts).readable_frame().iloc[1, 1] in page


@pytest.mark.parametrize(
    ("time", "event", "values", "title"),
    [
        ("survival_months", "status", ("Alive", "Dead"), "Overall survival"),
        ("OS_MONTHS", "OS_STATUS", ("0:LIVING", "1:DECEASED"), "Overall survival"),
        ("time", "death", (0, 1), "Overall survival"),
        ("生存时间", "状态", ("存活", "死亡"), "Overall survival"),
        ("rfstime", "status", (0, 1), "Recurrence-free survival"),
        ("dfs_months", "dfs_event", (0, 1), "Disease-free survival"),
        ("PFS.time", "PFS", (0, 1), "Progression-free survival"),
        ("dss_months", "status", ("Alive", "Dead"), "Disease-specific survival"),
        ("survival_months", "status", (0, 1), "Survival probability"),
        ("time", "cancer_death", (0, 1), "Survival probability"),
        ("rfstime", "death", (0, 1), "Survival probability"),
        ("rfstime", "status", ("Alive", "Dead"), "Survival probability"),
        ("os_months", "recurrence", (0, 1), "Survival probability"),
        ("os_months", "status", ("Alive", "Died of disease"), "Survival probability"),
    ],
)
def test_the_axis_names_an_endpoint_only_where_the_columns_do(time, event, values, title):
    table = pd.DataFrame({"x": range(20), time: range(1, 21), event: values * 10})
    assert xt.XTile(table, "x", time, event).cohort.outcome.axis_title == title


def test_times_are_converted_or_refused_and_months_go_by_the_year():
    table = xt.example()
    figure = xt.survival_figure(table, "grade", **GBSG2, data_unit="days", time_unit="months", time_limit=60)
    assert figure.axes[0].get_xticks().tolist() == [0, 12, 24, 36, 48, 60]
    followed = table.loc[table["rfstime"] >= 2 * 365.25, "grade"].value_counts()
    assert {"Time (months)", *map(str, followed)} <= set(texts(figure))
    for options, message in [
        ({"time_unit": "years"}, "cannot be years"),
        ({"time_unit": "years", "data_unit": "cycles"}, "are in cycles"),
        ({"time_step": 50}, "larger step"),
        ({"names": ["a", "b"]}, "3 groups"),
        ({"size": (6, 4)}, "millimetres"),
        ({"size": (85, 40)}, "taller"),
        ({"reference": "IV"}, "not a level"),
    ]:
        with pytest.raises(xt.InputError, match=message):
            xt.survival_figure(table, "grade", **GBSG2, **options)
    with pytest.raises(xt.InputError, match="use XTile"):
        xt.survival_figure(table, "age", **GBSG2)


def test_a_groups_rows_are_prepared_as_for_a_cut():
    table = xt.example().assign(stage=lambda table: np.resize(["IV", "IIB", "unknown", "I", None], len(table)))
    options = CategoryOptions(by="stage", **GBSG2, where="age > 50", missing="unknown")
    found = read_categories(table, options)
    counts = table[table["age"] > 50]["stage"].value_counts()
    assert found.names == ("I", "IIB", "IV")
    assert np.bincount(found.groups).tolist() == counts[[*found.names]].tolist()


@pytest.mark.parametrize(
    ("options", "cuts", "style"),
    [
        ({}, (0.001, 0.003123, 0.01539, 0.02551), {}),
        ({"treatment": "hormone_therapy"}, (0.003123, 0.01539), {"bands": True}),
        ({}, (0.003123,), {"panel": "curves", "size": (85, 90), "names": [LONG, "b"], "endpoint": LONG}),
        ({}, (0.003123,), {"panel": "triangle", "size": 60}),
        ({}, (0.003123,), {"panel": "histogram", "size": 50}),
        ({"outcome": "age", "time": None, "event": None}, (0.003123, 0.01539), {"size": (160, 90)}),
    ],
)
def test_long_and_decimal_labels_have_room(options, cuts, style):
    analysis = xt.XTile(xt.example().assign(**{LONG: lambda table: table["pgr"] / 7013}), LONG, **GBSG2 | options)
    assert_legible(analysis.figure(cuts=analysis.prespecified(*cuts), **style))


def test_a_studys_figures_are_legible_and_training_has_no_p():
    study = xt.study(xt.example(), ["pgr", "nodes"], **GBSG2, covariates=["grade"], ratio=0.6, permutations=99)
    figures = {name: study_figure(study, name) for name in available(study)}
    for name, figure in figures.items():
        assert_legible(figure)
        assert caption(study, name)
    training = " ".join(texts(figures["training"]))
    assert "optimistic" in training
    assert "P " not in training
    assert "CI" not in training
    assert study.test.headline in texts(figures["validation"])


def test_the_download_tab_gives_a_journals_tiff():
    analysis = xt.XTile(xt.example(), "pgr", **GBSG2)
    explorer = analysis.widget(analysis.prespecified(20))
    tabs, form = explorer.tabs, explorer.tabs.figure_form
    form.is_open.value, tabs.panel.chosen, form.width.value = True, "curves", "wide"
    tabs.export.buttons["Figure (TIFF)"].click()
    assert "must be a number" in tabs.export.task.alert.value
    form.width.value, form.height.value, form.names.value = "76.2", "63.5", "Low, or none; High"
    assert form.style.names == ("Low, or none", "High")
    image = Image.open(io.BytesIO(downloaded(tabs.export, "Figure (TIFF)")))
    assert (image.size, image.mode, image.info["compression"]) == ((1800, 1500), "RGB", "tiff_lzw")
    assert image.info["dpi"] == (600, 600)
    explorer.close()
