"""Each configuration's results, ranked within its environment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rlrun.analysis.groups import EnvGroup, Group, solved_return
from rlrun.analysis.run_data import RunData
from rlrun.analysis.statistics import MIN_SEEDS_TO_SEPARATE, iqm, iqm_interval, lead_interval
from rlrun.errors import UserError


@dataclass
class Outcome:
    """How one finished run ended. Steps and seconds are infinite if it did not end solved."""

    score: float
    overestimation: float
    steps_to_solve: float
    seconds_to_solve: float
    capped: bool
    episodes: float


@dataclass
class Standing:
    """One configuration. A figure that its runs cannot give is NaN."""

    label: str
    outcomes: list[Outcome]
    failed: int
    unfinished: int
    solved_return: float | None
    score: float = math.nan
    low: float = math.nan
    high: float = math.nan
    overestimation: float = math.nan
    solved: int | None = None
    steps_to_solve: float = math.nan
    seconds_to_solve: float = math.nan
    rank: int | None = None

    @property
    def scores(self) -> np.ndarray:
        return np.array([outcome.score for outcome in self.outcomes])


def rank(environment: EnvGroup, metric: str = "return_mean") -> list[Standing]:
    """Best first. Equal scores share a rank, and a configuration with no finished run has none."""
    rows = [_summarise(group, metric) for group in environment.groups]
    scored = [row for row in rows if row.outcomes]
    scored.sort(key=lambda row: (-row.score, np.nan_to_num(row.steps_to_solve), row.label))
    for row in scored:
        row.rank = 1 + sum(other.score > row.score for other in scored)
    return scored + [row for row in rows if not row.outcomes]


def verdict(rows: Sequence[Standing]) -> str | None:
    """Whether the seeds separate the top two of ranked rows."""
    if len(rows) < 2 or not rows[1].outcomes:
        return None
    first, second = rows[0].scores, rows[1].scores
    if min(len(first), len(second)) < MIN_SEEDS_TO_SEPARATE:
        return (
            f"Too few seeds to separate the top two: {len(first)} and {len(second)} finished, "
            f"and it takes at least {MIN_SEEDS_TO_SEPARATE} each."
        )
    if rows[0].score == rows[1].score:
        return "The top two tie on final score."
    low, high = lead_interval(first, second)
    lead = f"{rows[0].score - rows[1].score:.4g} (95% interval {low:.4g} to {high:.4g})"
    if low > 0:
        return f"{rows[0].label} beats {rows[1].label} by {lead}."
    return f"Too few seeds to separate the top two, if they differ at all: the lead is {lead}."


def _summarise(group: Group, metric: str) -> Standing:
    outcomes = [_outcome(run, metric) for run in group.runs if run.finished]
    failed = sum(run.record.status == "failed" for run in group.runs)
    unfinished = len(group.runs) - len(outcomes) - failed
    row = Standing(group.label, outcomes, failed, unfinished, solved_return(group.runs))
    if not outcomes:
        return row
    row.score = float(iqm(row.scores))
    row.low, row.high = iqm_interval(row.scores).tolist()
    if gaps := [o.overestimation for o in outcomes if not math.isnan(o.overestimation)]:
        row.overestimation = float(iqm(np.array(gaps)))
    if row.solved_return is not None:
        row.solved = sum(math.isfinite(o.steps_to_solve) for o in outcomes)
        row.steps_to_solve = float(np.median([o.steps_to_solve for o in outcomes]))
        row.seconds_to_solve = float(np.median([o.seconds_to_solve for o in outcomes]))
    return row


def _outcome(run: RunData, metric: str) -> Outcome:
    wanted = ["return_mean", "q_predicted", "q_realised", "capped", "episodes", "seconds"]
    rows = run.read("eval", [metric, *wanted] + ["threshold"] * run.has_reference)
    returns = rows["return_mean"]
    # A spreadsheet pads a cut line with blanks, which hides that its last number is cut too.
    if np.isnan([returns[-1], rows[metric][-1], rows["seconds"][-1]]).any():
        raise UserError(
            f"{run.folder.table('eval')} lacks {metric} or seconds in its last row. "
            "Restore the file, or leave this run out."
        )
    threshold = rows.get("threshold", math.inf if run.solved_return is None else run.solved_return)
    solved = np.logical_and.accumulate((returns >= threshold)[::-1])[::-1]  # From there on.
    return Outcome(
        score=rows[metric][-1],
        overestimation=rows["q_predicted"][-1] - rows["q_realised"][-1],
        steps_to_solve=rows["step"][solved].min(initial=math.inf),
        seconds_to_solve=rows["seconds"][solved].min(initial=math.inf),
        capped=rows["capped"][-1] > 0,
        episodes=rows["episodes"][-1],
    )
