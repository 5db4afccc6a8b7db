"""Each configuration's results, ranked within its environment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rlrun.analysis.across import Across
from rlrun.analysis.groups import EnvGroup, Group, solved_return
from rlrun.analysis.labels import counted, shown_as
from rlrun.analysis.run_data import RunData
from rlrun.analysis.statistics import (
    MIN_SEEDS_TO_SEPARATE,
    iqm,
    lead_interval,
    pooled_iqm,
    stratified_interval,
)
from rlrun.errors import UserError

FEW = 10  # Episodes.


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
    strata: list[np.ndarray]  # The finished runs' scores, in each environment.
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
    def finished(self) -> int:
        return sum(map(len, self.strata))

    @property
    def seeds(self) -> int:
        return min(map(len, self.strata))


@dataclass
class Ranking:
    """One table, best first."""

    title: str
    goal: str | None
    rows: list[Standing]
    notes: list[str]
    method: str  # Of its scores.

    def __post_init__(self) -> None:
        """Equal scores share a rank, and a configuration with no finished run has none."""
        scored = [row for row in self.rows if row.finished]
        for row in scored:
            row.score = float(pooled_iqm(*row.strata))
            row.low, row.high = stratified_interval(row.strata).tolist()
        scored.sort(key=lambda row: (-row.score, np.nan_to_num(row.steps_to_solve), row.label))
        for row in scored:
            row.rank = 1 + sum(other.score > row.score for other in scored)
        self.rows = scored + [row for row in self.rows if not row.finished]


def rank(environment: EnvGroup, metric: str) -> Ranking:
    groups, threshold = environment.groups, environment.solved_return
    found = [[_outcome(run, metric) for run in group.runs if run.finished] for group in groups]
    outcomes, notes = [outcome for some in found for outcome in some], []
    if capped := sum(outcome.capped for outcome in outcomes):
        notes += [f"In {counted(capped, 'run')}, schedule.eval_max_steps cut final episodes short."]
    if (fewest := min((outcome.episodes for outcome in outcomes), default=FEW)) < FEW:
        notes += [f"A final score here rests on only {counted(int(fewest), 'episode')}."]
    if environment.shared:
        notes += [f"All with {environment.shared}"]
    if environment.unlabelled_keys:
        notes += [f"Also differing, with the keys shown: {', '.join(environment.unlabelled_keys)}."]
    goal = (
        "near the reference controller" if environment.has_reference else f"at {threshold or 0:g}"
    )
    rows = list(map(_summarise, groups, found, strict=True))
    method = f"interquartile mean of {metric} in finished runs' last evaluations."
    return Ranking(environment.title, None if threshold is None else goal, rows, notes, method)


def rank_across(across: Across) -> Ranking:
    rows = []
    for label, strata in across.scores.items():
        finals = [stratum[-1] for stratum in strata]
        solved = int(sum((scores >= 1).sum() for scores in finals))
        rows.append(Standing(label, finals, 0, 0, 1.0, solved=solved))
    method = (
        "interquartile mean of finished runs' last evaluations, from a random policy's score (0) "
        "to the threshold (1). Its interval resamples each environment's seeds."
    )
    return Ranking(across.title, "at 1", rows, [f"Over {', '.join(across.titles)}."], method)


def relabel(rankings: Sequence[Ranking], renames: Sequence[str]) -> None:
    rows = [row for ranking in rankings for row in ranking.rows]
    shown = shown_as([row.label for row in rows], [each.title for each in rankings], renames)
    for row in rows:
        row.label = shown[row.label]
    for ranking in rankings:
        ranking.title = shown[ranking.title]


def verdict(rows: Sequence[Standing]) -> str | None:
    """Whether the seeds separate the top two of ranked rows."""
    if len(rows) < 2 or not rows[1].finished:
        return None
    first, second = rows[:2]
    if min(first.seeds, second.seeds) < MIN_SEEDS_TO_SEPARATE:
        return (
            f"Too few seeds to separate the top two: {first.seeds} and {second.seeds} finished, "
            f"and it takes at least {MIN_SEEDS_TO_SEPARATE} each."
        )
    if first.score == second.score:
        return "The top two tie on final score."
    low, high = lead_interval(first.strata, second.strata)
    lead = f"{first.score - second.score:.4g} (95% interval {low:.4g} to {high:.4g})"
    if low > 0:
        return f"{first.label} beats {second.label} by {lead}."
    return f"Too few seeds to separate the top two, if they differ at all: the lead is {lead}."


def _summarise(group: Group, outcomes: list[Outcome]) -> Standing:
    failed = sum(run.record.status == "failed" for run in group.runs)
    unfinished = len(group.runs) - len(outcomes) - failed
    row = Standing(
        group.label,
        [np.array([outcome.score for outcome in outcomes])],
        failed,
        unfinished,
        solved_return(group.runs),
    )
    if not outcomes:
        return row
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
