"""From run folders to a saved figure, and to the numbers in it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from rlrun.analysis import across, curves, labels
from rlrun.analysis.drawing import draw_figure
from rlrun.analysis.groups import load_environments
from rlrun.analysis.panels import Panel, View, make_panels
from rlrun.analysis.table_files import csv_text
from rlrun.errors import UserError, suggest
from rlrun.runs.files import replacing
from rlrun.runs.tables import Warn

FILE_TYPES = (".png", ".svg", ".pdf")
MAX_PANELS = 24
STYLE: dict = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 8.5,
    "axes.titlesize": 9.5,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 6),
    "grid.color": "0.92",
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "lines.linewidth": 1.4,
    "lines.markersize": 3.2,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.fonttype": "none",
}


@dataclass
class Plot:
    """The options of `rlrun plot`."""

    metric: str = "episode_return"
    x: str = "step"
    aggregate: bool = False
    title: str | None = None
    labels: Sequence[str] = ()  # Each is OLD=NEW.
    size: tuple[float, float] | None = None
    baselines: dict[str, float] = field(default_factory=dict)


def compose_figure(paths: Sequence[Path], plot: Plot, warn: Warn) -> tuple[Figure, list[Panel]]:
    environments = load_environments(paths, warn)
    if plot.aggregate:
        panels = [across.normalise(environments, warn).panel()]
        names = "share", "normalised_return"
    else:
        if len(environments) > MAX_PANELS:
            warn(f"Drawing the first {MAX_PANELS} of {len(environments)} environments.")
        view = View.of(environments[:MAX_PANELS], plot.metric, plot.x)
        panels = make_panels(environments[:MAX_PANELS], view)
        names = plot.x, view.columns[0] if view.is_return else plot.metric
    every = [series for panel in panels for series in panel.series]
    shown = labels.shown_as(
        [s.label for s in every], [p.title for p in panels], plot.labels, short=True
    )
    for series in every:
        series.label = shown[series.label]
    for panel in panels:
        panel.title, panel.levels = shown[panel.title], panel.levels | plot.baselines
    return draw_figure(panels, *names, plot.title, plot.size), panels


def save_figure(paths: Sequence[Path], plot: Plot, out: Path, warn: Warn) -> list[Panel]:
    suffix = out.suffix.lower()
    if suffix not in FILE_TYPES:
        raise UserError(f"Cannot tell how to draw {out}. {suggest(suffix, FILE_TYPES)}")
    with matplotlib.rc_context(STYLE):
        figure, panels = compose_figure(paths, plot, warn)
        with replacing(out) as file:
            figure.savefig(file, format=suffix[1:], dpi=300 if plot.size else 150)
    return panels


def caption(panels: Sequence[Panel]) -> str:
    """How the figure was made, for the user to put beneath it."""
    every = [series for panel in panels for series in panel.series]
    lines = [series.line for series in every]
    is_smoothed = any(s.column == "episode_return" for s in every)
    sentences = {
        "Lines are interquartile means across seeds.": any(line.seeds > 1 for line in lines),
        "Bands are 95% bootstrap intervals.": any(not np.isnan(line.low).all() for line in lines),
        "Faint lines lack some seeds.": any(
            (n.present[~np.isnan(n.y)] < n.seeds).any() for n in lines
        ),
        f"Returns are smoothed over {curves.SMOOTHING_SHARE:.0%} of the axis.": is_smoothed,
    }
    parts = [text for text, applies in sentences.items() if applies]
    return " ".join(filter(None, [*parts, *(panel.caption for panel in panels)]))


def save_data(panels: Sequence[Panel], out: Path) -> None:
    """A row for each point that is drawn, and for each horizontal line."""
    rows: list[tuple] = [("panel", "label", "metric", "x", "y", "low", "high", "seeds")]
    for panel in panels:
        for series in panel.series:
            line, names = series.line, (panel.title, series.label, series.column)
            columns = (a.tolist() for a in (line.x, line.y, line.low, line.high, line.present))
            rows += [(*names, *p) for p in zip(*columns, strict=True) if not math.isnan(p[1])]
        for name, y in panel.levels.items():
            rows.append((panel.title, name, "level", None, y, None, None, None))
    with replacing(out) as file:
        file.write(csv_text(rows).encode())
