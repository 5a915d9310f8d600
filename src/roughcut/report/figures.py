"""The size curve and the heat map as matplotlib figures."""

from typing import Any

lazy from matplotlib import pyplot
lazy from matplotlib.axes import Axes
lazy from matplotlib.colors import PowerNorm
lazy from matplotlib.figure import Figure
lazy from matplotlib.patches import Rectangle

from roughcut.report.words import visible
from roughcut.results.dossier import Curve, GroupMap

_ACCENT, _GREY = "#14609e", "#566170"
_LONGEST_LABEL = 30


def draw_curve(curve: Curve, ax: Axes | None) -> Figure:
    """Draw scores against the number of columns."""
    figure, ax = _canvas(ax, 6.4, 4)
    ax.plot(*zip(*curve.points, strict=True), color=_ACCENT, marker="o", markersize=4)
    ax.axvline(curve.n_kept, color=_ACCENT, linestyle=":", label=f"{curve.n_kept} kept")
    ax.axhline(curve.all_columns.mean, color=_GREY, linestyle="--", label="all columns")
    ax.set(xlabel="Number of columns", ylabel=f"Held-out {curve.metric}")
    ax.locator_params("x", integer=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False)
    return figure


def draw_heat_map(groups: GroupMap, ax: Axes | None) -> Figure:
    """Draw what each pair of columns shares, with a frame around each group."""
    side = 4 + len(groups.names) / 7
    figure, ax = _canvas(ax, side + 1, side)

    image = ax.imshow(groups.shared, cmap="Blues", norm=PowerNorm(0.5, 0, 1))
    figure.colorbar(image, ax=ax, shrink=0.6, label="Share of information in common")
    labels = [_shorten(visible(name)) for name in groups.names]
    # matplotlib would read the text between two dollar signs as mathematics.
    style: dict[str, Any] = {"parse_math": False, "usetex": False, "fontsize": 8}
    ax.set_xticks(range(len(labels)), labels, rotation=90, **style)
    ax.set_yticks(range(len(labels)), labels, **style)
    for texts in (ax.get_xticklabels(), ax.get_yticklabels()):
        for text, kept in zip(texts, groups.kept, strict=True):
            text.set_fontweight("bold" if kept else "normal")
    for start, stop in groups.runs:
        ax.add_patch(Rectangle((start - 0.5, start - 0.5), stop - start, stop - start, fill=False))
    return figure


def _canvas(ax: Axes | None, width: float, height: float) -> tuple[Any, Axes]:
    if ax is not None:
        return ax.get_figure(), ax
    try:
        subplots = pyplot.subplots
    except ImportError as error:
        raise ImportError("Figures need matplotlib: pip install 'roughcut[plot]'.") from error
    figure, ax = subplots(figsize=(width, height), layout="constrained")
    pyplot.close(figure)  # or a notebook would show it twice, and a loop would pile them up
    return figure, ax


def _shorten(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"
