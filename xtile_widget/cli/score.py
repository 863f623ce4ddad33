"""`xtile score`."""

from argparse import Namespace

from xtile_widget.cli.inputs import read_rows
from xtile_widget.cli.output import say, say_json, write_csv
from xtile_widget.core.errors import count_of
from xtile_widget.data.columns import with_columns
from xtile_widget.data.matching.options import MatchingOptions
from xtile_widget.studies.applying import flag_sentences
from xtile_widget.studies.score import RiskScore


def run(arguments: Namespace) -> None:
    score, table = RiskScore.load(arguments.score), read_rows(arguments.file, arguments)
    predicted = score.predict(
        table, not arguments.same_units, **MatchingOptions.from_mapping(vars(arguments)).arguments()
    )
    sizes, lacking = predicted["risk_group"].value_counts(sort=False), int(predicted["risk_score"].isna().sum())
    if arguments.out:
        write_csv(arguments.out, with_columns(table, predicted))
    notes = [*flag_sentences(predicted), *table.attrs.get("notes", [])]
    if arguments.json:
        say_json({"n": len(table), "groups": sizes.to_dict(), "unscored": lacking, "notes": notes})
        return
    groups = ", ".join(f"{size:,} {name}" for name, size in sizes.items())
    say("\n".join([f"{score.sentences()[0]}, in {count_of(len(table), 'row')}: {groups}.", *notes]))
