"""Panels as a figure that can be printed: one legend, and lines that differ in greyscale too."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, PercentFormatter

from rlrun.analysis.panels import EACH_EPISODE, GUIDED, SMOOTHED, Panel, Series

Style = dict[str, Any]

# Okabe and Ito's palette for colour-blind readers, less its yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9")
DASHES = ((), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (9, 2), (2, 2), (4, 1, 1, 1, 1, 1))
MARKERS = "os^DvPX"
MOST_NAMED = 2 * len(COLOURS)
UNNAMED: Style = {"color": "0.8", "linewidth": 0.6, "zorder": 1}
LEVEL_DASHES = ((1, 2), (6, 3), (6, 2, 1, 2), (3, 3))
COLUMN_NAMES = {"q_predicted": "predicted: mean max Q", "q_realised": "realised: discounted return"}
AXIS_NAMES = {
    "step": "Environment steps",
    "episode": "Training episodes",
    "seconds": "Training time (s)",
    "share": "Share of the run",
    "episode_return": "Episode return",
    "return_mean": "Evaluation return",
    "overestimation": "Value of visited states",
    "normalised_return": "Normalised return",
}
CHARACTER_INCHES, HANDLE_INCHES, LINE_INCHES = 0.064, 0.58, 0.19


def draw_figure(
    panels: Sequence[Panel], x: str, y: str, title: str | None, size: tuple[float, float] | None
) -> Figure:
    """`x` and `y` name the axes. `size` is in inches."""
    columns = _columns(len(panels), size)
    rows = math.ceil(len(panels) / columns)
    width = size[0] if size else max(6.4, 3.2 * columns)
    # Every run ends with such a figure, and a layout pass would draw it twice.
    is_quick = not (size or panels[0].caption or panels[1:])
    figure = Figure(layout=None if is_quick else "constrained")
    styles = _styles(panels)
    legend: dict[str, Line2D] = {}
    levels = list(dict.fromkeys(name for panel in panels for name in panel.levels))
    for index, panel in enumerate(panels):
        axes = figure.add_subplot(rows, columns, index + 1)
        heading = panel.title if title is None or panels[1:] else title
        axes.set_title(_wrapped(heading, 0.75 * width / columns), y=1)
        legend |= _draw_panel(axes, panel, styles, levels, x)
        if not np.isfinite(axes.dataLim.y0):
            axes.text(0.5, 0.5, f"No {y} recorded", ha="center", transform=axes.transAxes)
            axes.set(xticks=[], yticks=[])
        axes.set_xlabel(AXIS_NAMES[x] if index + columns >= len(panels) else "")
        axes.set_ylabel(AXIS_NAMES.get(y, y) if index % columns == 0 else "")
    figure.align_ylabels()
    if title and panels[1:]:
        figure.suptitle(_wrapped(title, 0.8 * width))
    if is_quick:
        figure.subplots_adjust(left=0.13, bottom=0.2, right=0.97, top=0.9)
    entries = dict(sorted(legend.items(), key=lambda entry: entry[0] in levels))
    lines = _add_legend(
        figure, entries, width, "lower center" if is_quick else "outside lower center"
    )
    figure.set_size_inches(
        size or (width, (3.8 if len(panels) == 1 else 2.4 * rows) + LINE_INCHES * lines)
    )
    return figure


def _columns(count: int, size: tuple[float, float] | None) -> int:
    if size is None:
        return min(3, math.ceil(math.sqrt(count)))
    shapes = {n: size[0] / n / (size[1] / math.ceil(count / n)) for n in range(1, count + 1)}
    return min(shapes, key=lambda n: abs(math.log(shapes[n] / 1.2)))


def _wrapped(text: str, inches: float) -> str:
    return textwrap.fill(text, max(8, int(inches / CHARACTER_INCHES)))


def _styles(panels: Sequence[Panel]) -> dict[str, Style]:
    """A label has one style in every panel. Of too many, those that end highest are named."""
    endings: dict[str, float] = {}
    for series in (series for panel in panels for series in panel.series):
        last = series.line.y[~np.isnan(series.line.y)][-1:].max(initial=-np.inf)
        endings[series.label] = max(endings.get(series.label, -np.inf), last)
    highest = sorted(endings, key=endings.__getitem__, reverse=True)[:MOST_NAMED]
    named = [label for label in endings if label in highest and label != EACH_EPISODE]
    styles = dict.fromkeys(endings, UNNAMED)
    for index, label in enumerate(named):
        turn, colour = divmod(index, len(COLOURS))
        shape = (colour + turn) % len(COLOURS)
        styles[label] = {
            "color": COLOURS[colour],
            "dashes": DASHES[shape],
            "marker": MARKERS[shape],
        }
    if GUIDED in styles:
        styles[GUIDED] = {"color": styles[GUIDED]["color"], "marker": "x", "linestyle": ""}
    if EACH_EPISODE in styles:
        styles[EACH_EPISODE] = {"color": styles[SMOOTHED]["color"], "alpha": 0.3, "linewidth": 0.7}
    return styles


def _draw_panel(
    axes: Axes, panel: Panel, styles: dict[str, Style], levels: list[str], x: str
) -> dict[str, Line2D]:
    """Gives the legend's entries."""
    legend, pairs = {}, {}
    for series in panel.series:
        style: Style = styles[series.label] | ({} if series.is_evaluation else {"marker": ""})
        if series.column in COLUMN_NAMES and series.label != series.column:  # Two for each label.
            style = style | {"dashes": DASHES[0]}
            dashes = DASHES[list(COLUMN_NAMES).index(series.column)]
            pairs[COLUMN_NAMES[series.column]] = Line2D([], [], color="0.4", dashes=dashes)
        is_named = styles[series.label] is not UNNAMED
        name = COLUMN_NAMES.get(series.label, series.label) if is_named else "others, ending lower"
        legend[name] = Line2D([], [], **style)
        _draw_series(axes, series, style | ({"dashes": dashes} if pairs else {}))
    if np.isfinite(axes.dataLim.y0):
        for name, level in panel.levels.items():
            pattern = LEVEL_DASHES[levels.index(name) % len(LEVEL_DASHES)]
            legend[name] = axes.axhline(level, color="0.45", dashes=pattern, linewidth=0.9)
        axes.set_xlim(left=0)
        if x == "share":
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        elif x != "seconds" and axes.get_xlim()[1] >= 10_000:
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return legend | pairs


def _draw_series(axes: Axes, series: Series, style: Style) -> None:
    line = series.line
    if not np.isnan(line.low).all():
        # The edges keep a band readable where others cross it.
        colours = {"facecolor": (style["color"], 0.1), "edgecolor": (style["color"], 0.35)}
        axes.fill_between(line.x, line.low, line.high, linewidth=0.4, **colours)  # type: ignore[arg-type]
    complete = line.present == line.seeds
    if not complete.all():
        faint: Style = style | {"alpha": 0.45, "linewidth": 0.9}
        axes.plot(line.x, line.y, **faint)
    y = np.where(complete, line.y, np.nan)
    known = np.pad(~np.isnan(y), 1)
    alone = known[1:-1] & ~known[:-2] & ~known[2:]
    if alone.any() and not style.get("marker"):  # A line through one point draws nothing.
        axes.plot(line.x[alone], y[alone], color=style["color"], marker="o", linestyle="")
    axes.plot(line.x, y, **style)


def _add_legend(figure: Figure, entries: dict[str, Line2D], width: float, place: Any) -> int:
    """Gives how many lines of text it takes."""
    if not entries:
        return 0
    names = [_wrapped(name, width - HANDLE_INCHES) for name in entries]
    longest = max(len(line) for name in names for line in name.splitlines() or [""])
    fitting = max(1, int(width / (longest * CHARACTER_INCHES + HANDLE_INCHES)))
    if sum(len(name) * CHARACTER_INCHES + HANDLE_INCHES for name in names) <= width:
        fitting = len(names)
    columns = math.ceil(len(names) / math.ceil(len(names) / fitting))
    figure.legend(
        list(entries.values()), names, loc=place, ncols=columns, handlelength=2.6, columnspacing=1.2
    )
    return math.ceil(sum(name.count("\n") + 1 for name in names) / columns)
