"""The app, with the first table explored."""

import pandas as pd
import pytest

import xtile_widget as xt
from tests.widgets.requests.steps import FIRST, csv, explore


@pytest.fixture
def app():
    made = xt.explore(pd.DataFrame({"empty": [1]}))
    made.cut.picker.read("first.csv", csv(FIRST))
    made.wait()
    made.cut.marker.chosen = "pgr"
    explore(made)
    yield made
    made.close()
