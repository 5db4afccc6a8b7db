"""Laying panels out as a figure, and saving it."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from matplotlib.transforms import ScaledTranslation

from rlrun.analysis import panels
from rlrun.analysis.curves import metric_tables
from rlrun.analysis.groups import EnvGroup, load_environments
from rlrun.analysis.labels import printable
from rlrun.analysis.panels import Key, View
from rlrun.errors import UserError, suggest
from rlrun.runs.files import replacing
from rlrun.runs.folder import Table
from rlrun.runs.tables import Warn

FILE_TYPES = (".png", ".svg", ".pdf")
MAX_PANELS = 24
PANEL_INCHES = (6.4, 3.6)
LINE_INCHES = 0.19
LINE_CHARACTERS = 76
NAMED_VIEWS: dict[str, tuple[Table, tuple[str, ...]]] = {
    "episode_return": ("episodes", ("episode_return",)),
    "overestimation": ("eval", ("q_predicted", "q_realised")),
}
AXIS_NAMES = {
    "step": "Environment steps",
    "episode": "Training episodes",
    "seconds": "Training time (s)",
    "episode_return": "Episode return",
    "return_mean": "Greedy evaluation return",
    "overestimation": "Value of visited states",
}
STYLE: dict = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 6),
    "grid.color": "0.92",
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "savefig.dpi": 150,
    "svg.fonttype": "none",
}


def save_figure(paths: Sequence[Path], metric: str, x: str, out: Path, warn: Warn) -> None:
    suffix = out.suffix.lower()
    if suffix not in FILE_TYPES:
        raise UserError(f"Cannot tell how to draw {out}. {suggest(suffix, FILE_TYPES)}")
    environments = load_environments(paths, warn)
    if len(environments) > MAX_PANELS:
        warn(f"Drawing the first {MAX_PANELS} of {len(environments)} environments.")
    with matplotlib.rc_context(STYLE):
        figure = draw_figure(environments[:MAX_PANELS], metric, x)
        with replacing(out) as file:
            figure.savefig(file, format=suffix[1:])


def draw_figure(environments: Sequence[EnvGroup], metric: str, x: str) -> Figure:
    view = _view(environments, metric, x)
    if len(environments) == 1 and len(environments[0].runs) == 1:
        return _run_figure(environments[0], view, metric)
    return _groups_figure(environments, view, metric)


def _view(environments: Sequence[EnvGroup], metric: str, x: str) -> View:
    if metric in NAMED_VIEWS:
        return View(*NAMED_VIEWS[metric], x)
    tables = metric_tables([run for environment in environments for run in environment.runs])
    if metric not in tables:
        raise UserError(
            f"These runs have no metric {metric}. {suggest(metric, tables | NAMED_VIEWS)}"
        )
    return View(tables[metric], (metric,), x)


def _run_figure(environment: EnvGroup, view: View, metric: str) -> Figure:
    """Every run ends with this one, so its margins are fixed: a layout pass draws it all twice."""
    (run,), (group,) = environment.runs, environment.groups
    figure = Figure(figsize=(6.4, 4.0))
    axes = figure.add_axes((0.12, 0.19, 0.85, 0.73))
    key = panels.draw_run(axes, run, view)
    status = "" if run.finished else f" ({printable(str(run.record.status))})"
    title = f"{environment.title}: {group.label} seed={run.settings.get('seed')}{status}"
    _annotate(axes, key, textwrap.shorten(title, LINE_CHARACTERS), environment, view, metric)
    axes.xaxis.set_label_coords(0.5, -0.095)
    axes.yaxis.set_label_coords(-0.105, 0.5)
    if key.entries:
        handles, names = zip(*key.entries, strict=True)
        figure.legend(handles, names, loc="lower center", ncols=len(names))
    return figure


def _groups_figure(environments: Sequence[EnvGroup], view: View, metric: str) -> Figure:
    columns = min(3, math.ceil(math.sqrt(len(environments))))
    rows = math.ceil(len(environments) / columns)
    labels = list(dict.fromkeys(group.label for env in environments for group in env.groups))
    shared_order = labels if len(labels) <= len(panels.COLOURS) else []
    figure = Figure(layout="constrained")
    notes: list[str] = []
    text_lines = [0] * rows
    for index, environment in enumerate(environments):
        axes = figure.add_subplot(rows, columns, index + 1)
        key = panels.draw_groups(axes, environment, view, shared_order)
        title = textwrap.fill(environment.title, LINE_CHARACTERS)
        _annotate(axes, key, title, environment, view, metric)
        lines = _legend_below(axes, key) + title.count("\n")
        text_lines[index // columns] = max(text_lines[index // columns], lines)
        notes += key.notes
    caption = textwrap.wrap(" ".join(dict.fromkeys(notes)), 105 * columns)
    figure.supxlabel("\n".join(caption), fontsize=7.5, color="0.35")
    width, height = PANEL_INCHES
    text_height = LINE_INCHES * (sum(text_lines) + len(caption))
    figure.set_size_inches(width * columns, height * rows + text_height)
    return figure


def _legend_below(axes: Axes, key: Key) -> int:
    """Put the legend where it hides no data, and return how many lines of text it takes."""
    names = [textwrap.fill(name, LINE_CHARACTERS) for _, name in key.entries]
    columns = 2 if max(map(len, names)) <= LINE_CHARACTERS // 2 - 4 else 1
    legend = axes.legend(
        [line for line, _ in key.entries], names, loc="upper center", ncols=columns
    )
    below_axis_label = ScaledTranslation(0, -0.42, axes.figure.dpi_scale_trans)
    legend.set_bbox_to_anchor((0.5, 0), axes.transAxes + below_axis_label)
    return math.ceil(sum(name.count("\n") + 1 for name in names) / columns)


def _annotate(
    axes: Axes, key: Key, title: str, environment: EnvGroup, view: View, metric: str
) -> None:
    axes.set_title(title, y=1)
    axes.set_xlabel(AXIS_NAMES[view.x])
    axes.set_ylabel(AXIS_NAMES.get(metric, metric))
    if not np.isfinite(axes.dataLim.y0):
        axes.text(0.5, 0.5, f"No {metric} recorded", ha="center", transform=axes.transAxes)
        axes.set(xticks=[], yticks=[])
        return
    axes.set_xlim(left=0)
    if view.x != "seconds" and axes.get_xlim()[1] >= 10_000:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    threshold = environment.solved_return
    if threshold is not None and metric in ("episode_return", "return_mean"):
        line = axes.axhline(threshold, color="0.45", linestyle=":", linewidth=1)
        key.entries.append((line, f"solved: {threshold:.4g}"))
