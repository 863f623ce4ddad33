"""`xtile screen`."""

import re
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from xtile_widget.cli.inputs import read_rows, read_two
from xtile_widget.cli.output import check_outputs, json_rows, say, say_json, voice_of
from xtile_widget.core.errors import InputError
from xtile_widget.core.messages import Voice
from xtile_widget.core.parallel import reporting
from xtile_widget.core.saving import write_whole
from xtile_widget.cutpoints.screening.options import ReplicationOptions
from xtile_widget.cutpoints.screening.replication import Replication
from xtile_widget.files import read_symbols, table_bytes
from xtile_widget.work.recipes import ScreenRecipe
from xtile_widget.work.screening import Screening

_SECOND = "second_"


def run(arguments: Namespace) -> None:
    check_outputs(arguments)
    expression, table, sample_id = read_two(arguments)
    recipe = ScreenRecipe.from_mapping(vars(arguments) | {"sample_id": sample_id})
    symbols, replicate = _symbols(arguments), _replicator(arguments)
    with reporting(True, "Screening") as report:
        screening = Screening.run(recipe, table, expression, report, symbols=symbols)
    try:
        replication = replicate and replicate(screening)
    except InputError:
        deliver(screening, arguments)  # The screen is the long work, and stands by itself.
        raise
    deliver(screening, arguments, replication)


def deliver(screening: Screening, arguments: Namespace, replication: Replication | None = None) -> None:
    screen, voice = screening.screen, voice_of(arguments)
    sentences = list(map(voice.say, screening.sentences()))
    if arguments.out:
        write_whole(arguments.out, table_bytes(screening.flat_frame()))
    if replication and arguments.replication_out:
        write_whole(arguments.replication_out, table_bytes(replication.flat_frame()))
    if arguments.save_work:
        screening.save(arguments.save_work)
    if arguments.json:
        document: dict[str, Any] = {"notes": sentences, "markers": json_rows(screen.to_frame())}
        if replication:
            rows = json_rows(replication.table.astype({"agrees": object}).replace({"agrees": {pd.NA: None}}))
            document["replication"] = {"notes": list(map(voice.say, replication.sentences())), "markers": rows}
        say_json(document)
    else:
        summary = "\n".join([*sentences, screen.readable_frame().rename_axis(index=None).to_string()])
        say(summary, *([replication.to_text(voice=voice)] if replication else []))


def _symbols(arguments: Namespace) -> pd.Series | None:
    if arguments.symbols is None:
        return None
    options = {name: getattr(arguments, f"symbols_{name}") for name in ("sheet", "encoding")}
    try:
        return read_symbols(arguments.symbols, arguments.probe_column, arguments.symbol_column, **options)
    except InputError as error:
        flags = {name: f"--symbols-{name}" for name in options}
        flags |= {f"{name}_column": f"--{name}-column" for name in ("probe", "symbol")}
        raise InputError(Voice("command", flags).say(error.message), asks=error.asks) from error


def _replicator(arguments: Namespace) -> Callable[[Screening], Replication] | None:
    """The second cohort's files are read at once, so that a fault in them shows before the screen is run."""
    flags = {name.removeprefix(_SECOND): value for name, value in vars(arguments).items() if name.startswith(_SECOND)}
    given = {name: value for name, value in flags.items() if value is not None and value is not False}
    options = ReplicationOptions.from_mapping(vars(arguments)).arguments()
    if arguments.replicate is None:
        if given or options or arguments.replication_out:
            raise InputError("Some options are for a second cohort. Give its files with --replicate.")
        return None
    if len(arguments.replicate) > 2:
        raise InputError("--replicate takes an expression file and a clinical one, or one table that holds both.")
    # An empty list, as in --second-where "", takes back what was said of the first cohort.
    options |= {name: () if given[name] == [""] else given[name] for name in ScreenRecipe.declarations() & given.keys()}
    first, *clinical = arguments.replicate
    second = Namespace(**flags)
    with _of_second_cohort(arguments):
        if clinical:
            expression, table, options["sample_id"] = read_two(
                Namespace(expression=first, clinical=clinical[0], **flags)
            )
        else:
            expression, table = None, read_rows(first, second)
        symbols = _symbols(second)

    def replicate(screening: Screening) -> Replication:
        with _of_second_cohort(arguments), reporting(True, "Replicating") as report:
            return screening.replicate(table, expression, symbols, options, report)

    return replicate


@contextmanager
def _of_second_cohort(arguments: Namespace) -> Iterator[None]:
    """An error names the flags that reach that cohort."""
    names = voice_of(arguments).names
    twins = {name.removeprefix(_SECOND): flag for name, flag in names.items() if name.startswith(_SECOND)}
    try:
        yield
    except InputError as error:
        message = Voice("command", {**names, **twins, "sample_id": "--second-id"}).say(error.message)
        # The readers have worded their own errors already.
        message = re.sub(r"--(?=expression-|genes-in|symbols?-|probe-)", "--second-", message)
        raise InputError(f"Replication: {message}", asks=error.asks) from error
