"""A report, built from sections of text, tables, results and figures."""

import base64
import platform
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from xtile_widget.core.characters import spell_out_controls
from xtile_widget.core.messages import MessageFormatter
from xtile_widget.core.results import html_table, html_text
from xtile_widget.core.saving import FilePath, write_whole
from xtile_widget.reports.common.parts import REPORT, Code, Part, Picture

_PACKAGES = ("xtile-widget", "numpy", "numba", "scipy", "pandas", "lifelines", "scikit-learn", "matplotlib")


def part_html(part: Part, omit: Collection[str] = (), formatter: MessageFormatter = REPORT) -> str:
    """Every text is escaped here or by the result itself. The sentences in `omit` are excluded from results."""
    if isinstance(part, str):
        return f"<p>{html_text(formatter.format(part))}</p>"
    if isinstance(part, list):
        return "<ul>" + "".join(f"<li>{html_text(formatter.format(item))}</li>" for item in part) + "</ul>"
    if isinstance(part, pd.DataFrame):
        return html_table(part)
    if isinstance(part, Code):
        return f'<pre class="xt-code">{html_text(part.text)}</pre>'
    if isinstance(part, Picture):
        source = "data:image/svg+xml;base64," + base64.b64encode(part.figure.to_bytes("svg")).decode()
        image = f'<img src="{source}" alt="The figure that the caption describes" '
        image += f'width="{part.figure.get_figwidth() * 128:.0f}">'
        return f'<figure class="xt-figure">{image}<figcaption>{html_text(part.caption)}</figcaption></figure>'
    return part.to_html(omit, formatter)


def software() -> str:
    return ", ".join([*(f"{name} {version(name)}" for name in _PACKAGES), f"Python {platform.python_version()}"]) + "."


@dataclass(frozen=True, eq=False)
class Document:
    """A report, in no format yet. The sentences in `omit` are excluded from results."""

    title: str
    headline: str
    sections: Mapping[str, Sequence[Part | None]]
    omit: Collection[str] = ()

    def contents(self) -> dict[str, list[Part]]:
        """The sections that have any part. The software's versions come last."""
        sections = {name: [part for part in parts if part is not None] for name, parts in self.sections.items()}
        return {name: parts for name, parts in sections.items() if parts} | {"Software": [software()]}

    def to_bytes(self, format: str = "html") -> bytes:
        """As "docx", or as one offline "html" page."""
        if format == "docx":
            from xtile_widget.reports.common.word import word_bytes

            return word_bytes(self.title, self.headline, self.contents(), self.omit)
        from jinja2 import Environment, PackageLoader

        pages = Environment(loader=PackageLoader("xtile_widget.reports.common", "."), autoescape=True)
        bodies = {
            heading: "\n".join(part_html(part, self.omit) for part in parts)
            for heading, parts in self.contents().items()
        }
        page = pages.get_template("page.html").render(title=self.title, headline=self.headline, sections=bodies)
        return spell_out_controls(page).encode()

    def save(self, path: FilePath) -> Path:
        """For Word if the name ends in .docx, and as HTML otherwise."""
        return write_whole(path, self.to_bytes("docx" if Path(path).suffix.lower() == ".docx" else "html"))
