"""The flags and the input files are read from argparse's undocumented list of actions."""

import pytest

from xtile_widget.cli.arguments import parse


@pytest.mark.parametrize(
    ("command", "inputs"),
    [
        ("cut t.csv --marker m", {"file", "saved_cuts", "validate"}),
        ("study t.csv", {"file", "validation"}),
        ("score s.json t.csv", {"score", "file"}),
        ("screen e.csv", {"expression", "clinical", "symbols", "replicate", "second_symbols"}),
        ("discover e.csv", {"expression", "clinical"}),
        ("validate s.json e.csv", {"signature", "expression", "clinical", "symbols", "source_symbols"}),
        (
            "rerun w.json t.csv",
            {"work", "file", "expression", "validate", "second_expression", "symbols", "source_symbols"},
        ),
    ],
)
def test_every_file_that_a_command_reads_is_known_as_an_input(command, inputs):
    assert set(parse(command.split()).inputs) == inputs


def test_an_option_is_named_by_its_flag_even_if_a_positional_argument_has_its_name():
    assert parse(["validate", "s.json", "e.csv"]).flags["clinical"] == "--clinical"
