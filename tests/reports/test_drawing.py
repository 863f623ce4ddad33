"""A figure's style is its own, and its fonts have its characters."""

import io
import warnings

import matplotlib
import pytest

from tests.reports.test_cut_outputs import svg_texts
from xtile_widget import InputError
from xtile_widget.reports.common import fonts
from xtile_widget.reports.common.drawing import journal_figure


def drawn(label="x"):
    with journal_figure(figsize=(2, 2), layout="constrained") as figure:
        axes = figure.add_subplot()
        axes.plot([0, 1], color="red", label="line")
        axes.set(xlabel=label, title="Title")
        axes.set_xticks([0, 1], [label, label])
        axes.legend()
    return figure


def test_drawing_and_saving_leave_the_settings_alone():
    before = matplotlib.rcParams.copy()
    with journal_figure() as figure:
        assert matplotlib.rcParams.copy() == before
    during = []
    figure.canvas.mpl_connect("draw_event", lambda _: during.append(matplotlib.rcParams.copy()))
    for format in ("png", "svg", "pdf"):
        figure.savefig(io.BytesIO(), format=format, dpi=10)
    changed = {name for settings in during for name, value in dict.items(settings) if value != dict.get(before, name)}
    assert changed == {"svg.fonttype", "pdf.fonttype"}
    assert matplotlib.rcParams.copy() == before


def test_the_users_own_style_does_not_show():
    plain = drawn().to_bytes("png", 60)
    theirs = {"font.size": 20, "font.family": "serif", "axes.grid": True, "axes.facecolor": "grey", "text.color": "w"}
    with matplotlib.rc_context(theirs | {"lines.linewidth": 5}):
        assert drawn().to_bytes("png", 60) == plain


def test_text_stays_as_typed_by_savefig_too(tmp_path):
    drawn(r"$\wrong$").savefig(tmp_path / "figure.svg")
    assert svg_texts((tmp_path / "figure.svg").read_bytes()).count(r"$\wrong$") == 3


def test_an_installed_font_supplies_what_the_usual_ones_lack():
    script_g = "\u210a"  # Matplotlib's own STIX fonts have it.
    assert len(fonts.fonts_for(script_g).families) == len(fonts.fonts_for("g").families) + 1
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert drawn(script_g).to_bytes("pdf")


def test_one_message_where_no_font_has_a_character(monkeypatch):
    kept = {name: path for name, path in fonts._installed().items() if name.startswith(("DejaVu", "Last Resort"))}
    monkeypatch.setattr(fonts, "_installed", lambda: kept)
    figure = drawn("基因")
    with pytest.raises(InputError, match=r"No font on this computer has '因', '基'.*SVG"):
        figure.to_bytes("png")
    assert "基因" in svg_texts(figure.to_bytes("svg"))
    assert figure._repr_png_() is None
