"""`xtile discover`."""

import sys
from argparse import Namespace
from dataclasses import asdict, replace

import pandas as pd

from xtile_widget.api.discovery import Discovery
from xtile_widget.cli.inputs import given, read_two
from xtile_widget.cli.output import check_outputs, say, say_json
from xtile_widget.core.errors import InputError
from xtile_widget.core.parallel import reporting
from xtile_widget.core.saving import write_whole
from xtile_widget.data.columns import get_column
from xtile_widget.data.expression import select_features
from xtile_widget.files import table_bytes
from xtile_widget.signatures import prognosis_labels
from xtile_widget.signatures.discovery import run_discovery
from xtile_widget.signatures.fitting.settings import Settings
from xtile_widget.signatures.preparing import prepare_study

_SURVIVAL = ("time", "event", "poor_before", "good_after")


def run(arguments: Namespace) -> None:
    check_outputs(arguments)
    settings = Settings(**given(arguments, Settings))
    expression, subset = read_two(arguments)
    if expression is None:
        outcome = [arguments.labels, arguments.event, arguments.event_free, arguments.groups, *(arguments.time or [])]
        select_features(subset.table, arguments.features, outcome)
    labels, positive = _read_labels(subset.table, arguments)
    study = prepare_study(
        expression, subset.table, labels, positive, arguments.features, arguments.groups, arguments.log
    )
    with reporting(True, "Discovering") as report:
        findings = run_discovery(study, settings, report)
    found = replace(Discovery(**vars(findings)), subgroup=subset.name, notes=(*subset.origin, *findings.notes))

    genes = [found.important_genes()] if arguments.genes else []
    if arguments.genes:
        write_whole(arguments.genes, table_bytes(genes[0].to_frame()))
    if arguments.report:
        found.report(arguments.report, *genes)
    if arguments.figure:
        found.figure(arguments.figure)
    if arguments.save and found.signature is not None:
        found.signature.save(arguments.save)
    elif arguments.save:
        print("xtile: there is no signature, so none was saved.", file=sys.stderr)

    if arguments.json:
        figures = {name: getattr(found, name) for name in ("nested_auc", "nested_se", "p")}
        rows = found.to_frame().reset_index().to_dict("records")
        signature = {"genes": found.signature.genes, "table": rows} if found.signature else None
        counts = {"n": len(found.samples), "cases": int(study.is_case.sum()), "positive": study.positive}
        say_json(
            {**figures, "signature": signature, **counts, "settings": asdict(settings), "notes": found.sentences()}
        )
    else:
        say(found)


def _read_labels(table: pd.DataFrame, arguments: Namespace) -> tuple[pd.Series, object]:
    survival = {name: getattr(arguments, name) for name in _SURVIVAL if getattr(arguments, name) is not None}
    if arguments.labels is not None and not survival:
        return get_column(table, arguments.labels, "labels"), arguments.positive
    if arguments.labels is not None or len(survival) < len(_SURVIVAL):
        raise InputError("Give either --labels, or all of --time, --event, --poor-before and --good-after.")
    return prognosis_labels(
        table, **survival, event_free=arguments.event_free, event_value=arguments.event_value
    ), "poor"
