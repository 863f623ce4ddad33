"""`xtile cut`."""

from argparse import Namespace
from typing import Any

from xtile_widget.api.xtile import XTile
from xtile_widget.cli.inputs import given, read_rows
from xtile_widget.cli.output import check_outputs, say, say_json
from xtile_widget.core.results import Result
from xtile_widget.core.saving import write_whole
from xtile_widget.core.subsets import Subset
from xtile_widget.cutpoints.endpoint import Settings
from xtile_widget.files import table_bytes


def run(arguments: Namespace) -> None:
    check_outputs(arguments)
    options, cuts = given(arguments, Settings), arguments.cuts
    needed = [arguments.marker, *Settings(**options).columns]

    def read(path: str) -> Subset:
        subset = read_rows(path, arguments)
        return subset.one_row_each(needed, arguments.patient) if arguments.one_row_each else subset

    subset = read(arguments.file)
    analysis = XTile(subset.table, arguments.marker, **options)
    analysis.history.origin = subset.origin
    test = analysis.test(cuts, 9999 if arguments.permutations is None else arguments.permutations, arguments.seed)
    further: dict[str, Result] = {}
    if arguments.validate is not None:
        second = read(arguments.validate).table if arguments.validate else None
        further["validation"] = analysis.validate(second, cuts, second_event_value=arguments.second_event_value)
    if arguments.cross_validate:
        further["cross_validation"] = analysis.cross_validate(cuts, seed=arguments.seed)
    if arguments.bootstrap or arguments.report:
        further["bootstrap"] = analysis.bootstrap(cuts, seed=arguments.seed)
    if arguments.adjust:
        further["adjusted"] = analysis.adjust(arguments.adjust, cuts)
    if arguments.continuous:
        further["continuous"] = analysis.continuous(cuts)
    if arguments.compare:
        further["comparison"] = analysis.compare(*arguments.compare)

    best = test.division
    if arguments.report:
        analysis.report(arguments.report, cuts)
    if arguments.figure:
        analysis.figure(arguments.figure, cuts)
    if arguments.save:
        best.save(arguments.save)
    if arguments.groups:
        write_whole(arguments.groups, table_bytes(best.add_groups(subset.table)))

    notes = [*subset.table.attrs.get("notes", []), *subset.origin]
    if arguments.json:
        figures = {"n": analysis.n, "events": analysis.events, "left_out": analysis.left_out}
        figures |= {"hazard_ratios": best.hazard_ratios, "notes": [*notes, *best.notes]}
        sections = {name: _section(result) for name, result in further.items()}
        say_json(best.to_dict() | test.to_frame().to_dict("records")[0] | figures | sections)
    else:
        table = best.readable_frame().rename_axis(index=None).to_string()
        say("\n".join([repr(test), *notes]), table, *(result.to_text(best.notes) for result in further.values()))


def _section(result: Result) -> dict[str, Any]:
    frame = result.to_frame()
    rows = frame.reset_index(drop=frame.index.names == [None] and frame.index.dtype.kind == "i").to_dict("records")
    return {"summary": result.sentences()[0], **({"p": result.p} if hasattr(result, "p") else {}), "table": rows}
