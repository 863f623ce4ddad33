"""The commands and their options."""

import argparse
import textwrap
from functools import partial
from importlib.metadata import version
from typing import NoReturn

from xtile_widget.cli.flags import MATRIX_FLAGS, SYMBOL_FLAGS, TABLE_FLAGS, add_flags, flags_of, prefixed, spelled
from xtile_widget.core.options import Options
from xtile_widget.cutpoints.screening.options import ReplicationOptions
from xtile_widget.data.file_options import FileOptions
from xtile_widget.data.matching.options import MatchingOptions, SecondTableOptions
from xtile_widget.signatures.validation.options import ValidationRecipe
from xtile_widget.studies.options import NOT_IN_A_STUDY
from xtile_widget.work.recipes import CutRecipe, ScreenRecipe, SignatureRecipe, StudyRecipe

_OVERVIEW = """commands:
  xtile                  open the app on an example
  xtile FILE             open the app on a table
  xtile cut ...          the best cut-points of one marker, with a corrected P
  xtile study ...        several markers, their risk score and its validation
  xtile score SCORE ...  a study's saved score, applied to new patients
  xtile screen ...       the best cut-points of every marker, with P and q
  xtile discover ...     a small gene signature, with its nested accuracy
  xtile validate ...     a saved signature, tested in a second cohort
  xtile rerun WORK ...   saved work, run again on its files
  xtile serve NOTEBOOK   serve a notebook's widgets, as the app is served

Each command has its own --help."""

_EXAMPLES = {
    "cut": "xtile cut cohort.xlsx --marker pgr --time rfstime --event status --report pgr.html",
    "study": "xtile study cohort.xlsx --markers pgr age --time rfstime --event status --ratio 0.7 --report paper.docx",
    "score": "xtile score score.json new.xlsx --out scored.csv",
    "screen": "xtile screen genes.tsv clinical.csv --time years --event relapse --out hits.csv",
    "discover": "xtile discover genes.tsv clinical.csv --labels outcome --positive poor --save signature.json",
    "validate": "xtile validate signature.json new.tsv clinical.csv --time years --event relapse --horizons 5",
    "rerun": "xtile rerun work.json cohort.xlsx --report pgr.html",
    "serve": "xtile serve notebooks/5-live-report.ipynb",
}

# The flag for each option of FigureStyle. --time-unit is taken: it is the unit of the table.
STYLE_FLAGS = {name: name for name in ("endpoint", "names", "time_limit", "time_step", "size")} | {
    "time_unit": "axis_unit"
}
# A second cohort's own options. Those of the search are the screen's.
SECOND_COHORT_FLAGS = prefixed(
    "second_",
    flags_of(
        ScreenRecipe, "labels", "features", "sample_id", "cuts", "permutations", "seed", "min_group", "min_events"
    ),
)
SECOND_FILE_FLAGS = [prefixed("second_", flags) for flags in (TABLE_FLAGS, MATRIX_FLAGS, SYMBOL_FLAGS)]

_SECOND_TABLE = "where a second cohort differs from the first"
_REPORT = "the report: for Word if it ends in .docx, or else as offline HTML"
_CUT_FILES = {
    "report": _REPORT,
    "figure": "the three panels, as .svg, .pdf, .png or .tiff",
    "save": "the cut-points as JSON, to apply to other patients",
    "groups": "the table with a column of groups, as CSV",
}
_SCREEN_FILES = {"out": "every marker's row, as CSV"}
_GENES_FILE = {"genes": "all the important genes, as CSV (searches again)"}
_WORK_FILE = {"save_work": "the recipe and the log as JSON, for xtile rerun or the app"}


class _Parser(argparse.ArgumentParser):
    def __init__(self, name: str, description: str, epilog: str) -> None:
        formatter = partial(argparse.RawDescriptionHelpFormatter, max_help_position=30)
        super().__init__(name, None, description, epilog, formatter_class=formatter, allow_abbrev=False)
        self.set_defaults(outputs=[])

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {' '.join(message.split())} (see {self.prog} --help)\n")

    def read(self, argv: list[str], **fixed: str | None) -> argparse.Namespace:
        """Parse the arguments, and add what error messages and the check of the output files need to know.

        `flags` has each flag by its name in Python. `inputs` names the arguments that are files to read: the positional
        ones, and any other FILE that is not among the `outputs`.
        """
        arguments = self.parse_args(argv, argparse.Namespace(**fixed))
        flags = [flag for action in self._actions for flag in action.option_strings]
        files = [action.dest for action in self._actions if not action.option_strings or action.metavar == "FILE"]
        arguments.flags = {flag.lstrip("-").replace("-", "_"): flag for flag in flags}
        arguments.inputs = [name for name in files if name not in arguments.outputs]
        return arguments


def parse(argv: list[str]) -> argparse.Namespace:
    if argv and argv[0] in _COMMANDS:
        name, (description, add_options) = argv[0], _COMMANDS[argv[0]]
        parser = _Parser(f"xtile {name}", description, f"example:\n  {_EXAMPLES[name]}")
        add_options(parser)
        return parser.read(argv[1:], command=name)
    parser = _Parser("xtile", "Biomarker cut-points (X-tile) and small gene signatures (ADA).", _OVERVIEW)
    parser.add_argument("file", nargs="?", metavar="FILE", help="a table: CSV, TSV, Excel, SPSS, Stata or Parquet")
    parser.add_argument("--version", action="version", version=f"xtile-widget {version('xtile-widget')}")
    _add_server(parser)
    return parser.read(argv, command="serve", notebook=None)


def _add_declared(parser: argparse.ArgumentParser, title: str, options: type[Options], *omitted: str) -> None:
    add_flags(parser.add_argument_group(title), options, flags_of(options, *omitted))


def _add_reading(parser: argparse.ArgumentParser, has_matrix: bool = False, has_symbols: bool = False) -> None:
    add_flags(parser.add_argument_group("reading the table (asked for if needed)"), FileOptions, TABLE_FLAGS)
    if has_matrix:
        add_flags(parser.add_argument_group("reading the expression file"), FileOptions, MATRIX_FLAGS)
    if has_symbols:
        add_flags(parser.add_argument_group("gene symbols"), FileOptions, SYMBOL_FLAGS)


def _add_server(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8866, help="on 127.0.0.1; the next free one if taken (8866)")
    parser.add_argument("--no-browser", action="store_true", help="print the address, and open nothing")
    parser.add_argument("--theme", choices=["light", "dark"], default="light")


def _add_serve(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("notebook", metavar="NOTEBOOK", help="its code runs, once for each browser tab")
    _add_server(parser)


def _add_two_files(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("expression", metavar="EXPRESSION", help="samples by genes, either way round; or one table with --features")
    add("clinical", nargs="?", metavar="CLINICAL", help="the outcomes, by sample id")
    add("--features", nargs="+", metavar="COLUMN", help="the columns to search; required with one table")


def _add_output(parser: argparse.ArgumentParser, **files: str) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print JSON in place of the summary")
    for name, help in files.items():
        add(spelled(name), metavar="FILE", help=help)
    add("--force", action="store_true", help="overwrite files that exist")
    parser.set_defaults(outputs=list(files))


def _add_style(parser: argparse.ArgumentParser, has_panels: bool = True) -> None:
    add = parser.add_argument_group("the figures").add_argument
    add("--endpoint", metavar="TEXT", help="the name on the curves' axis, such as 'Overall survival'")
    add("--names", nargs="+", metavar="NAME", help="of the groups, in their order")
    add("--axis-unit", metavar="UNIT", help="of the time axis, such as years")
    add("--time-limit", type=float, metavar="TIME", help="where the time axis ends")
    add("--time-step", type=float, metavar="TIME", help="between its ticks")
    add("--size", nargs="+", type=float, metavar="MM", help="the width, or the width and height, in millimetres")
    if has_panels:
        add("--panel", metavar="NAME", help="triangle, histogram or curves alone, for --figure")


def _add_cut(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a table with a row for each patient")
    parser.add_argument("--marker", required=True, metavar="COLUMN", help="the column to cut")
    _add_declared(parser, "the patients and the outcome", CutRecipe, "marker", "sample_id", "descriptive")
    add = parser.add_argument_group("the cut-points").add_argument
    add("--cuts", type=int, choices=[1, 2, 3, 4], default=2, help="how many to search for (2)")
    add("--prespecified", action="append", metavar="CUT", help="a prespecified cut-point; repeat for up to four")
    add("--saved-cuts", metavar="FILE", help="cut-points that --save wrote for other patients")
    add("--permutations", type=int, metavar="N", help="for the corrected P (9999; 999 for three or four cut-points)")
    add("--seed", type=int, default=0, help="(0)")
    add = parser.add_argument_group("further analyses").add_argument
    add("--validate", nargs="?", const="", metavar="FILE", help="test the cut-points in a second cohort, or on a half")
    add("--ratio", type=float, metavar="SHARE", help="of the patients, for training (0.5)")
    add("--split-seed", type=int, metavar="N", help="split at random, not in order of follow-up")
    add("--split", metavar="COLUMN", help="split by this column")
    add("--training", action="append", metavar="VALUE", help="its value for the training patients")
    add("--cross-validate", action="store_true", help="two-fold, with a permutation P")
    add("--bootstrap", action="store_true", help="intervals for the cut-points, and corrected hazard ratios")
    add("--adjust", action="append", metavar="COLUMN", help="a covariate; repeat for several")
    add("--continuous", action="store_true", help="compare the groups with linear and spline fits")
    add(
        "--compare",
        action="append",
        metavar="CUT",
        help="a cut-point to compare with the best, or median; repeat for two",
    )
    _add_declared(parser, _SECOND_TABLE, SecondTableOptions)
    _add_reading(parser)
    _add_style(parser)
    _add_output(parser, **_CUT_FILES, **_WORK_FILE)


def _add_study(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a table with a row for each patient")
    parser.add_argument("--validation", metavar="FILE", help="a second cohort, in place of --ratio or --split")
    omitted = ["sample_id", "treated_value", *NOT_IN_A_STUDY, *SecondTableOptions.declarations()]
    _add_declared(parser, "the patients, the outcome and the study", StudyRecipe, *omitted)
    _add_declared(parser, _SECOND_TABLE, SecondTableOptions)
    _add_reading(parser)
    _add_style(parser, has_panels=False)
    _add_output(
        parser,
        report=_REPORT,
        save="the score as JSON, for xtile score",
        groups="the table with each patient's set, score and risk group, as CSV",
        **_WORK_FILE,
    )


def _add_score(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("score", metavar="SCORE", help="what xtile study --save or the app wrote")
    parser.add_argument("file", metavar="FILE", help="a table with the score's variables; it needs no outcome")
    parser.add_argument("--same-units", action="store_true", help="score a column that seems to be in another unit")
    _add_declared(parser, "where the table differs from the study's", MatchingOptions)
    _add_reading(parser)
    _add_output(parser, out="the table with each row's score, risk group, predictions and any flag, as CSV")


def _add_screen(parser: argparse.ArgumentParser) -> None:
    _add_declared(parser, "the patients, the outcome and the search", ScreenRecipe, "features", "sample_id")
    _add_two_files(parser)
    _add_reading(parser, has_matrix=True, has_symbols=True)
    _add_declared(parser, "replicating the hits", ReplicationOptions)
    second = parser.add_argument_group("the second cohort")
    second.add_argument(
        "--replicate", nargs="+", metavar="FILE", help="its expression file and its clinical one, or one table of both"
    )
    add_flags(second, MatchingOptions, {"second_columns": "second_columns"})
    add_flags(second, ScreenRecipe, SECOND_COHORT_FLAGS, is_listed=False)
    for flags in SECOND_FILE_FLAGS:
        add_flags(second, FileOptions, flags, is_listed=False)
    names = ", ".join(spelled(flag) for flags in (SECOND_COHORT_FLAGS, *SECOND_FILE_FLAGS) for flag in flags.values())
    description = f"It is read as the first is, unless one of these says otherwise: {names}."
    second.description = textwrap.fill(description, 76, break_on_hyphens=False)
    _add_output(parser, **_SCREEN_FILES, replication_out="every hit's row in the second cohort, as CSV", **_WORK_FILE)


def _add_rerun(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("work", metavar="WORK", help="what --save-work or the app's “Save work” wrote")
    add("file", metavar="FILE", help="the patients' table")
    add("--expression", metavar="FILE", help="the expression file, if there was one")
    add("--validate", "--validation", metavar="FILE", action="append", help="a second cohort's table; repeatable")
    add("--second-expression", metavar="FILE", action="append", help="a second cohort's expression file; repeatable")
    add("--changed", action="store_true", help="repeat the work although the table is no longer the same")
    _add_reading(parser, has_matrix=True, has_symbols=True)
    add_flags(parser.add_argument_group("gene symbols of a signature"), FileOptions, prefixed("source_", SYMBOL_FLAGS))
    _add_style(parser)
    _add_output(parser, **_CUT_FILES, **_SCREEN_FILES, **_GENES_FILE, **_WORK_FILE)


def _add_discover(parser: argparse.ArgumentParser) -> None:
    _add_declared(
        parser, "the patients, the outcome and the search", SignatureRecipe, "features", "sample_id", "format_1"
    )
    _add_two_files(parser)
    _add_reading(parser, has_matrix=True)
    _add_output(
        parser,
        report=_REPORT,
        figure="the four panels, as .svg, .pdf, .png or .tiff",
        save="the signature as JSON, if there is one",
        **_GENES_FILE,
        **_WORK_FILE,
    )


def _add_validate(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("signature", metavar="SIGNATURE", help="what xtile discover --save or the app wrote")
    add("expression", metavar="EXPRESSION", help="the new cohort's genes; or one table that holds the outcome too")
    add("clinical", nargs="?", metavar="CLINICAL", help="its outcomes, by sample id")
    add("--clinical", dest="beside", action="extend", nargs="+", metavar="COLUMN", help="test the value added to these")
    _add_declared(parser, "the patients, the outcome and the tests", ValidationRecipe, "sample_id", "clinical")
    _add_reading(parser, has_matrix=True, has_symbols=True)
    source = parser.add_argument_group("gene symbols of the discovery, if the signature has none")
    add_flags(source, FileOptions, prefixed("source_", SYMBOL_FLAGS))
    _add_output(
        parser,
        report=_REPORT,
        figure="the curves, as .svg, .pdf, .png or .tiff",
        out="each sample's score, as CSV",
        **_WORK_FILE,
    )


_COMMANDS = {
    "cut": ("Find the best cut-points of one marker, and a P value that is corrected for the search.", _add_cut),
    "study": ("Cut several markers, fit a risk score, and validate its risk groups.", _add_study),
    "score": ("Apply a saved risk score to other patients.", _add_score),
    "screen": ("Find the best cut-points of every marker, with corrected P values and the FDR.", _add_screen),
    "discover": ("Find a few genes that predict survival or one of two classes, by the ADA method.", _add_discover),
    "validate": ("Test a saved signature in other patients, and against random genes.", _add_validate),
    "rerun": ("Run saved work again, and write its files.", _add_rerun),
    "serve": ("Serve a notebook with Voila, on this computer only and with no outside requests.", _add_serve),
}
