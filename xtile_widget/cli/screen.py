"""`xtile screen`."""

from argparse import Namespace
from dataclasses import replace

from xtile_widget.cli.inputs import given, read_two
from xtile_widget.cli.output import check_outputs, say, say_json
from xtile_widget.core.parallel import reporting
from xtile_widget.core.saving import write_whole
from xtile_widget.cutpoints.endpoint import Settings
from xtile_widget.cutpoints.screening.screen import run_screen
from xtile_widget.cutpoints.screening.source import Source
from xtile_widget.files import table_bytes


def run(arguments: Namespace) -> None:
    check_outputs(arguments)
    settings = Settings(**given(arguments, Settings))
    expression, subset = read_two(arguments)
    if arguments.one_row_each:
        subset = subset.one_row_each(settings.columns, arguments.patient)
    source = Source(expression, subset.table, arguments.features, settings)
    with reporting(True, "Screening") as report:
        screen = run_screen(source, arguments.cuts, arguments.permutations, arguments.seed, report)
    screen = replace(screen, origin=subset.origin)
    if arguments.out:
        write_whole(arguments.out, table_bytes(screen.flat_frame()))
    if arguments.json:
        say_json({"notes": screen.sentences(), "markers": screen.table.reset_index().to_dict("records")})
    else:
        say(screen)
