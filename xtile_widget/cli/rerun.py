"""`xtile rerun`."""

from argparse import Namespace

from xtile_widget.api.discovery import Discovery
from xtile_widget.api.reopening import reopen
from xtile_widget.api.screen import Hits
from xtile_widget.api.study import Study
from xtile_widget.api.validating import SignatureValidation
from xtile_widget.cli import cut, discover, screen, study, validate
from xtile_widget.cli.arguments import STYLE_FLAGS
from xtile_widget.cli.flags import spelled
from xtile_widget.cli.inputs import read_matrix, read_rows, read_symbol_table
from xtile_widget.core.errors import InputError


def run(arguments: Namespace) -> None:
    others = [read_matrix(arguments.expression, arguments)] if arguments.expression else []
    others += [read_rows(path, arguments) for path in arguments.validate or ()]
    others += [read_matrix(path, arguments) for path in arguments.second_expression or ()]
    others += [each for prefix in ("", "source_") if (each := read_symbol_table(arguments, prefix)) is not None]
    work = reopen(arguments.work, read_rows(arguments.file, arguments), *others, changed=arguments.changed)
    if isinstance(work, Hits):
        _refuse(arguments, "a screen", "report", "figure", "save", "groups", "genes", *STYLE_FLAGS.values())
        screen.deliver(work.screening, arguments)
    elif isinstance(work, Discovery):
        _refuse(arguments, "a signature", "out", "groups", "panel", *STYLE_FLAGS.values())
        discover.deliver(work, arguments)
    elif isinstance(work, SignatureValidation):
        _refuse(arguments, "a validation", "save", "groups", "genes", "panel", *STYLE_FLAGS.values())
        validate.deliver(work, arguments)
    elif isinstance(work, Study):
        _refuse(arguments, "a study", "figure", "out", "genes")
        study.deliver(work, arguments)
    else:
        _refuse(arguments, "one marker", "out", "genes")
        cut.deliver(work, work.default_cuts, arguments)


def _refuse(arguments: Namespace, what: str, *flags: str) -> None:
    for flag in flags:
        if getattr(arguments, flag):
            raise InputError(f"This is the work of {what}, which has no {spelled(flag)}.")
