"""`xtile screen`."""

from argparse import Namespace

from xtile_widget.cli.inputs import read_two
from xtile_widget.cli.output import check_outputs, say, say_json, voice_of
from xtile_widget.core.parallel import reporting
from xtile_widget.core.saving import write_whole
from xtile_widget.files import table_bytes
from xtile_widget.work.recipes import ScreenRecipe
from xtile_widget.work.screening import Screening


def run(arguments: Namespace) -> None:
    check_outputs(arguments)
    expression, table, sample_id = read_two(arguments)
    recipe = ScreenRecipe.from_mapping(vars(arguments) | {"sample_id": sample_id})
    with reporting(True, "Screening") as report:
        deliver(Screening.run(recipe, table, expression, report), arguments)


def deliver(screening: Screening, arguments: Namespace) -> None:
    screen, sentences = screening.screen, [voice_of(arguments).say(each) for each in screening.sentences()]
    if arguments.out:
        write_whole(arguments.out, table_bytes(screening.flat_frame()))
    if arguments.save_work:
        screening.save(arguments.save_work)
    if arguments.json:
        say_json({"notes": sentences, "markers": screen.table.reset_index().to_dict("records")})
    else:
        say("\n".join([*sentences, screen.readable_frame().rename_axis(index=None).to_string()]))
