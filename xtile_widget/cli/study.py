"""`xtile study`, and the output that it shares with `xtile rerun`."""

from argparse import Namespace

from xtile_widget.api.study import Study
from xtile_widget.cli.inputs import read_rows, read_style
from xtile_widget.cli.output import formatter_of, json_rows, json_section, say, say_json, write_csv
from xtile_widget.core.execution.parallel import reporting
from xtile_widget.work.recipes import StudyRecipe


def run(arguments: Namespace) -> None:
    read_style(arguments)  # An invalid style is refused before the analysis starts.
    recipe, table = StudyRecipe.from_mapping(vars(arguments)), read_rows(arguments.file, arguments)
    second = read_rows(arguments.validation, arguments) if arguments.validation else None
    with reporting(True, "Study") as report:
        study = Study.run(recipe, {"table": table, "validation": second}, report)
    deliver(study, arguments)


def deliver(study: Study, arguments: Namespace) -> None:
    if arguments.report:
        study.report(arguments.report, **read_style(arguments))
    if arguments.save:
        study.risk_score.save(arguments.save)
    if arguments.groups:
        write_csv(arguments.groups, study.groups())
    if arguments.save_work:
        study.save(arguments.save_work)

    formatter = formatter_of(arguments)
    notes = [formatter.format(note) for note in (*study.table.attrs.get("notes", []), *_descriptions(study))]
    results = {"models": study.models(), "score": study.risk_score, "accuracy": study.accuracy()}
    if not arguments.json:
        say(
            study.to_text(formatter=formatter),
            "\n".join(notes),
            *(each.to_text(formatter=formatter) for each in results.values()),
        )
        return
    sections = {name: json_section(result) for name, result in results.items()}
    sections |= {"markers": json_section(study.cutting), "calibration": json_section(study.calibration())}
    if validation := study.test.validation:
        sections["validation_models"] = json_section(study.models("validation"))
        sections["validation_groups"] = {
            "summary": study.test.headline,
            "table": json_rows(validation.validation.to_frame()),
        }
    sizes = {name: {"n": each.n, "events": each.base.events} for name, each in study.sets.named.items()}
    figures = {"p": study.p, "summary": study.test.headline, "sets": sizes, "risk_cuts": study.risk_score.cuts}
    say_json(figures | {"notes": [*map(formatter.format, study.sentences()[1:]), *notes]} | sections)


def _descriptions(study: Study) -> list[str]:
    """How each table was read."""
    second = study.sets.validation
    others = ["The validation cohort:", *second.base.description] if second and study.sets.is_separate else []
    return [*study.sets.first.base.description, *others]
