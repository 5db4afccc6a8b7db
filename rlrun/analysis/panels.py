"""What a figure shows, as numbers: a panel for each environment, with a series for each line."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rlrun.analysis import curves
from rlrun.analysis.curves import Aggregate, Curve
from rlrun.analysis.groups import EnvGroup
from rlrun.analysis.labels import counted, printable
from rlrun.analysis.run_data import RunData
from rlrun.errors import UserError, suggest
from rlrun.runs.folder import Table

MOST_WITH_BANDS = 7
OPTIONAL = ("shaped_return", "info_", "threshold", "guided", "training_", "wins", "draws", "losses")
EACH_EPISODE, SMOOTHED, EVALUATION = "each episode", "smoothed", "greedy evaluation"
GUIDED, ON_TRAINING_DATA = "guided episodes", "greedy, on the training data"
NAMED_VIEWS: dict[str, tuple[Table, tuple[str, ...]]] = {
    "episode_return": ("episodes", ("episode_return",)),
    "overestimation": ("eval", ("q_predicted", "q_realised")),
}


@dataclass
class Series:
    label: str
    column: str
    line: Aggregate
    is_evaluation: bool = False  # Its points are where evaluations were made.


@dataclass
class Panel:
    title: str
    series: list[Series]
    levels: dict[str, float] = field(default_factory=dict)  # Horizontal lines.
    caption: str = ""  # What the figure itself does not say.


@dataclass(frozen=True)
class View:
    """What to draw: one column of a table, or two to set against each other."""

    table: Table
    columns: tuple[str, ...]
    x: str

    @classmethod
    def of(cls, environments: Sequence[EnvGroup], metric: str, x: str) -> View:
        if metric == "episode_return" and all(env.runs[0].is_game for env in environments):
            metric = "return_mean"  # Returns in self-play sum to zero.
        if metric in NAMED_VIEWS:
            return cls(*NAMED_VIEWS[metric], x)
        tables = curves.metric_tables([run for env in environments for run in env.runs])
        if metric not in tables:
            near = suggest(metric, tables | NAMED_VIEWS)
            raise UserError(f"These runs have no metric {metric}. {near}")
        return cls(tables[metric], (metric,), x)

    @property
    def is_return(self) -> bool:
        return self.columns in (("episode_return",), ("return_mean",))

    def read(self, run: RunData) -> list[Curve]:
        # Only some runs have these columns, and a panel may mix them with others.
        if self.columns[0].startswith(OPTIONAL) and self.columns[0] not in run.columns(self.table):
            return [Curve(np.empty(0), np.empty(0))]
        if self.columns != ("episode_return",):
            return curves.read_curves(run, self.table, self.columns, self.x)
        if run.is_game:
            return curves.read_curves(run, "eval", ["return_mean"], self.x)
        return [curves.returns(run, self.x, guided=False)]


def make_panels(environments: Sequence[EnvGroup], view: View) -> list[Panel]:
    is_one_run = len(environments) == 1 and len(environments[0].runs) == 1
    panels = [(_run_panel if is_one_run else _groups_panel)(env, view) for env in environments]
    for panel, environment in zip(panels, environments, strict=True):
        if view.is_return and environment.solved_return is not None:
            panel.levels["solved"] = environment.solved_return
    return panels


def _run_panel(environment: EnvGroup, view: View) -> Panel:
    (run,), (group,), found = environment.runs, environment.groups, []
    for column, curve in zip(view.columns, view.read(run), strict=True):
        if view.table == "episodes":
            smooth = curves.smoothed(curve, curves.smoothing_width([curve]))
            found += [(EACH_EPISODE, column, curves.envelope(curve), False)]
            found += [(SMOOTHED, column, smooth, False)]
        else:
            label = (
                f"against {run.settings['env.opponent']}"
                if view.is_return and run.is_game
                else column
            )
            found += [(label, column, curves.envelope(curve), view.table == "eval")]
    if view.columns == ("episode_return",):
        (greedy,) = curves.read_curves(run, "eval", ["return_mean"], view.x)
        found += [(EVALUATION, "return_mean", curves.envelope(greedy), True)]
        if run.is_guided:
            found += [(GUIDED, "episode_return", curves.returns(run, view.x, guided=True), True)]
    if view.is_return and run.holds_data_out:
        (seen,) = curves.read_curves(run, "eval", ["training_return"], view.x)
        found += [(ON_TRAINING_DATA, "training_return", seen, True)]
    series = [
        Series(label, column, Aggregate.of_one(curve), is_evaluation)
        for label, column, curve, is_evaluation in found
        if curves.has_data(curve)
    ]
    status = "" if run.finished else f" ({printable(str(run.record.status))})"
    return Panel(
        f"{environment.title}: {group.label} seed={run.settings.get('seed')}{status}", series
    )


def _groups_panel(environment: EnvGroup, view: View) -> Panel:
    groups, series, tallies = environment.groups, [], []
    read = [[view.read(run) for run in group.runs] for group in groups]
    width = curves.smoothing_width([run[0] for runs in read for run in runs])
    for group, runs in zip(groups, read, strict=True):
        for column, seeds in zip(view.columns, zip(*runs, strict=True), strict=True):
            kept = list(filter(curves.has_data, seeds))
            if view.table == "episodes":
                kept = [curves.smoothed(curve, width) for curve in kept]
            line = curves.aggregate(kept, with_interval=len(groups) <= MOST_WITH_BANDS)
            series.append(Series(group.label, column, line, view.table == "eval"))
        if view.is_return and group.runs[0].holds_data_out:
            for label, name in (("held out", "return_mean"), ("training data", "training_return")):
                if name not in view.columns:
                    each = [
                        curves.read_curves(run, "eval", [name], view.x)[0] for run in group.runs
                    ]
                    line = curves.aggregate(list(filter(curves.has_data, each)))
                    series.append(Series(f"{group.label} ({label})", name, line, True))
        failed = sum(run.record.status == "failed" for run in group.runs)
        some = "" if len(kept) == len(runs) else f"{len(kept)} of "
        tallies.append(some + counted(len(runs), "seed") + f" ({failed} failed)" * bool(failed))
    named = (f"{tally} of {group.label}" for tally, group in zip(tallies, groups, strict=True))
    caption = f"{tallies[0]} a line" if len(set(tallies)) == 1 else ", ".join(named)
    if view.columns == ("episode_return",) and any(run.is_guided for run in environment.runs):
        caption += ", without guided episodes"
    return Panel(environment.title, series, caption=f"{environment.title}: {caption}.")
