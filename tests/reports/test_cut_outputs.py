import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import xtile_widget as xt
from support.cohorts import analyse, gbsg2, simulate
from support.shared_data import shared_table
from xtile_widget.reports.common.shapes import Histogram
from xtile_widget.reports.cut.triangle import paint_of
from xtile_widget.work.cut.triangle import TriangleData

MARKUP = "<b>$x$</b> _基因"


def svg_texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_the_figure_in_each_format(tmp_path):
    figure = gbsg2().figure(tmp_path / "figure.svg")
    texts = svg_texts((tmp_path / "figure.svg").read_bytes())
    assert {"Corrected P ≤ 0.0001", "21 < pgr ≤ 107", "At risk", "281", "206", "199"} <= set(texts)
    assert b"/FontFile2" in figure.to_bytes("pdf")
    assert b"/Type3" not in figure.to_bytes("pdf")
    assert Image.open(io.BytesIO(figure.to_bytes("png"))).width == 4320
    with pytest.raises(xt.InputError, match=r"\.svg, \.pdf, \.png or \.tiff"):
        figure.save(tmp_path / "figure.jpg")


def test_the_report_says_what_was_run_and_nothing_else(tmp_path):
    table = xt.example().set_axis([f"patient-{row}" for row in range(686)])
    table.loc[table.index[:4], "pgr"] = np.nan
    analysis = xt.XTile(table, "pgr", "rfstime", "status")
    analysis.test(permutations=499, seed=7)
    plain = analysis.report(tmp_path / "plain.html").read_text("utf-8")
    assert "499 permutations of the marker (seed 7)" in plain
    assert "4 with no marker" in plain
    assert "lifelines 0." in plain
    assert "cross-validation" not in plain
    assert "adjusted" not in plain
    analysis.validate(), analysis.cross_validate(permutations=99), analysis.adjust("age"), analysis.continuous()
    analysis.with_limits(min_group=0.2).best(1)
    full = analysis.report(tmp_path / "full.html").read_text("utf-8")
    for said in (
        "tested once on 341",
        "cross-validation",
        "adjusted the groups for age",
        "spline",
        "Smallest group: 0.2",
    ):
        assert said in full
    assert "patient-" not in full
    assert "<script" not in full
    assert not re.search(r'(src|href)="(?!data:)', full)


def test_markup_stays_text(tmp_path):
    table = simulate(0).rename(columns={"x": MARKUP, "site": "<i>"})
    table["event"] = np.where(table["event"], "<script>", "=1+1")
    page = analyse(table, MARKUP, event_value="<script>", strata="<i>", time_unit="<u>").report(tmp_path / "r.html")
    page = page.read_text("utf-8")
    assert not re.search("<b>|<i>|<u>|<script", page)
    assert "&lt;script&gt;" in page
    assert MARKUP in svg_texts(base64.b64decode(re.search('base64,([^"]+)', page)[1]))


@pytest.mark.parametrize(
    ("make", "text"),
    [
        (lambda: analyse(simulate(0), outcome="y"), "Median, quartiles, 5th and 95th percentiles"),
        (lambda: analyse(simulate(0), outcome="event"), "Proportion with event = 1"),
        (lambda: gbsg2("grade"), "III"),
        (lambda: analyse(simulate(0).assign(x=lambda table: table["x"] > 0.5)), "x > 0"),
        (
            lambda: xt.XTile(
                shared_table("metabric_clinical"), "age", "os_months", "vital_status", event_value="Died of Disease"
            ),
            "Cumulative incidence",
        ),
    ],
)
def test_every_kind_of_analysis_has_a_figure_and_a_report(make, text, tmp_path):
    page = make().report(tmp_path / "r.html").read_text("utf-8")
    assert text in svg_texts(base64.b64decode(re.search('base64,([^"]+)', page)[1]))
    assert not re.search(r"\bnan\b", re.sub('base64,[^"]+', "", page))


def test_the_contour_holds_the_allowed_significant_divisions_and_noise_looks_dim():
    analysis = gbsg2("age")
    thresholds = {cuts: analysis.test(cuts).threshold for cuts in (1, 2)}
    data, cells = TriangleData.of(analysis.search), analysis.to_frame()
    bar = np.where(cells["low_cut"] == cells["high_cut"], thresholds[1], thresholds[2])
    inside = data.triangle.significant(data.limits_in(data.cohort), data.thresholds)[
        np.tril_indices(data.triangle.cuts.size)
    ]
    assert inside.any()
    assert (inside == (cells["allowed"] & (cells["statistic"] > bar))).all()
    noise = analyse(simulate(2, 686))
    threshold = max(noise.test(1).threshold, noise.test(2).threshold)
    paint = paint_of(TriangleData.of(noise.search))
    assert paint.top == threshold > noise.best().statistic
    assert paint.contour.size == 0


@pytest.mark.parametrize("marker", ["pgr", "age", "nodes", "size", "grade"])
def test_the_histogram_holds_each_patient_once_in_the_right_group(marker):
    analysis = gbsg2(marker)
    grouping, histogram = analysis.search.best_grouping(2), Histogram.of(analysis.cohort)
    heights = [np.nansum(path[1, 1::5] - path[1, ::5]) for path in histogram.bars(grouping.cuts)]
    assert tuple(heights) == analysis.best().sizes
    assert histogram.edges.size < 45


def test_a_large_adjusted_ratio_has_no_bare_point():
    table = simulate(0, 400, lambda x: 5 * x)
    adjusted = analyse(table.assign(near=table["x"].round(1))).adjust("near", 1)
    assert 100 < adjusted.terms["upper"].iloc[-1] < 1000
    assert re.fullmatch(r"[\d.]+ \([\d.]+ to \d{3}\)", adjusted.readable_frame().iloc[-1, 0])
