"""The answer above the plots, and the plain summary under them."""

from xtile_widget.core.results import html_text
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.reports.common.shapes import GROUP_COLOURS
from xtile_widget.reports.cut.scene import Scene
from xtile_widget.reports.cut.tables import group_rows
from xtile_widget.widgets.common.parts import dot


def answer_html(scene: Scene, grouping: Grouping) -> str:
    headline, _ = scene.p_texts(grouping)
    cuts = f"{scene.origin_text(grouping)}: {grouping.division.cuts_text}"
    return f'<p><span class="xt-headline">{html_text(headline)}</span> <span>{html_text(cuts)}</span></p>'


def summary_html(scene: Scene, grouping: Grouping, horizon: float) -> str:
    _, qualifier = scene.p_texts(grouping)
    rows = group_rows(scene, grouping, horizon, intervals=False)
    sentences = [scene.shape_text(grouping), *scene.further_results(grouping)]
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
        f'<p class="xt-note">{html_text(qualifier)}</p>'
    )
