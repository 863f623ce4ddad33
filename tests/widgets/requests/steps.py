"""The tables and the steps that the tests of requests share."""

import pandas as pd

import xtile_widget as xt
from tests.widgets.using import downloaded, is_shown, text_of

FIRST, SECOND = xt.example()[::2], xt.example()[1::2]


def csv(table):
    return table.to_csv(index=False).encode()


def explore(app):
    app.cut.run()
    app.wait()
    assert is_shown(app.cut), app.cut.task.alert.value


def answer(app):
    return text_of(app.explorer.view.answer.value)


def add_second_cohort(app, table=SECOND):
    app.explorer.tabs.validation.picker.read("second.csv", csv(table))
    app.wait()


def reopened(downloads):
    later = xt.explore(pd.DataFrame({"empty": [1]}))
    later._open_work("work.json", downloaded(downloads, "Save work"))
    return later
