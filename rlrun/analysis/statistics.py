"""The interquartile mean across seeds, and its bootstrap intervals."""

from collections.abc import Callable

import numpy as np

MIN_SEEDS_FOR_INTERVAL = 3
MIN_SEEDS_TO_SEPARATE = 5
CURVE_RESAMPLES = 1_000
SCORE_RESAMPLES = 10_000
VALUES_IN_A_BATCH = 2_000_000


def iqm(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """The mean after dropping the lowest and highest quarter, rounded down to whole values."""
    ordered = np.sort(np.moveaxis(values, axis, -1))
    count = ordered.shape[-1]
    return ordered[..., count // 4 : count - count // 4].mean(axis=-1)


def iqm_interval(values: np.ndarray, resamples: int = SCORE_RESAMPLES) -> np.ndarray:
    """The low and high ends for the seeds along the last axis, or NaN if they are too few."""
    return stratified_interval([values], resamples)


def pooled_iqm(*strata: np.ndarray, axis: int = -1) -> np.ndarray:
    return iqm(np.concatenate(strata, axis), axis)


def stratified_interval(strata: list[np.ndarray], resamples: int = SCORE_RESAMPLES) -> np.ndarray:
    """For the pooled interquartile mean. Each environment's seeds are resampled by themselves."""
    if min(stratum.shape[-1] for stratum in strata) < MIN_SEEDS_FOR_INTERVAL:
        return np.full((2, *strata[0].shape[:-1]), np.nan)
    ends = _bootstrap(pooled_iqm, strata, resamples)
    return np.where(ends[0] < ends[1], ends, np.nan)  # Seeds that agree are no certainty.


def lead_interval(first: list[np.ndarray], second: list[np.ndarray]) -> np.ndarray:
    """The low and high ends for how far one side's pooled interquartile mean is above another's."""

    def lead(*strata: np.ndarray, axis: int) -> np.ndarray:
        ours, theirs = strata[: len(first)], strata[len(first) :]
        return pooled_iqm(*ours, axis=axis) - pooled_iqm(*theirs, axis=axis)

    return _bootstrap(lead, first + second)


def _bootstrap(
    statistic: Callable[..., np.ndarray],
    samples: list[np.ndarray],
    resamples: int = SCORE_RESAMPLES,
) -> np.ndarray:
    from scipy.stats import bootstrap  # Takes longer to import than one run takes to plot.

    result = bootstrap(
        [np.sort(sample) for sample in samples],  # So that the order of the runs cannot matter.
        statistic,
        n_resamples=resamples,
        batch=max(1, VALUES_IN_A_BATCH // sum(sample.size for sample in samples)),
        vectorized=True,
        axis=-1,
        method="percentile",
        random_state=np.random.default_rng(0),
    )
    return np.array(result.confidence_interval)
