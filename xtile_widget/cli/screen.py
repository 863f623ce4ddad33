"""`xtile screen`."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any

import pandas as pd

from xtile_widget.cli.arguments import SECOND_COHORT_FLAGS, SECOND_FILE_FLAGS
from xtile_widget.cli.flags import given_options, naming_flags
from xtile_widget.cli.inputs import read_cohort_files, read_searched_files, read_symbol_table
from xtile_widget.cli.output import formatter_of, json_rows, say, say_json, write_csv
from xtile_widget.core.errors import InputError
from xtile_widget.core.execution.parallel import reporting
from xtile_widget.cutpoints.screening.options import ReplicationOptions
from xtile_widget.cutpoints.screening.replication import Replication
from xtile_widget.work.recipes import ScreenRecipe
from xtile_widget.work.screening import Screening


def run(arguments: Namespace) -> None:
    tables, sample_id = read_searched_files(arguments)
    recipe = ScreenRecipe.from_mapping(vars(arguments) | {"sample_id": sample_id})
    tables["symbols"], replicate = read_symbol_table(arguments), _replicator(arguments)
    with reporting(True, "Screening") as report:
        screening = Screening.run(recipe, tables, report)
    try:
        replication = replicate and replicate(screening)
    except InputError:
        deliver(screening, arguments)  # The screen took long, and is valid without the replication.
        raise
    deliver(screening, arguments, replication)


def deliver(screening: Screening, arguments: Namespace, replication: Replication | None = None) -> None:
    screen, formatter = screening.screen, formatter_of(arguments)
    sentences = list(map(formatter.format, screening.sentences()))
    if arguments.out:
        write_csv(arguments.out, screening.flat_frame())
    if replication and arguments.replication_out:
        write_csv(arguments.replication_out, replication.flat_frame())
    if arguments.save_work:
        screening.save(arguments.save_work)
    if arguments.json:
        document: dict[str, Any] = {"notes": sentences, "markers": json_rows(screen.to_frame())}
        if replication:
            rows = json_rows(replication.table.astype({"agrees": object}).replace({"agrees": {pd.NA: None}}))
            document["replication"] = {"notes": list(map(formatter.format, replication.sentences())), "markers": rows}
        say_json(document)
    else:
        summary = "\n".join([*sentences, screen.readable_frame().rename_axis(index=None).to_string()])
        say(summary, *([replication.to_text(formatter=formatter)] if replication else []))


def _replicator(arguments: Namespace) -> Callable[[Screening], Replication] | None:
    """The second cohort's files are read at once, so that a fault in them shows before the screen is run."""
    options = ReplicationOptions.from_mapping(vars(arguments)).arguments()
    # An empty list, as in --second-where "", withdraws what was said of the first cohort.
    options |= {
        name: () if value == [""] else value for name, value in given_options(arguments, SECOND_COHORT_FLAGS).items()
    }
    options |= given_options(arguments, {"second_columns": "second_columns"})
    if arguments.replicate is None:
        if options or arguments.replication_out or any(given_options(arguments, each) for each in SECOND_FILE_FLAGS):
            raise InputError("Some options are for a second cohort. Give its files with --replicate.")
        return None
    if len(arguments.replicate) > 2:
        raise InputError("--replicate takes an expression file and a clinical one, or one table that holds both.")
    first, clinical = arguments.replicate[0], arguments.replicate[1] if arguments.replicate[1:] else None
    with naming_flags({}, "Replication: "):
        tables, sample_id = read_cohort_files(first, clinical, arguments, "second_")
        symbols = read_symbol_table(arguments, "second_")
    options |= {"sample_id": sample_id} if clinical else {}

    def replicate(screening: Screening) -> Replication:
        flags = {**SECOND_COHORT_FLAGS, "sample_id": "second_id", "symbols": "second_symbols"}
        with naming_flags(flags, "Replication: "):
            return screening.replicate(*tables.values(), symbols=symbols, **options)

    return replicate
