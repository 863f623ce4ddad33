"""The figure and the report of a validation. They hold no sample's row or id."""

from functools import partial

import numpy as np
import pandas as pd

from xtile_widget.core.messages import joined
from xtile_widget.core.results import format_estimate
from xtile_widget.reports.common.document import Document, Part, Picture
from xtile_widget.reports.common.drawing import JournalFigure
from xtile_widget.reports.common.group_curves import key_rows
from xtile_widget.reports.common.layout import FigureColumn, FigurePage, Frame, PanelLayout, compose, thinned
from xtile_widget.reports.common.record import closing_sections, version_sentence
from xtile_widget.reports.common.remark import ARE_THEY_USUAL, Covered
from xtile_widget.reports.common.shapes import GROUP_COLOURS, count_ticks, multiples, round_step
from xtile_widget.reports.common.style import DEFAULT_STYLE, FigureStyle
from xtile_widget.reports.common.survival_panel import Key, KeyRow, SurvivalPlot
from xtile_widget.signatures.validation.random_genes import RandomGeneTest
from xtile_widget.work.signature.validation import ValidationWork

_PANEL_WIDTH, _PLOT_HEIGHT = 3.4, 2.0
_ROC_COLOURS = ("#000000", "#2f7ee6", "#e07b00", "#1b9e77", "#d6309b")
_RANDOM_COLOUR, _OWN_COLOUR = "#a9adb5", "#d6309b"
_RATES = {at: f"{at:g}" for at in (0, 0.25, 0.5, 0.75, 1)}


def validation_figure(validated: ValidationWork, style: FigureStyle = DEFAULT_STYLE, across: int = 2) -> JournalFigure:
    columns = [column for column, _ in _panels(validated, style)]
    across = min(across, len(columns))
    rows = [columns[start : start + across] for start in range(0, len(columns), across)]
    return compose(rows, style, across * _PANEL_WIDTH, _PLOT_HEIGHT, lettered=len(columns) > 1)


def validation_picture(validated: ValidationWork, across: int = 2) -> Picture | None:
    captions = [caption for _, caption in _panels(validated, DEFAULT_STYLE)]
    if not captions:
        return None
    if len(captions) > 1:
        captions = [f"({letter}) {caption}" for letter, caption in zip("ABCD", captions, strict=False)]
    caption = " ".join([f"Validation of {validated.subject}.", *captions])
    return Picture(validation_figure(validated, across=across), caption)


def gene_table(validated: ValidationWork) -> pd.DataFrame:
    """Whether each gene was found and used. For the paper's score, only the genes that were used are listed."""
    table = validated.transfer.table
    table = table[table["fate"] == "used"] if validated.transfer.rule == "paper" else table
    titles = {"weight": "Standard weight", "probe": "In the new cohort", "fate": "Status"}
    return table.rename(columns=lambda name: titles.get(name, name.capitalize())).rename_axis("Gene")


def remark_items(estimates: list[str], validation: list[str], adjusted: list[str]) -> dict[int, Covered]:
    """The REMARK items of a signature's report, given the sections with estimates, validation and adjusted analyses."""
    items = {
        12: Covered(["Samples"], "Patients who never entered the tables"),
        15: Covered(validation),
        17: Covered(adjusted, ARE_THEY_USUAL),
        18: Covered(estimates, "Any checks beyond these"),
    }
    return {number: item for number, item in items.items() if item.sections}


def validation_report(validated: ValidationWork) -> Document:
    covered = remark_items(["Result"], ["Result"], ["Result"] if validated.added_value else [])
    methods = joined([*validated.methods(), *validated.multiplicity_sentences(), version_sentence()])
    sections: dict[str, list[Part | None]] = {
        "Result": [*validated.findings(), validated.readable_frame(), validation_picture(validated)],
        "Samples": [*validated.details()],
        "Genes": [gene_table(validated)],
        **closing_sections(validated, [methods], covered, validated.code()),
    }
    return Document(f"Validation of {validated.subject}", validated.headline, sections)


def _panels(validated: ValidationWork, style: FigureStyle) -> list[tuple[FigureColumn, str]]:
    """The panels of the figure, each with its caption."""
    panels, name = [], validated.name
    if validated.rocs:
        weighted = "" if validated.endpoint.time is None else ", weighted for censoring"
        panels.append((FigureColumn(f"ROC of the {name}", partial(_plan_rocs, validated)), f"ROC curves{weighted}."))
    if (halves := validated.halves) is not None:
        colours = [GROUP_COLOURS[group] for group in halves.names]
        rows = key_rows(halves, "", style.named(["Low score", "High score"]), colours, [None, *halves.log_ratios])
        plot = SurvivalPlot.of(halves, rows, style, False, halves.p.text)
        test = halves.division.test_text()
        caption = f"The two halves of the cohort, divided at the median score without the outcome ({test})."
        panels.append((FigureColumn(f"Median split of the {name}", plot.plan), caption))
    for test_of_genes in validated.random_tests:
        adjusted = ", adjusted for the named genes" if test_of_genes.adjusted_for else ""
        column = FigureColumn(f"Against random genes{adjusted}", partial(_plan_random, test_of_genes))
        panels.append((column, f"Random gene sets of the same size, scored by the same rule{adjusted}."))
    return panels


def _plan_rocs(validated: ValidationWork, width: float, height: float) -> PanelLayout:
    frame = Frame.of(width, height, ("False positive rate", "True positive rate"), list(_RATES.values()))
    colours = dict(zip(validated.rocs, np.resize(_ROC_COLOURS, len(validated.rocs)).tolist(), strict=True))
    estimates = {name: format_estimate(*row.iloc[:3]) for name, row in validated.accuracy.iterrows()}
    key = Key([KeyRow(f"{name}: {estimates[name]}", colour) for name, colour in colours.items()]).fitted(frame.width)

    def draw(page: FigurePage, left: float, top: float) -> None:
        axes, shown = frame.draw(page, left, top), thinned(_RATES, frame.width)
        axes.plot([0, 1], [0, 1], color="#c8c8c8", linewidth=0.5)
        for name, curve in validated.rocs.items():
            axes.plot(*curve.to_numpy().T, color=colours[name])
        axes.set_xticks(list(shown), list(shown.values()))
        axes.set_yticks(list(_RATES), list(_RATES.values()))
        axes.set(xlim=(-0.01, 1), ylim=(0, 1.01))
        key.draw(page, left + frame.left, top + height + frame.below + 0.05)

    return PanelLayout(0.04, frame.below + 0.05 + key.height, draw)


def _plan_random(test: RandomGeneTest, width: float, height: float) -> PanelLayout:
    low, high = min(test.random.min(), test.observed) - 0.01, max(test.random.max(), test.observed) + 0.01
    counts, edges = np.histogram(test.random, 30, (low, high))
    step = round_step(high - low, 5)
    ticks = {at: f"{at:g}" for at in multiples(step, int(np.ceil(low / step)), int(high // step)).tolist()}
    levels = {float(level): f"{level:,.0f}" for level in count_ticks(counts.max())}
    frame = Frame.of(width, height, (test.measure[0].upper() + test.measure[1:], "Random sets"), list(levels.values()))
    rows = [
        KeyRow(f"The {test.scored}: {test.observed:.2f}", _OWN_COLOUR),
        KeyRow(f"{test.random.size:,} sets of {test.size:,} from {test.pool:,} genes", _RANDOM_COLOUR),
    ]
    key = Key(rows, test.p_text).fitted(frame.width)

    def draw(page: FigurePage, left: float, top: float) -> None:
        axes, shown = frame.draw(page, left, top), thinned(ticks, frame.width / (high - low))
        axes.stairs(counts, edges, fill=True, color=_RANDOM_COLOUR)
        axes.plot([test.observed] * 2, [0, 1.05 * counts.max()], color=_OWN_COLOUR)
        axes.set_xticks(list(shown), list(shown.values()))
        axes.set_yticks(list(levels), list(levels.values()))
        axes.set(xlim=(low, high), ylim=(0, 1.05 * counts.max()))
        key.draw(page, left + frame.left, top + height + frame.below + 0.05)

    return PanelLayout(0.04, frame.below + 0.05 + key.height, draw)
