"""What `help()` says of the public names is complete, and its examples run."""

import doctest
import inspect
import re
from pathlib import Path

import pytest

import xtile_widget as xt
from xtile_widget.api.screen import Hits
from xtile_widget.api.study import Study
from xtile_widget.cutpoints.screening.options import ReplicationOptions
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.work.recipes import CutRecipe, ScreenRecipe, SignatureRecipe, StudyRecipe

NAMES = [getattr(module, name) for module in (xt, xt.signatures) for name in module.__all__]
FUNCTIONS = list(filter(inspect.isfunction, NAMES))
CLASSES = [*dict.fromkeys(filter(inspect.isclass, NAMES)), Hits, Study]
MAIN_METHODS = {
    xt.XTile: "best at prespecified test validate cross_validate bootstrap adjust shape continuous compare curves "
    "restricted_means widget figure report",
    xt.Division: "assign",
    xt.Discovery: "validate xtile important_genes subgroups figure report",
    xt.Signature: "score",
    xt.RiskScore: "predict",
    Hits: "replicate",
    Study: "models accuracy figure report",
}
ENTRY_POINTS = FUNCTIONS + [getattr(kind, name) for kind, names in MAIN_METHODS.items() for name in names.split()]


def described(documented):
    """The names that head an entry of a docstring, as in "time, event : column"."""
    heads = re.findall(r"^(\S.*?)(?: : .*)?\n {4}", inspect.getdoc(documented), re.MULTILINE)
    return {name.lstrip("*") for head in heads for name in head.split(", ")}


@pytest.mark.parametrize("function", ENTRY_POINTS, ids=lambda function: function.__qualname__)
def test_an_entry_point_has_its_parameters_what_it_returns_and_an_example(function):
    assert set(inspect.signature(function).parameters) - {"self"} <= described(function)
    assert {"Returns", "Examples"} <= set(inspect.getdoc(function).splitlines())


def test_each_method_of_analysis_has_a_reference():
    for each in (xt.XTile, xt.XTile.test, xt.screen, xt.study, xt.discover, xt.signatures.validate, xt.ADAClassifier):
        assert "References" in inspect.getdoc(each).splitlines()


@pytest.mark.parametrize(
    ("entry_point", "recipe"),
    [
        (xt.XTile, CutRecipe),
        (xt.screen, ScreenRecipe),
        (xt.study, StudyRecipe),
        (xt.discover, SignatureRecipe),
        (xt.signatures.validate, ValidationRecipe),
        (Hits.replicate, ReplicationOptions),
    ],
)
def test_help_has_every_option(entry_point, recipe):
    shared = described(xt.XTile) if "help(XTile)" in inspect.getdoc(entry_point) else set()
    assert set(recipe.declarations()) <= described(entry_point) | shared


@pytest.mark.parametrize("kind", MAIN_METHODS)
def test_the_members_on_the_api_page_have_docstrings(kind):
    page = (Path(__file__).parents[1] / "docs/api.md").read_text("utf-8")
    listed = set(re.findall(r"`(\w+)[`(]", page))
    members = {name: getattr(kind, name, None) for name in listed}
    methods = {name: each for name, each in members.items() if isinstance(each, property) or inspect.isroutine(each)}
    assert methods
    assert [name for name, each in methods.items() if not inspect.getdoc(each)] == []


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parser, runner = doctest.DocTestParser(), doctest.DocTestRunner(verbose=False)
    opening = parser.get_doctest(xt.__doc__, {}, "xtile_widget", None, None)
    runner.run(opening, clear_globs=False)
    for each in [*CLASSES, *ENTRY_POINTS]:
        runner.run(parser.get_doctest(each.__doc__, opening.globs, each.__qualname__, None, None))
    assert runner.failures == 0
    assert runner.tries > len(ENTRY_POINTS)
