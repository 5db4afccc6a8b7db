"""A metric over training: for one run, smoothed, and across seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from rlrun.analysis.run_data import RunData
from rlrun.analysis.statistics import CURVE_RESAMPLES, iqm, iqm_interval
from rlrun.runs.folder import Table

GRID_POINTS = 200
SMOOTHING_SHARE = 0.05


@dataclass
class Curve:
    x: np.ndarray
    y: np.ndarray
    end: float = 0.0  # Where its run got to, if that is known to be past the last x.


@dataclass
class Aggregate:
    """The interquartile mean and its interval at each x, and how many seeds have data there."""

    x: np.ndarray
    y: np.ndarray
    low: np.ndarray
    high: np.ndarray
    present: np.ndarray
    seeds: int

    @classmethod
    def of_one(cls, curve: Curve) -> Aggregate:
        blank = np.full(len(curve.x), np.nan)
        return cls(curve.x, curve.y, blank, blank, np.ones(len(curve.x), int), 1)


def metric_tables(runs: Sequence[RunData]) -> dict[str, Table]:
    """Every column that the runs have, with the first table that holds it."""
    tables: dict[str, Table] = {}
    for table in get_args(Table):
        for run in runs:
            tables = dict.fromkeys(run.columns(table), table) | tables
    return tables


def read_curves(run: RunData, table: Table, metrics: Sequence[str], x: str) -> list[Curve]:
    if table == "train" and x == "episode":
        values = run.read(table, metrics)
        endings = run.read("episodes", [])["step"]
        along = np.searchsorted(endings, values["step"], side="right").astype(float)
    else:
        values = run.read(table, [x, *metrics])
        along = values[x]
    known = ~np.isnan(along)
    # A clock value cut short in the last line must not send the curve backwards.
    along = np.maximum.accumulate(along[known])
    end = run.record.step if x == "step" and run.finished else 0
    return [Curve(along, values[metric][known], end) for metric in metrics]


def returns(run: RunData, x: str, guided: bool) -> Curve:
    """Of the episodes that a guide took part in, or of the others."""
    curve, *marks = read_curves(run, "episodes", ["episode_return", *["guided"] * run.is_guided], x)
    kept = marks[0].y == guided if marks else slice(None)
    return Curve(curve.x[kept], curve.y[kept], curve.end)


def has_data(curve: Curve) -> bool:
    return not np.isnan(curve.y).all()


def smoothing_width(curves: Sequence[Curve]) -> float:
    return SMOOTHING_SHARE * max((curve.x.max(initial=curve.end) for curve in curves), default=0)


def smoothed(curve: Curve, width: float) -> Curve:
    """The mean of the values in a window, at evenly spaced centres that seeds have in common.

    A window cut short by an end of the run would bend the line there, so those are left out.
    """
    known = ~np.isnan(curve.y)
    x, totals = curve.x[known], np.append(0, curve.y[known].cumsum())
    spacing, end = width / (SMOOTHING_SHARE * GRID_POINTS), x.max(initial=curve.end)
    count = int((end - width) / spacing + 1e-6) + 1 if 0 < width <= end else 0
    centres = width / 2 + spacing * np.arange(count)
    first = np.searchsorted(x, centres - width / 2, side="left")
    last = np.searchsorted(x, centres + width / 2, side="right")
    if not (filled := last > first).any():  # Too short, or too sparse, to smooth.
        return Curve(x, curve.y[known])
    return Curve(centres[filled], (totals[last] - totals[first])[filled] / (last - first)[filled])


def envelope(curve: Curve, bins: int = 2_000) -> Curve:
    """A long curve cut down to the extremes of each stretch, which looks the same when drawn."""
    if len(curve.x) <= 2 * bins:
        return curve
    starts = np.linspace(0, len(curve.x), bins, endpoint=False).astype(int)
    extremes = np.column_stack(
        [np.fmin.reduceat(curve.y, starts), np.fmax.reduceat(curve.y, starts)]
    )
    return Curve(curve.x[starts].repeat(2), extremes.ravel())


def aggregate(curves: Sequence[Curve], with_interval: bool = True) -> Aggregate:
    """Seeds on one grid. Each counts only between its first and last value.

    Where fewer than half of them have data, the rest would misrepresent the group: that is NaN.
    """
    x = _grid([curve.x for curve in curves])
    values = np.empty((len(x), len(curves)))
    for seed, curve in enumerate(curves):
        values[:, seed] = np.interp(x, curve.x, curve.y, left=np.nan, right=np.nan)
    known = ~np.isnan(values)
    present = known.sum(axis=1)
    y, low, high = np.full((3, len(x)), np.nan)
    for count in np.unique(present[2 * present >= len(curves)]):
        points = present == count
        seeds = values[points][known[points]].reshape(-1, count)
        y[points] = iqm(seeds)
        if with_interval:
            low[points], high[points] = iqm_interval(seeds, CURVE_RESAMPLES)
    return Aggregate(x, y, low, high, present, len(curves))


def _grid(positions: Sequence[np.ndarray]) -> np.ndarray:
    """The positions themselves if they are few, or else even steps across them."""
    x = np.unique(np.concatenate([np.empty(0), *positions]))
    return x if len(x) <= GRID_POINTS else np.linspace(x[0], x[-1], GRID_POINTS)
