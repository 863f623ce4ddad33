"""`xtile validate`."""

from argparse import Namespace
from pathlib import Path

import pandas as pd

from xtile_widget.api.validating import Validation
from xtile_widget.cli.inputs import read_rows, read_two
from xtile_widget.cli.output import check_outputs, json_rows, json_section, say, say_json, voice_of
from xtile_widget.core.errors import InputError
from xtile_widget.core.messages import Voice
from xtile_widget.core.parallel import reporting
from xtile_widget.core.saving import write_whole
from xtile_widget.files import read_symbols, table_bytes
from xtile_widget.signatures.signature import Signature
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.work.validation import NewCohort


def run(arguments: Namespace) -> None:
    check_outputs(arguments)
    signature = Signature.load(arguments.signature)
    is_one_table = arguments.clinical is None
    expression, table, sample_id = (
        (None, read_rows(arguments.expression, arguments), None) if is_one_table else read_two(arguments)
    )
    recipe = ValidationRecipe.from_mapping(vars(arguments) | {"sample_id": sample_id, "clinical": arguments.beside})
    cohort = NewCohort(expression, table, _read_symbols(arguments, ""), _read_symbols(arguments, "source_"))
    with reporting(True, "Validating") as report:
        validated = Validation.of_genes(signature, recipe, cohort, report, Path(arguments.signature).name)
    if arguments.report:
        validated.report(arguments.report)
    if arguments.figure:
        validated.figure(arguments.figure)
    if arguments.out:
        write_whole(arguments.out, table_bytes(validated.score_table()))
    voice = voice_of(arguments)
    if not arguments.json:
        say(validated.to_text(voice=voice))
        return
    parts = {name: getattr(validated, name) for name in ("random_genes", "adjusted_random_genes", "added_value")}
    say_json(
        {
            "score": validated.name,
            "accuracy": json_rows(validated.accuracy),
            **{name: result and json_section(result) for name, result in parts.items()},
            "weight_share": validated.transfer.weight_share,
            "genes": json_rows(validated.transfer.table),
            "notes": [voice.say(sentence) for sentence in validated.sentences()],
        }
    )


def _read_symbols(arguments: Namespace, side: str) -> pd.Series | None:
    if (path := getattr(arguments, f"{side}symbols")) is None:
        return None
    names = {name: f"{side}{name}" for name in ("probe_column", "symbol_column")}
    names |= {name: f"{side}symbols_{name}" for name in ("sheet", "encoding")}
    try:
        return read_symbols(path, **{option: getattr(arguments, name) for option, name in names.items()})
    except InputError as error:
        flags = {option: f"--{name.replace('_', '-')}" for option, name in names.items()}
        raise InputError(Voice("command", flags).say(error.message), asks=error.asks) from error
