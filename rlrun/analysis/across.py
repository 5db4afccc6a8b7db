"""One result across environments, from scores on a common scale (Agarwal et al., 2021).

A random policy's score is 0 there, and the threshold is 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from rlrun.analysis.curves import Aggregate
from rlrun.analysis.groups import EnvGroup
from rlrun.analysis.panels import Panel, Series
from rlrun.analysis.run_data import RunData
from rlrun.analysis.statistics import pooled_iqm, stratified_interval
from rlrun.errors import UserError
from rlrun.runs.tables import Warn


@dataclass
class Across:
    """For each configuration and environment: finished runs' scores, (shares of the run, seeds)."""

    titles: list[str]
    shares: np.ndarray
    scores: dict[str, list[np.ndarray]]

    @property
    def title(self) -> str:
        return f"Across {len(self.titles)} environments"

    def panel(self) -> Panel:
        series = []
        for label, strata in self.scores.items():
            runs = sum(stratum.shape[1] for stratum in strata)
            low, high = stratified_interval(strata)
            present = np.full(len(self.shares), runs)
            line = Aggregate(self.shares, pooled_iqm(*strata), low, high, present, runs)
            series.append(Series(label, "normalised_return", line, is_evaluation=True))
        return Panel(self.title, series, {"solved": 1.0}, f"Over {', '.join(self.titles)}.")


def normalise(environments: Sequence[EnvGroup], warn: Warn) -> Across:
    scaled = {}
    for environment in environments:
        known = [run.record.random_return for run in environment.runs]
        by_chance = [score for score in known if score is not None]
        if environment.solved_return is None:
            warn(f"Left out {environment.title}: its runs share no env.solved_return.")
        elif not by_chance:
            warn(f"Left out {environment.title}: none of its runs has a random policy's score.")
        elif (low := fmean(by_chance)) >= environment.solved_return:
            warn(f"Left out {environment.title}: a random policy solves it.")
        else:
            scaled[environment.title] = {
                group.label: [_curve(run, low) for run in group.runs if run.finished]
                for group in environment.groups
            }
    labels = dict.fromkeys(label for groups in scaled.values() for label in groups)
    shared = [label for label in labels if all(groups.get(label) for groups in scaled.values())]
    if not shared:
        raise UserError(
            "--aggregate needs a configuration with finished runs in every environment."
        )
    for label in labels.keys() - shared:
        warn(f"Left out {label}: it has no finished run in some environment.")
    # The evaluations of the run that made the fewest, so that no line shows more than was measured.
    every = [run for groups in scaled.values() for label in shared for run in groups[label]]
    shares = min((run[0] for run in every), key=len)
    scores = {
        label: [
            np.array([np.interp(shares, *run) for run in groups[label]]).T
            for groups in scaled.values()
        ]
        for label in shared
    }
    return Across(list(scaled), shares, scores)


def _curve(run: RunData, low: float) -> tuple[np.ndarray, np.ndarray]:
    rows = run.read("eval", ["return_mean"] + ["threshold"] * run.has_reference)
    goal = rows.get("threshold", run.solved_return or 0.0)
    return rows["step"] / rows["step"][-1], (rows["return_mean"] - low) / (goal - low)
