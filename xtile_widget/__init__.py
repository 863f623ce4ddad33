"""Biomarker cut-points (X-tile) and small gene signatures (ADA).

`XTile` cuts one marker, `screen` cuts many, `study` builds a risk score, and `discover` finds a gene signature.
`explore` opens the app in a notebook.

Examples
--------
The examples of all other names take these for granted:

>>> import xtile_widget as xt
>>> analysis = xt.XTile(xt.example(), "pgr", "rfstime", "status", time_unit="days")
>>> study = xt.study(xt.example(), ["pgr", "nodes"], "rfstime", "status", ratio=0.7)
>>> expression, clinical = xt.simulated_example()
>>> new_expression, new_clinical = xt.simulated_example(seed=1)
>>> hits = xt.screen(expression.iloc[:, :100], clinical, time="years", event="relapse")
>>> found = xt.discover(expression.iloc[:, :100], clinical, time="years", event="relapse", repeats=1, permutations=19)
"""

from typing import TYPE_CHECKING

from xtile_widget.core.lazy import lazy_names

if TYPE_CHECKING:
    from xtile_widget import signatures as signatures
    from xtile_widget.api.discovering import discover as discover
    from xtile_widget.api.discovery import Discovery as Discovery
    from xtile_widget.api.figures import survival_figure as survival_figure
    from xtile_widget.api.reopening import reopen as reopen
    from xtile_widget.api.screen import screen as screen
    from xtile_widget.api.study import study as study
    from xtile_widget.api.xtile import XTile as XTile
    from xtile_widget.core.errors import InputError as InputError
    from xtile_widget.cutpoints.division import Division as Division
    from xtile_widget.examples import example as example
    from xtile_widget.examples import simulated_example as simulated_example
    from xtile_widget.files import read_expression as read_expression
    from xtile_widget.files import read_symbols as read_symbols
    from xtile_widget.files import read_table as read_table
    from xtile_widget.reports.signature.risk_figure import risk_figure as risk_figure
    from xtile_widget.signatures.classifier import ADAClassifier as ADAClassifier
    from xtile_widget.signatures.signature import Signature as Signature
    from xtile_widget.studies.score import RiskScore as RiskScore
    from xtile_widget.widgets.app.app import explore as explore

# Names are imported on first use, so that the command line answers at once.
_HOMES = {
    "ADAClassifier": "signatures.classifier",
    "Discovery": "api.discovery",
    "Division": "cutpoints.division",
    "InputError": "core.errors",
    "RiskScore": "studies.score",
    "Signature": "signatures.signature",
    "XTile": "api.xtile",
    "discover": "api.discovering",
    "example": "examples",
    "explore": "widgets.app.app",
    "read_expression": "files",
    "read_symbols": "files",
    "read_table": "files",
    "reopen": "api.reopening",
    "risk_figure": "reports.signature.risk_figure",
    "screen": "api.screen",
    "signatures": "signatures",
    "simulated_example": "examples",
    "study": "api.study",
    "survival_figure": "api.figures",
}

__all__ = list(_HOMES)
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
