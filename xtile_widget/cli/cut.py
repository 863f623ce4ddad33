"""`xtile cut`, and the output that it shares with `xtile rerun`."""

from argparse import Namespace

from xtile_widget.api.xtile import XTile
from xtile_widget.cli.inputs import read_rows, read_style
from xtile_widget.cli.output import formatter_of, json_section, say, say_json, write_csv
from xtile_widget.core.errors import InputError
from xtile_widget.cutpoints.division import Division
from xtile_widget.data.matching.options import SecondTableOptions
from xtile_widget.work.cut.marker import Cuts
from xtile_widget.work.log import Recorded
from xtile_widget.work.recipes import CutRecipe

_JSON_NAMES = {
    "validate": "validation",
    "cross_validate": "cross_validation",
    "adjust": "adjusted",
    "compare": "comparison",
}


def run(arguments: Namespace) -> None:
    read_style(arguments)  # An invalid style is refused before the analysis starts.
    analysis = XTile.run(CutRecipe.from_mapping(vars(arguments)), {"table": read_rows(arguments.file, arguments)})
    cuts, seed = _chosen_cuts(analysis, arguments), arguments.seed
    reported: Cuts = cuts
    is_tested_search = isinstance(cuts, int) and not analysis.descriptive
    if not analysis.descriptive:
        analysis.test(cuts, arguments.permutations, seed)
    if is_tested_search:
        analysis.shape(seed=seed)
    if any(getattr(arguments, name) is not None for name in ("validate", "ratio", "split", "split_seed")):
        second = read_rows(arguments.validate, arguments) if arguments.validate else None
        options = {
            name: getattr(arguments, name)
            for name in ("ratio", "split", "training", *SecondTableOptions.declarations())
        }
        validation = analysis.validate(second, cuts, seed=arguments.split_seed, **options)
        # For a score that was fitted on these patients, only the validated cut-points have a valid P value.
        reported = validation if analysis.descriptive else cuts
    if arguments.cross_validate:
        analysis.cross_validate(cuts, seed=seed)
    if arguments.bootstrap or (arguments.report and is_tested_search):
        analysis.bootstrap(cuts, seed=seed)
    if arguments.adjust:
        analysis.adjust(arguments.adjust, cuts)
    if arguments.continuous:
        analysis.continuous(cuts)
    if arguments.compare:
        analysis.compare(*arguments.compare)
    analysis.pin = analysis.select(reported)
    deliver(analysis, reported, arguments)


def _chosen_cuts(analysis: XTile, arguments: Namespace) -> int | Division:
    if arguments.prespecified and arguments.saved_cuts:
        raise InputError("Give either --prespecified or --saved-cuts.")
    if arguments.saved_cuts:
        return analysis.prespecified(Division.load(arguments.saved_cuts))
    return analysis.prespecified(*arguments.prespecified) if arguments.prespecified else arguments.cuts


def deliver(analysis: XTile, cuts: Cuts, arguments: Namespace) -> None:
    """Write the files that were asked for, and print the selected cut-points with the further analyses of them."""
    selection, style = analysis.select(cuts), read_style(arguments)
    if arguments.figure:
        analysis.figure(arguments.figure, cuts, panel=arguments.panel, **style)
    if arguments.report:
        analysis.report(arguments.report, cuts, **style)
    if arguments.save:
        analysis.described(selection.chosen).save(arguments.save)
    if arguments.groups:
        write_csv(arguments.groups, analysis.groups(cuts))
    if arguments.save_work:
        analysis.save(arguments.save_work)

    division, formatter = analysis.described(selection.grouping), formatter_of(arguments)
    if analysis.has_test(selection) and not any(run.call.method == "test" for run in analysis.runs_about(selection)):
        analysis.test(cuts)
    runs = [run for run in analysis.runs if run.call.method not in ("best", "prespecified")]
    runs = [run for run in runs if not isinstance(run.result, Recorded)]
    tests = [run.result for run in runs if run.call.method == "test" and run.result.concerns(division)]
    leading = selection.validation or (tests[-1] if tests else division)
    further = [run for run in runs if run.call.method != "test" and run.result is not leading]
    notes = [
        formatter.format(note)
        for note in (*analysis.table.attrs.get("notes", []), *analysis.sentences()[1:])
        if note not in (*analysis.cohort.description, *division.notes)
    ]
    if arguments.json:
        figures = {"n": analysis.n, "events": analysis.events, "left_out": analysis.left_out}
        figures |= {"hazard_ratios": division.hazard_ratios, "notes": [*notes, *division.notes]}
        test = tests[-1].to_frame().to_dict("records")[0] if tests else {}
        sections = {
            _JSON_NAMES.get(run.call.method, run.call.method): json_section(run.result)
            for run in runs
            if run.call.method != "test"
        }
        say_json(division.to_dict() | test | figures | sections)
    else:
        has_table = leading.readable_frame() is not None
        table = [] if has_table else [division.readable_frame().rename_axis(index=None).to_string()]
        opening = "\n".join([leading.to_text(formatter=formatter), f"This is {analysis.subject}.", *notes])
        say(opening, *table, *(run.result.to_text(analysis.cohort.description, formatter) for run in further))
