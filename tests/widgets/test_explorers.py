"""The explorers' kernel side."""

import gc
import io
import threading

import ipywidgets as ipw
import pytest

import xtile_widget as xt
from support.cohorts import analyse, gbsg2, simulate
from tests.widgets.using import downloaded
from xtile_widget.widgets.common.tasks import Task


@pytest.fixture
def explorer():
    widget = gbsg2().widget()
    widget.wait()
    yield widget
    widget.close()


def test_the_pin_is_a_trait(explorer):
    heard = []
    explorer.observe(lambda change: heard.append(change.new), "cuts")
    explorer.cuts = (10,)
    explorer.view.canvas.pinned = [1, 3]
    explorer.cut_boxes[1].value = "50.5"
    assert heard == [(10,), (0, 2), (0, 50.5)]
    assert explorer.division == gbsg2().at(0, 50.5)
    explorer.cut_boxes[1].value = "many"
    assert "must be a number" in explorer.alert.value
    assert explorer.cuts == (0, 50.5)


def test_hovering_previews_and_leaves_the_pin(explorer):
    explorer.view.canvas.hover = [1, 1]
    assert "pgr &gt; 0" in explorer.view.summary.value
    assert explorer.cuts == (21, 107)
    explorer.view.canvas.hover = None
    assert "pgr &gt; 107" in explorer.view.summary.value


def test_no_uncorrected_p_is_ever_the_headline(explorer):
    for cuts, headline in (((21, 107), "Corrected P ≤"), ((380,), "No corrected P"), ((280,), "Corrected P")):
        explorer.cuts = cuts
        assert f'xt-headline">{headline}' in explorer.view.answer.value
        assert "uncorrected P" in explorer.view.summary.value


def test_a_prespecified_cut_that_makes_the_groups_of_the_search_is_cautioned_on_screen(explorer):
    explorer.cuts = (21.5,)
    explorer.is_fixed.value = True
    assert "gives the same groups" in explorer.view.summary.value


def test_every_box_takes_a_decimal_comma(explorer):
    explorer.cut_boxes[0].value = "7,5"
    assert explorer.cuts == (7.5, 107)
    explorer.view.horizon.value = "365,5"
    assert explorer.analysis.horizon == 365.5
    explorer.view.horizon.value = "soon"
    assert "must be a number" in explorer.view.alert.value
    assert explorer.analysis.horizon == 365.5
    figure = explorer.tabs.figure_form
    figure.is_open.value, figure.time_limit.value = True, "7,5"
    assert figure.style.time_limit == 7.5


def test_further_cuts_come_forward_once_they_are_in_use(explorer):
    assert explorer.cut_boxes[2].layout.display == "none"
    explorer.cuts = (10, 50, 100)
    assert explorer.more_cuts.value
    assert [box.layout.display for box in explorer.cut_boxes] == [None] * 4


def test_the_smallest_group_is_live_and_an_impossible_one_changes_nothing(explorer):
    explorer.limits.min_group.value = 0.3
    explorer.wait()
    assert explorer.division == gbsg2(min_group=0.3).best()
    assert explorer.view.canvas.paint["contour"]
    explorer.set_limits(min_events=500)
    assert "would work" in explorer.alert.value
    assert explorer.division == gbsg2(min_group=0.3).best()


def test_every_tab_gives_its_result(explorer):
    tabs = explorer.tabs
    tabs.adjust.covariates.value = ["age"]
    expected = {
        tabs.details: "low against high",
        tabs.stability: "Corrected hazard ratio",
        tabs.adjust: "Proportional hazards P",
        tabs.continuous: "<img",
        tabs.compare: "change group",
        tabs.validation: "Validation P",
    }
    for pane, text in expected.items():
        pane.run()
        explorer.wait()
        assert text in pane.result.value, pane.task.alert.value
    assert explorer.view.canvas.paint["inset"]
    assert "Validation P = 0.00013" in explorer.view.answer.value
    explorer.show_validation(None)
    table = xt.read_table(downloaded(tabs.export, "Table with groups (CSV)"))
    assert table["pgr_group"].value_counts().to_dict() == {"low": 281, "middle": 206, "high": 199}
    assert downloaded(tabs.export, "Figure (PDF)").startswith(b"%PDF")
    assert b"adjusted the groups for age" in downloaded(tabs.export, "Report")


def test_a_stale_result_never_overwrites_a_newer_one_and_work_can_be_cancelled():
    task, delivered, release = Task(threading.RLock()), [], threading.Event()

    def endless(report):
        while True:
            report(0.5)

    task.run("old", lambda _: release.wait() and "old", delivered.append)
    task.run("new", lambda _: "new", delivered.append)
    release.set()
    task.wait()
    task.run("endless", endless, delivered.append)
    task.cancel_button.click()
    task.wait()
    assert delivered == ["new"]
    assert not task.alert.value


def test_changing_markers_leaves_no_widgets_or_threads_behind():
    def alive():
        gc.collect()
        # `isinstance` would fail on a weak proxy whose object has gone.
        return sum(issubclass(type(item), ipw.Widget) and item.comm is not None for item in gc.get_objects())

    before, widget = alive(), analyse(simulate(0, 60)).widget()
    widget.wait()
    counts = alive(), threading.active_count()
    for seed in range(20):
        widget.load(analyse(simulate(seed, 60), **({"outcome": "y"} if seed % 3 else {})))
    widget.wait()
    assert alive() == counts[0]
    assert threading.active_count() <= counts[1]
    widget.close()
    assert alive() == before


def test_the_screen_explorer_opens_a_marker_with_its_q():
    expression, table = xt.simulated_example()
    hits = xt.screen(expression.iloc[:, :50].assign(**{"=1+1": 0}), table, time="years", event="relapse", cuts=2)
    widget = hits.widget()
    widget.marker = "G3"
    widget.wait()
    assert widget.slot.explorer.cuts == hits.loc["G3", "cuts"]
    assert ": q " in widget.slot.explorer.heading.value
    widget.marker = "=1+1"
    widget.wait()
    assert "constant" in widget.task.alert.value
    content = downloaded(widget.export, "All markers (CSV)")
    assert b'"\'=1+1"' in content
    assert xt.read_table(io.BytesIO(content))["cut_2"][0] == hits["cuts"].iloc[0][1]
