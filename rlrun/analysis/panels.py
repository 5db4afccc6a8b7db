"""Drawing one environment's panel: a single run, or groups of seeds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from rlrun.analysis import curves
from rlrun.analysis.curves import Aggregate, Curve
from rlrun.analysis.groups import EnvGroup, Group
from rlrun.analysis.labels import counted
from rlrun.analysis.run_data import RunData
from rlrun.analysis.statistics import MIN_SEEDS_FOR_INTERVAL
from rlrun.runs.folder import Table

# Okabe and Ito's palette for colour-blind readers, less its yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
STYLES: list[dict[str, Any]] = [
    {"color": colour, "marker": marker, "markevery": 0.08, "markersize": 4.5}
    for marker in ("", "o")
    for colour in COLOURS
]
UNNAMED_STYLE: dict[str, Any] = {"color": "0.8", "linewidth": 0.6, "zorder": 1}
DASHES: tuple[Any, ...] = ("-", (0, (4, 2)))
VALUE_NAMES = {"q_predicted": "predicted: mean max Q", "q_realised": "realised: discounted return"}


@dataclass(frozen=True)
class View:
    """What to draw: one column of a table, or two to set against each other."""

    table: Table
    columns: tuple[str, ...]
    x: str

    @property
    def is_reward(self) -> bool:
        return self.columns == ("episode_return",)

    def read(self, run: RunData) -> list[Curve]:
        # Only some runs have these columns, and a panel may mix them with others.
        is_optional = self.columns[0].startswith(("shaped_return", "info_", "threshold"))
        if is_optional and self.columns[0] not in run.columns(self.table):
            return [Curve(np.empty(0), np.empty(0))]
        return curves.read_curves(run, self.table, self.columns, self.x)


@dataclass
class Key:
    """What a reader needs to make sense of a panel."""

    entries: list[tuple[Line2D, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def draw_run(axes: Axes, run: RunData, view: View) -> Key:
    key = Key()

    def draw(curve: Curve, label: str, **style: Any) -> None:
        if curves.has_data(curve):
            curve = curves.envelope(curve)
            key.entries.append((_line(axes, curve.x, curve.y, style), label))

    for column, curve, colour in zip(view.columns, view.read(run), COLOURS, strict=False):
        if view.table == "episodes":
            draw(curve, "each episode", color=colour, alpha=0.3, linewidth=0.7)
            draw(curves.smoothed(curve, curves.smoothing_width([curve])), "smoothed", color=colour)
        else:
            draw(curve, VALUE_NAMES.get(column, column), color=colour)
    if view.is_reward:
        (greedy,) = curves.read_curves(run, "eval", ["return_mean"], view.x)
        draw(greedy, "greedy evaluation", color=COLOURS[1], marker="o", linewidth=0.8)
    return key


def draw_groups(axes: Axes, environment: EnvGroup, view: View, order: Sequence[str]) -> Key:
    """Draw each group's aggregate. A label in `order` takes the style at its position there."""
    groups = environment.groups
    with_bands = len(groups) <= len(COLOURS)
    aggregates = {
        label: [curves.aggregate(column, with_bands) for column in columns]
        for label, columns in _read_seeds(groups, view).items()
    }
    named = _highest_ending(aggregates, len(STYLES))
    order = order or named
    key = Key()
    for group in groups:
        style = STYLES[order.index(group.label)] if group.label in named else UNNAMED_STYLE
        lines = aggregates[group.label]
        for line, dashes in zip(lines, DASHES, strict=False):
            _draw_aggregate(axes, line, style | {"linestyle": dashes})
        if group.label in named:
            label = f"{group.label} ({_tally(group, lines[0].seeds)})"
            key.entries.append((Line2D([], [], **style), label))
    if others := len(groups) - len(named):
        key.entries.append((Line2D([], [], **UNNAMED_STYLE), f"{others:,} more, ending lower"))
    if len(view.columns) > 1:
        for name, dashes in zip(view.columns, DASHES, strict=True):
            key.entries.append((Line2D([], [], color="0.4", linestyle=dashes), VALUE_NAMES[name]))
    key.notes = _notes([line for lines in aggregates.values() for line in lines], view)
    return key


def _read_seeds(groups: Sequence[Group], view: View) -> dict[str, list[list[Curve]]]:
    """For each label and each of the view's columns, the curves of the seeds that have data."""
    read = {group.label: [view.read(run) for run in group.runs] for group in groups}
    width = curves.smoothing_width([run[0] for runs in read.values() for run in runs])

    def prepared(column: Sequence[Curve]) -> list[Curve]:
        kept = filter(curves.has_data, column)
        return [curves.smoothed(c, width) if view.table == "episodes" else c for c in kept]

    return {label: list(map(prepared, zip(*runs, strict=True))) for label, runs in read.items()}


def _highest_ending(aggregates: dict[str, list[Aggregate]], count: int) -> list[str]:
    def ending(label: str) -> float:
        y = aggregates[label][0].y
        return y[~np.isnan(y)][-1:].max(initial=-np.inf)

    highest = sorted(aggregates, key=ending, reverse=True)[:count]
    return [label for label in aggregates if label in highest]


def _draw_aggregate(axes: Axes, line: Aggregate, style: dict[str, Any]) -> None:
    if not np.isnan(line.low).all():
        axes.fill_between(line.x, line.low, line.high, color=style["color"], alpha=0.18, lw=0)
    complete = line.present == line.seeds
    if not complete.all():
        _line(axes, line.x, line.y, style | {"alpha": 0.45, "linewidth": 0.9})
    _line(axes, line.x, np.where(complete, line.y, np.nan), style)


def _line(axes: Axes, x: np.ndarray, y: np.ndarray, style: dict[str, Any]) -> Line2D:
    known = np.pad(~np.isnan(y), 1)
    alone = known[1:-1] & ~known[:-2] & ~known[2:]
    if alone.any():  # A line through one point draws nothing.
        dots: dict[str, Any] = style | {"marker": "o", "markevery": None, "linestyle": ""}
        axes.plot(x[alone], y[alone], **dots)
    (line,) = axes.plot(x, y, **style)
    return line


def _tally(group: Group, with_data: int) -> str:
    total = counted(len(group.runs), "seed")
    tally = total if with_data == len(group.runs) else f"{with_data} of {total}"
    failed = sum(run.record.status == "failed" for run in group.runs)
    return f"{tally}, {failed} failed" if failed else tally


def _notes(lines: Sequence[Aggregate], view: View) -> list[str]:
    notes = []
    if any(line.seeds > 1 for line in lines):
        notes.append("Lines: interquartile mean across seeds.")
    if any(not np.isnan(line.low).all() for line in lines):
        notes.append("Bands: 95% bootstrap interval.")
    if any(1 < line.seeds < MIN_SEEDS_FOR_INTERVAL for line in lines):
        notes.append(f"A band takes {MIN_SEEDS_FOR_INTERVAL} seeds.")
    if any((line.present[~np.isnan(line.y)] < line.seeds).any() for line in lines):
        notes.append("Faint: some seeds missing.")
    if any(line.seeds for line in lines) and view.table == "episodes":
        notes.append(f"Smoothed over {curves.SMOOTHING_SHARE:.0%} of the axis.")
    return notes
