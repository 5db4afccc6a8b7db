import numpy as np
from numpy import nan
from numpy.testing import assert_array_equal

from rlrun.analysis.curves import Curve, aggregate, envelope, smoothed


def curve(x, y):
    return Curve(np.array(x, float), np.array(y, float))


def test_smoothing_is_a_centred_mean_that_skips_blanks():
    smooth = smoothed(curve([1, 2, 3, 4, 10], [0, 6, 3, nan, 8]), width=10)
    assert_array_equal([smooth.x, smooth.y], [[5], [17 / 4]])


def test_a_smoothed_straight_line_has_no_hooks():
    smooth = smoothed(curve(range(1001), range(1001)), width=50)
    assert (smooth.x[0], smooth.x[-1]) == (25, 975)
    assert_array_equal(smooth.y, smooth.x)


def test_seeds_are_interpolated_but_never_extrapolated():
    line = aggregate(
        [curve([1, 2], [0, 0]), curve([1, 3], [3, 9]), curve([1, 2, 3, 4], [6, 9, 11, 99])]
    )
    assert_array_equal(line.present, [3, 3, 2, 1])
    assert_array_equal(line.y, [3, 5, 10, nan])
    assert_array_equal([line.low, line.high], [[0, 0, nan, nan], [6, 9, nan, nan]])


def test_a_blank_stays_a_gap():
    assert_array_equal(aggregate([curve([1, 2, 3], [5, nan, 7])]).y, [5, nan, 7])


def test_thinning_a_long_curve_keeps_its_spikes():
    y = np.zeros(1000)
    y[[123, 999]] = 7, -4
    thin = envelope(curve(range(1000), y), bins=10)
    assert (len(thin.y), thin.y.min(), thin.y.max()) == (20, -4, 7)
