"""An environment's habits, from a few seeded steps in spare copies of it."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from statistics import median
from time import perf_counter, process_time
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from rlrun.adapters import attributes, masks
from rlrun.adapters.actions import Actions
from rlrun.adapters.attributes import GENERATORS, Attributes, Path
from rlrun.randomness import global_state, seed_globals

TRIAL_STEPS = 20
PATIENCE_SECONDS = 0.3  # Slow environments get fewer steps, and fewer copies.
MOST_COPIES, MORE_RESETS = 12, 8
SMALLEST_LABEL = 1024  # Ports, process ids and addresses are larger integers than this.


class Habits(NamedTuple):
    step_seconds: float = 0.0
    waits: bool = False  # A step leaves the processor idle, most of the time.
    unrepeatable: frozenset[Path] = frozenset()  # Attributes such as clocks and ids.


class Trial(NamedTuple):
    first: Attributes  # After the first reset.
    last: Attributes
    shown: list[bytes]  # Each step's observation and reward, rounded.
    mask_source: masks.Source | None
    uses_globals: bool
    habits: Habits

    def constants(self) -> Attributes:
        return {path: value for path, value in self.first.items() if self.last.get(path) == value}


def random_steps(
    env: gymnasium.Env, actions: Actions, source: masks.Source | None, start: tuple[Any, Any]
) -> Iterator[tuple[Any, Any]]:
    """Observations and rewards from legal play, without end. `start` is what a reset just gave."""
    choices, legal = gymnasium.spaces.Discrete(actions.count, seed=0), np.ones(actions.count, bool)
    read_mask, (observation, info) = source and masks.reader(env, source), start
    while True:
        if read_mask:
            actions.write_mask(read_mask(observation, info), legal)
        action = int(choices.sample(legal.astype(np.int8) if legal.any() else None))
        observation, reward, terminated, truncated, info = env.step(actions.decode(action))
        yield observation, reward
        if terminated or truncated:
            observation, info = env.reset()
        elif not source and masks.KEY in info:
            return  # The next action may be illegal. Training says what is wrong.


def seeded_reset(env: gymnasium.Env, seed: int) -> tuple[Any, Any]:
    """Even of generators that `reset` leaves alone. The user may share those, so they are new."""
    for _, holder, key, _ in list(attributes.places(env)):
        if type(holder[key]) in GENERATORS and not isinstance(holder, tuple):
            holder[key] = GENERATORS[type(holder[key])](seed)
    seed_globals(seed)
    return env.reset(seed=seed)


def play_trial(env: gymnasium.Env, actions: Actions, heeds_masks: bool, steps: int | None) -> Trial:
    """With no number of steps, it plays as many as are quick."""
    seed_globals(0)
    untouched, start = attributes.pack(global_state()), seeded_reset(env, 0)
    source = masks.find_source(env, *start) if heeds_masks else None
    first, play = attributes.read(env), random_steps(env, actions, source, start)
    shown, seconds, began = list[bytes](), list[float](), process_time()
    while len(shown) < (steps or TRIAL_STEPS) and (steps or sum(seconds[1:]) < PATIENCE_SECONDS):
        before = perf_counter()
        if not (outcome := next(play, None)):
            break
        seconds.append(perf_counter() - before)
        shown.append(_rounded(env.observation_space, *outcome))
        began = began if shown[1:] else process_time()  # The first step may load or compile.
    pace = median(seconds[1:] or seconds)
    habits = Habits(pace, waits=process_time() - began < len(seconds[1:]) * pace / 4)
    uses_globals = attributes.pack(global_state()) != untouched
    return Trial(first, attributes.read(env), shown, source, uses_globals, habits)


def _rounded(space: gymnasium.Space, observation: Any, reward: Any) -> bytes:
    with suppress(Exception):  # Training says what is wrong with it.
        numbers = np.append(gymnasium.spaces.flatten(space, observation), reward)  # type: ignore[arg-type]
        return (np.round(numbers.astype(np.float32), 4) + 0).tobytes()
    return b""


def drawn_once(
    make: Callable[[], gymnasium.Env], trial: Trial, play: Callable[[gymnasium.Env], Trial]
) -> tuple[Attributes, Trial]:
    """What each copy draws for itself and then keeps, as the trial's copy had it.

    Also gives the same trial in another copy. Only one copy is open at a time.
    """
    copies, began = [trial.first], perf_counter()
    while len(copies) < 2 or (
        len(copies) < MOST_COPIES and perf_counter() - began < PATIENCE_SECONDS
    ):
        with make() as env:
            seeded_reset(env, len(copies))
            copies.append(attributes.read(env))
    data = [path for path in trial.constants() if _is_data([each.get(path) for each in copies])]
    differing = [
        path for path in data if any(each.get(path) != trial.first[path] for each in copies)
    ]
    with make() as env:
        again = play(env)
        differing = [path for path in differing if again.last.get(path) == again.first.get(path)]
        for seed in range(1, 1 + MORE_RESETS):
            if not differing:
                break
            seeded_reset(env, seed)
            later = attributes.read(env)
            # One cell of a new maze may be the same by chance, so its neighbours speak for it.
            redrawn = {_kind(path) for path, was in again.first.items() if later.get(path) != was}
            differing = [path for path in differing if _kind(path) not in redrawn]
    # With the rest of the same attribute, which may have been equal in these copies by chance.
    names = {path[:3] for path in differing}
    return {path: trial.first[path] for path in data if path[:3] in names}, again


def _kind(path: attributes.Path) -> attributes.Path:
    """The same for each item of a list."""
    return *path[:2], *(key for key in path[2:] if isinstance(key, str))


def _is_data(values: list[Any]) -> bool:
    """Of one attribute in each copy. An id, a port or a clock must stay a copy's own."""
    if isinstance(values[0], str):
        return not re.search(r"[\d/\\]", values[0])
    if not all(type(value) in (int, float) for value in values):
        return attributes.tag_of(values[0]) != "generator"
    pairs = list(pairwise(values))
    if isinstance(values[0], int):
        return abs(values[0]) < SMALLEST_LABEL and not all(b == a + 1 for a, b in pairs)
    return not all(a < b and math.isclose(a, b, rel_tol=0.1) for a, b in pairs)
