"""What an agent remembers of its episode: a fixed number of features that follow each frame.

Nothing here is learnt, so replay and the networks work as they do without it. At each step, every
feature becomes a sum of products of pairs. These are drawn from 1, the frame's readings, the last
action's code, the last reward, and the features as they were. Exported models run the same table.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlrun.adapters.encoders import Encoder, VectorEncoder, picture_and_numbers
from rlrun.compiling import bind, kernel

MOST_READINGS, PROJECTED = 24, 12  # More readings, or actions, are projected to this many.
LAGS, OWN_LAGS = 4, 2  # Of readings, and of the agent's actions and rewards.
FADES = (0.2, 0.04, 0.004)  # Traces lose this share each step (Eberhard et al., 2025).
MOST_PAIRS = 64  # Of an action and a reading.
MOST_COUNTED, HIGHEST_COUNT = 4, 28
TERMS = 3
ONE = 0  # Its place among the sources.

Term = tuple[float, int, int]  # A weight, and the places of the two sources that it multiplies.


def _projection(size: int) -> np.ndarray:
    """(size, readings). Random signs keep inputs apart. RandomState's never change."""
    if size <= MOST_READINGS:
        return np.eye(size, dtype=np.float32)
    return np.random.RandomState(size).choice([-1, 1], (size, PROJECTED)).astype(np.float32)


class Table:
    """Each method adds features, and gives the place of the last."""

    def __init__(self, first: int) -> None:
        self.next, self.rows = first, list[list[Term]]()

    def add(self, *terms: Term) -> int:
        self.rows.append([*terms, *[(0.0, ONE, ONE)] * (TERMS - len(terms))])
        self.next += 1
        return self.next - 1

    def lags(self, source: int, count: int) -> int:
        for _ in range(count):
            source = self.add((1, source, ONE))
        return source

    def trace(self, fade: float, source: int, times: int = ONE) -> int:
        return self.add((1 - fade, self.next, ONE), (1, source, times))

    def count(self, flag: int) -> int:
        """The nth of these is set once the flag has been, n times."""
        below = ONE
        for _ in range(HIGHEST_COUNT):
            below = self.add((1, self.next, ONE), (1, flag, below), (-1, flag, self.next))
        return below


class Memory:
    def __init__(self, encoder: Encoder, actions: int) -> None:
        image, numbers = picture_and_numbers(encoder)
        self._pixels = image.frame_size if image else 0
        of_picture = _projection(self._pixels) * (image.frame_scale if image else 1)
        of_numbers = _projection(numbers.frame_size if numbers else 0)
        self.projection = np.zeros(np.add(of_picture.shape, of_numbers.shape), np.float32)
        self.projection[: self._pixels, : of_picture.shape[1]] = of_picture
        self.projection[self._pixels :, of_picture.shape[1] :] = of_numbers
        # The last row stands for no action, at an episode's start.
        self.codes = np.pad(_projection(actions), [(0, 1), (0, 0)])
        flags = [False] * self.projection.shape[1]
        if isinstance(encoder, VectorEncoder) and encoder.frame_size <= MOST_READINGS:
            flags = (encoder.columns()[1][2] > 0).tolist()
        terms = np.array(_features(flags, self.codes.shape[1]).rows).T
        self.weights, self.sources = terms[0].astype(np.float32), terms[1:].astype(np.int64)
        self.size = terms.shape[-1]

    def writer(self, frame: np.ndarray) -> Callable[[int | None, float], None]:
        """Brings the features at the frame's end up to date. No action means a new episode."""
        picture, floats = frame[: self._pixels], frame[self._pixels :].view(np.float32)
        numbers, features = np.split(floats, [len(floats) - self.size])
        seen, new = (np.zeros(size, np.float32) for size in (len(self.projection), self.size))
        sizes = [1, self.projection.shape[1], self.codes.shape[1], 1, self.size]
        values = np.ones(sum(sizes), np.float32)
        _, readings, code, last_reward, old = np.split(values, np.cumsum(sizes[:-1]))
        update = bind(_update, values, self.weights, self.sources.astype(np.uint32), new)

        def remember(action: int | None, reward: float) -> None:
            seen[: len(picture)], seen[len(picture) :] = picture, numbers
            seen.dot(self.projection, readings)
            code[:], last_reward[0] = self.codes[-1 if action is None else action], reward
            old[:] = 0 if action is None else features
            update()
            features[:] = new

        return remember


def _features(flags: list[bool], action_size: int) -> Table:
    readings = range(1, 1 + len(flags))
    actions = range(readings.stop, readings.stop + action_size)
    reward = actions.stop
    table = Table(first=reward + 1)
    started = table.add((1, ONE, ONE))  # As a source, it is 0 on an episode's first step.
    table.trace(FADES[-1], ONE)  # A clock.
    for reading, is_flag in zip(readings, flags, strict=True):
        last = table.add((1, reading, ONE))
        # A quantity's change is small beside the quantity, so it gets a feature of its own.
        change = [(1.0, last, ONE)] if is_flag else [(1, reading, started), (-1, last, ONE)]
        table.lags(table.add(*change), LAGS - 1)
        table.add((1, table.next, ONE), (1, reading, ONE), (-1, reading, started))  # The first.
        for fade in FADES:
            table.trace(fade, reading)
        if is_flag and sum(flags) <= MOST_COUNTED:
            table.count(reading)
    for own in (*actions, reward):
        table.lags(own, OWN_LAGS)
        table.trace(FADES[-1], own)
    are_few = len(readings) * len(actions) <= MOST_PAIRS
    for action in actions:
        for outcome in (reward, *(readings if are_few and all(flags) else ())):
            table.trace(FADES[-1], action, outcome)
    return table


@kernel
def term(values: Any, weight: Any, first: Any, second: Any) -> Any:
    return weight * values[first] * values[second]


@kernel
def _update(values: np.ndarray, weights: np.ndarray, sources: np.ndarray, new: np.ndarray) -> None:
    for i in range(len(new)):
        total = np.float32(0)
        for n in range(TERMS):
            total += term(values, weights[n, i], sources[0, n, i], sources[1, n, i])
        new[i] = total if abs(total) > 1e-20 else 0  # Or faded traces would turn into denormals.
