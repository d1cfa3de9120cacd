"""What a reader would see in a figure."""

from itertools import combinations

from matplotlib._pylab_helpers import Gcf
from matplotlib.text import Text


def shown(text):
    """Return a text as it is drawn."""
    return text.get_text().replace(r"\$", "$").replace("\N{ZERO WIDTH SPACE}", "")


def texts(ax):
    return [shown(text) for text in ax.texts]


def key(ax):
    return [shown(text) for text in ax.get_legend().get_texts()]


def ticks(axis):
    return [shown(text) for text in axis.get_ticklabels()]


def drawn_texts(figure):
    """Draw the figure, and return each text that was drawn, with its box."""
    figure.canvas.draw()
    found, renderer = {}, figure.canvas.get_renderer()
    candidates = figure.findobj(Text)
    for text in candidates:
        # Ticks outside the limits exist, but are never drawn.
        text.draw = lambda renderer, text=text: found.setdefault(text, text.get_window_extent())
    engine = figure.get_layout_engine()
    figure.set_layout_engine("none")
    figure.draw(renderer)
    figure.set_layout_engine(engine)
    for text in candidates:
        del text.draw
    return {text: box for text, box in found.items() if text.get_visible() and shown(text).strip()}


def assert_labelled(figure):
    """Each axis with ticks has a name, or shares one. Diagrams and colour bars are exempt."""
    for ax in figure.axes:
        if ax.axison and ax.get_label() != "<colorbar>":
            sharing = ax.get_shared_y_axes().get_siblings(ax)
            assert ax.get_xlabel(), "an x axis has no label"
            assert not len(ax.get_yticks()) or any(x.get_ylabel() for x in sharing), (
                "a y axis has none"
            )


def watch_cells(shell):
    """Return a list that gets, for each figure of a notebook's cells, its fault or else None."""
    faults = []

    def look():
        for manager in Gcf.get_all_fig_managers():
            try:
                assert_labelled(manager.canvas.figure)
                assert_legible(manager.canvas.figure)
                assert manager.canvas.figure.get_figwidth() <= 9.5, "a notebook would shrink it"
                faults.append(None)
            except AssertionError as fault:
                faults.append(f"In [{shell.execution_count - 1}]: {fault}")

    # Before the inline backend's own hook, which closes the figures.
    shell.events.callbacks["post_execute"].insert(0, look)
    return faults


def assert_legible(figure):
    boxes = drawn_texts(figure)
    assert boxes
    page = figure.bbox.padded(1)
    for text, box in boxes.items():
        assert page.contains(*box.p0) and page.contains(*box.p1), f"{text} is clipped"
        assert text.get_fontsize() >= 6, f"{text} is too small"
    # The upright boxes of slanted or raised texts overlap where the letters do not.
    level = [
        (text, box.padded(-0.5))
        for text, box in boxes.items()
        if text.get_rotation() % 90 == 0 and not text.get_text().endswith("\n")
    ]
    for (one, a), (other, b) in combinations(level, 2):
        assert a.y1 < b.y0 or b.y1 < a.y0 or not a.overlaps(b), f"{one} overlaps {other}"
