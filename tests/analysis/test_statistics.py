import numpy as np
import pytest

from rlrun.analysis.statistics import iqm, iqm_interval


@pytest.mark.parametrize(
    ("values", "expected"),
    [([7], 7), ([0, 3, 9], 4), ([100, 1, 3, -50], 2), ([900, 0, 1, 2, 3, 10, 11, -900], 4)],
)
def test_iqm_drops_the_outer_quarters(values, expected):
    assert iqm(np.array(values)) == expected


def test_two_seeds_have_no_interval():
    assert np.isnan(iqm_interval(np.array([1.0, 2.0]))).all()


def test_the_interval_of_three_seeds_is_their_range():
    # Drawing one value three times has probability 1/27, which is more than each 2.5% tail.
    assert iqm_interval(np.array([1.0, 2.0, 6.0])).tolist() == [1, 6]


def test_the_interval_has_the_width_that_theory_gives_and_ignores_order():
    values = np.random.default_rng(0).normal(size=400)
    low, high = iqm_interval(values)
    # For normal values, the variance of the interquartile mean is 1.195 / n.
    assert high - low == pytest.approx(2 * 1.96 * (1.195 / 400) ** 0.5, rel=0.12)
    assert iqm_interval(values[::-1]).tolist() == [low, high]
