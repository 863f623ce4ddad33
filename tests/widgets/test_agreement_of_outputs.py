"""Whatever a user does, in whatever order, the screen, the downloads and the generated code agree."""

import contextlib
import html
import io
import json
import random
import re

import numpy as np
import pytest

import xtile_widget as xt
from support.cohorts import simulate
from tests.widgets.using import downloaded, tick


def cohort(seed):
    table = simulate(seed, 150, lambda x: 2 * x).round(3).rename(columns={"time": "months", "event": "status"})
    rng = np.random.default_rng(seed)
    table = table.assign(other_months=(table["months"] * rng.uniform(0.5, 1.5, 150)).round(3))
    return table.assign(y=table["y"].mask(rng.uniform(size=150) < 0.05))


FILES = {f"cohort{seed}.csv": cohort(seed).to_csv(index=False).encode() for seed in range(3)}


def text_of(page):
    return html.unescape(re.sub("<[^>]+>", "", page))


def form_actions(app, rng):
    page, form = app.cut, app.cut.form

    def upload():
        name = rng.choice(list(FILES)[:2])
        page.picker.read(name, FILES[name])

    def subgroup():
        rule = form.rows.rules.lines[0]
        rule.column.chosen = rng.choice([None, "site"])
        tick(rule.values, *rng.sample("012", 2))

    def replace_during_a_run():
        page.run()
        upload()

    choices = [upload, lambda: page.picker.read("latin.csv", "é;b\n1;2".encode("cp1252"))]
    if page.picker.table is None:
        return [upload]
    return [
        *choices,
        subgroup,
        replace_during_a_run,
        lambda: setattr(page.marker, "chosen", rng.choice(["x", "y"])),
        lambda: setattr(form.follow_up.time, "chosen", rng.choice(["months", "other_months"])),
        lambda: setattr(form.fields["max_time"], "value", rng.choice(["", "1"])),
        lambda: setattr(form.limits.min_group, "value", rng.choice([0.1, 0.15, 0.2])),
        lambda: setattr(form.limits.min_events, "value", rng.choice([0, 3])),
    ]


def explorer_actions(explorer, rng):
    tabs, values = explorer.tabs, explorer.view.plot_data.searched.values.size

    def adjust():
        tabs.adjust.covariates.value = ["site"]
        tabs.adjust.run()

    return [
        lambda: setattr(explorer.view.canvas, "pinned", sorted(rng.sample(range(1, values), 2))),
        lambda: setattr(explorer.view.canvas, "pinned", [rng.randrange(1, values)] * 2),
        lambda: setattr(explorer.is_fixed, "value", not explorer.is_fixed.value),
        lambda: explorer.show_validation(None),
        lambda: tabs.validation.picker.read("cohort2.csv", FILES["cohort2.csv"]),
        explorer.best_buttons[1].click,
        explorer.best_buttons[2].click,
        tabs.validation.run,
        tabs.stability.run,
        tabs.compare.run,
        adjust,
    ]


def check_agreement(app):
    page, explorer = app.cut, app.explorer
    export, summary = explorer.tabs.export, text_of(explorer.view.summary.value)
    assert explorer.analysis.recipe == page.recipe()
    assert page.picker.upload.file_name in explorer.heading.value
    headline = text_of(re.search('xt-headline">(.*?)</span>', explorer.view.answer.value)[1])
    division = explorer.division
    assert all(group.rule in summary for group in division.groups)

    report = text_of(downloaded(export, "Report").decode())
    assert f"Cut at {division.cuts_text}. {headline}." in report
    assert explorer.analysis.subject in report
    shown = [
        text_of(headline)
        for pane in (explorer.tabs.validation, explorer.tabs.stability, explorer.tabs.adjust, explorer.tabs.compare)
        for headline in re.findall("<strong>(.*?)</strong>", pane.result.value)
    ]
    assert all(headline in report for headline in shown)
    assert ("Dots are the best" in report) == (explorer.view.canvas.paint["cloud"] is not None)

    assert tuple(json.loads(downloaded(export, "Cut-points (JSON)"))["cuts"]) == explorer.cuts
    table = xt.read_table(downloaded(export, "Table with groups (CSV)"))
    groups = table[table["set"] == "validation"] if "set" in table else table
    counts = groups[f"{division.marker}_group"].value_counts()
    assert tuple(counts.get(group.name, 0) for group in division.groups) == division.sizes

    export.show_code()
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(text_of(export.result.value), {})
    p = re.search(r"P [=≤] [\d.e-]*\d", headline)
    assert all(text in printed.getvalue() for text in [division.test_text(), *shown, *([p[0]] if p else [])])


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.thorough) for seed in (1, 2))])
def test_a_user_who_keeps_changing_their_mind(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content)
    rng, app, checked = random.Random(seed), xt.explore(tmp_path / "cohort0.csv"), 0
    page = app.cut
    app.wait()
    for step in range(45):
        is_shown = "xt-away" not in page.result._dom_classes
        if not is_shown and page.picker.table is not None and rng.random() < 0.7:
            page.marker.chosen = page.marker.chosen or "x"
            page.run()
        else:
            actions = (
                explorer_actions(app.explorer, rng) if is_shown and rng.random() < 0.75 else form_actions(app, rng)
            )
            rng.choice(actions)()
        app.wait()
        assert "went wrong" not in "".join(part.value for part in app._walk(True) if type(part).__name__ == "Alert")
        if "xt-away" not in page.result._dom_classes:
            assert app.explorer.analysis.recipe == page.recipe()
            if step % 4 == 0:
                check_agreement(app)
                checked += 1
    app.close()
    assert checked >= 4
