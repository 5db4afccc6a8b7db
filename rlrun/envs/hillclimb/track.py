"""A random track: the shape of the ground and what lies on it. Lengths are in metres."""

import math

import numpy as np

FINISH = 700
FUEL_CANS = (110, 230, 350, 470, 555, 630)
COINS = tuple(row + 2 * n for row in range(24, FINISH - 20, 38) for n in range(4))
COIN_HEIGHT = 1.3

# The ground is a straight line between whole metres, and runs past both ends of the race.
FIRST_X, LAST_X = -60, FINISH + 80
BANK_X, FIRST_HILL_X = -10, 6

# Each pair holds a value at the start and one at the finish.
STEEPNESS = (0.2, 0.72)
BUMP_HEIGHT = (0.0, 0.44)
SLOPE_LENGTHS = (8.0, 20.0)
BUMP_LENGTH = 3

_XS = np.arange(FIRST_X, LAST_X + 1.0)
_BANK = 0.15 * np.minimum(_XS - BANK_X, 0) ** 2  # too steep to reverse over
_SLOPE_COUNT = math.ceil(LAST_X / SLOPE_LENGTHS[0])
_UP_DOWN = np.resize([1.0, -1.0], _SLOPE_COUNT)
_BUMP_XS = np.arange(FIRST_HILL_X, LAST_X + BUMP_LENGTH, BUMP_LENGTH)


class Track:
    def __init__(self, rng: np.random.Generator) -> None:
        self._heights: list[float] = (_BANK + _hills(rng) + _bumps(rng)).tolist()

    def height(self, x: float) -> float:
        return self.heights(x, (0,))[0]

    def heights(self, x: float, offsets: tuple[int, ...], above: float = 0) -> list[float]:
        """The ground's height at whole numbers of metres from `x`."""
        heights = self._heights
        index = int(x - FIRST_X)
        far = x - FIRST_X - index
        near = 1 - far
        return [near * heights[index + n] + far * heights[index + n + 1] - above for n in offsets]

    def edge(self, x: int) -> tuple[tuple[float, float], tuple[float, float]]:
        """The ends of the straight piece of ground that starts at `x`."""
        return (x, self._heights[x - FIRST_X]), (x + 1, self._heights[x + 1 - FIRST_X])

    def clearance(self, x: float, y: float) -> float:
        """How far a point is from the line of the ground below it; negative underground."""
        index = int(x - FIRST_X)
        left = self._heights[index]
        slope = self._heights[index + 1] - left
        return (y - left - slope * (x - FIRST_X - index)) / math.hypot(1, slope)


def _hills(rng: np.random.Generator) -> np.ndarray:
    lengths = rng.uniform(*SLOPE_LENGTHS, _SLOPE_COUNT)
    ends = FIRST_HILL_X + lengths.cumsum()
    steepness = np.interp(ends, (0, FINISH), STEEPNESS) * rng.uniform(0.4, 1, _SLOPE_COUNT)
    heights = (_UP_DOWN * steepness * lengths).cumsum()
    return _curve_through(np.append(FIRST_HILL_X, ends), np.append(0, heights))


def _bumps(rng: np.random.Generator) -> np.ndarray:
    limits = np.interp(_BUMP_XS, (FIRST_HILL_X, FINISH), BUMP_HEIGHT)
    return _curve_through(_BUMP_XS, limits * rng.uniform(-1, 1, len(limits)))


def _curve_through(xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """The height at every metre of a smooth curve that is level at each given point."""
    knots = np.arange(len(xs))
    position = np.interp(_XS, xs, knots)
    passed = np.floor(position)
    share = position - passed
    return np.interp(passed + share * share * (3 - 2 * share), knots, ys)
