"""Each option that a message can name is known to the app and to a command."""

import ast
import re
from pathlib import Path

import pytest

import xtile_widget
from xtile_widget.cli.arguments import parse
from xtile_widget.cli.output import formatter_of
from xtile_widget.widgets.common.labels import LABELS

COMMANDS = [["cut", "t.csv", "--marker", "x"], ["screen", "t.csv"], ["discover", "t.csv"], ["rerun", "w", "t.csv"]]
COMMANDS += [["study", "t.csv", "--markers", "x"], ["validate", "s.json", "t.csv"]]
# Arguments of functions that neither the app nor a command calls with them.
ONLY_IN_PYTHON = {"censoring", "clinical", "descriptive", "floor", "high", "target_symbols"}
ONLY_IN_COMMANDS = {"expression_id"}
# This says which button the app should offer, and is never shown.
NOT_OPTIONS = {"check_scale"}


def named_options():
    """Each literal `Option("name")` and `asks="name"`, with the interfaces that may have to word it."""

    def visit(node, interfaces):
        if isinstance(node, ast.Call):
            function = getattr(node.func, "id", None)
            named = [each.value for each in node.keywords if each.arg == "asks"]
            for name in [*named, *(node.args[:1] if function == "Option" else [])]:
                if isinstance(name, ast.Constant) and name.value not in NOT_OPTIONS:
                    yield from ((name.value, interface) for interface in interfaces)
            if function == "Hint":
                parts = dict(zip(("python", "command", "app"), node.args, strict=False))
                for interface, part in (parts | {each.arg: each.value for each in node.keywords}).items():
                    yield from visit(part, [interface])
                return
        for child in ast.iter_child_nodes(node):
            yield from visit(child, interfaces)

    sources = Path(xtile_widget.__file__).parent.rglob("*.py")
    return {pair for path in sources for pair in visit(ast.parse(path.read_text("utf-8")), ["command", "app"])}


@pytest.fixture(scope="module")
def named():
    found = named_options()
    assert {("sheet", "app"), ("min_group", "command"), ("genes_in", "command")} <= found
    return found


def flags_of(command):
    return {name: flag for name, flag in formatter_of(parse(command)).names.items() if flag.startswith("--")}


def test_the_app_has_a_label_for_each(named):
    assert {name for name, interface in named if interface == "app"} - set(LABELS) <= ONLY_IN_PYTHON | ONLY_IN_COMMANDS


def test_some_command_has_a_flag_for_each(named):
    flagged = {name for command in COMMANDS for name in flags_of(command)}
    assert {name for name, interface in named if interface == "command"} - flagged <= ONLY_IN_PYTHON


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_a_command_names_only_the_flags_that_it_has(command, capsys):
    with pytest.raises(SystemExit):
        parse([command[0], "--help"])
    assert set(flags_of(command).values()) <= set(re.findall(r"--[a-z-]+", capsys.readouterr().out))
