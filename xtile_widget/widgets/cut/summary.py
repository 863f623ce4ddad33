"""The answer above the plots, and the summary under them."""

from xtile_widget.core.results import html_text
from xtile_widget.reports.common.shapes import GROUP_COLOURS
from xtile_widget.reports.cut.tables import group_rows
from xtile_widget.widgets.common.parts import dot
from xtile_widget.work.cut.summary import GroupingSummary


def answer_html(summary: GroupingSummary) -> str:
    cuts = f"{summary.origin_text}: {summary.division.cuts_text}"
    return f'<p><span class="xt-headline">{html_text(summary.headline)}</span> <span>{html_text(cuts)}</span></p>'


def summary_html(summary: GroupingSummary, horizon: float) -> str:
    rows = group_rows(summary, horizon, intervals=False)
    sentences = [summary.shape_text, *summary.further_results]
    paragraphs = "".join(f"<p>{html_text(each)}</p>" for each in sentences if each)
    head = "".join(f'<th scope="col">{html_text(title)}</th>' for title in rows[0])
    body = ""
    for row in rows:
        name, *cells = row.values()
        body += f'<tr><th scope="row">{dot(GROUP_COLOURS[name])}{name}</th>'
        body += "".join(f"<td>{html_text(cell)}</td>" for cell in cells) + "</tr>"
    return (
        f'<div class="xt-scroll"><table class="xt-table xt-groups"><thead><tr>{head}</tr></thead>'
        f"<tbody>{body}</tbody></table></div>"
        f'<div class="xt-shape">{paragraphs}</div>'
        f'<p class="xt-note">{html_text(summary.test_text)}</p>'
    )
