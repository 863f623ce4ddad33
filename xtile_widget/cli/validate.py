"""`xtile validate`."""

from argparse import Namespace
from pathlib import Path

from xtile_widget.api.validating import SignatureValidation
from xtile_widget.cli.inputs import read_cohort_files, read_symbol_table
from xtile_widget.cli.output import formatter_of, json_rows, json_section, say, say_json, write_csv
from xtile_widget.core.execution.parallel import reporting
from xtile_widget.signatures.signature import Signature
from xtile_widget.signatures.validation.options import ValidationRecipe


def run(arguments: Namespace) -> None:
    signature = Signature.load(arguments.signature)
    tables, sample_id = read_cohort_files(arguments.expression, arguments.clinical, arguments)
    recipe = ValidationRecipe.from_mapping(vars(arguments) | {"sample_id": sample_id, "clinical": arguments.beside})
    tables |= {"symbols": read_symbol_table(arguments), "source_symbols": read_symbol_table(arguments, "source_")}
    tables |= {"genes": signature, "genes_file": Path(arguments.signature).name}
    with reporting(True, "Validating") as report:
        validated = SignatureValidation.run(recipe, tables, report)
    deliver(validated, arguments)


def deliver(validated: SignatureValidation, arguments: Namespace) -> None:
    if arguments.save_work:
        validated.save(arguments.save_work)
    if arguments.report:
        validated.report(arguments.report)
    if arguments.figure:
        validated.figure(arguments.figure)
    if arguments.out:
        write_csv(arguments.out, validated.score_table())
    formatter = formatter_of(arguments)
    if not arguments.json:
        say(validated.to_text(formatter=formatter))
        return
    parts = {name: getattr(validated, name) for name in ("random_genes", "adjusted_random_genes", "added_value")}
    say_json(
        {
            "score": validated.name,
            "accuracy": json_rows(validated.accuracy),
            **{name: result and json_section(result) for name, result in parts.items()},
            "weight_share": validated.transfer.weight_share,
            "genes": json_rows(validated.transfer.table),
            "notes": [formatter.format(sentence) for sentence in validated.sentences()],
        }
    )
