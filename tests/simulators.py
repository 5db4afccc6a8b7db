"""Environments that are slow, that differ between copies, or that change a registered task."""

import enum
import os
import signal
import time
from pathlib import Path
from typing import NamedTuple

import gymnasium
import numpy as np
import pandas as pd
from gymnasium import spaces, wrappers

from tests.cases import Sign


class Slow(Sign):
    """Counts its steps in a file named after its process. At step 130 it may go wrong."""

    def __init__(self, seconds=0.0, fault=None, shares_generator=False, length=10):
        self.seconds, self.fault, self.length = seconds, fault, length
        self.shares_generator, self.lifetime = shares_generator, 0

    def draw(self):
        return (np.random if self.shares_generator else self.np_random).uniform(-1, 1)

    def pay(self, action):
        time.sleep(self.seconds)
        with Path(f"steps-{os.getpid()}").open("a") as file:
            file.write(".")
        self.lifetime += 1
        if self.fault and self.lifetime == 130 and not Path("mended").exists():
            Path("faulted").touch()
            if self.fault == "die":
                os.kill(os.getpid(), signal.SIGKILL)
            time.sleep(600 if self.fault == "hang" else 1 / 0)
        return super().pay(action)


def steps_played():
    """By each process, since this was last asked."""
    played = {int(file.name[6:]): file.stat().st_size for file in Path().glob("steps-*")}
    for file in Path().glob("steps-*"):
        file.unlink()
    return played


def limited():
    return wrappers.TimeLimit(Slow(length=None), 40)


def with_statistics():
    return wrappers.RecordEpisodeStatistics(Slow())


class Side(enum.Enum):
    LEFT, RIGHT = range(2)


class Answer(NamedTuple):
    side: int


FORMS = {  # How eight answers are held, and how one is read.
    "array": (np.array, lambda held, i: held[i]),
    "dict": (lambda drawn: dict(enumerate(drawn)), lambda held, i: held[i]),
    "tuples": (lambda drawn: list(map(Answer, drawn)), lambda held, i: held[i].side),
    "enums": (lambda drawn: list(map(Side, drawn)), lambda held, i: held[i].value),
    "table": (lambda drawn: pd.DataFrame({"a": drawn, "b": "x"}), lambda held, i: held.a[i]),
}


class Quiz(Sign):
    """Each copy draws its answers, unseeded, as it is built. Its port must stay its own."""

    observation_space = spaces.Discrete(8)

    def __init__(self, form="array"):
        self.form, self.port = form, 40_000 + os.urandom(1)[0]
        self.answers = FORMS[form][0]([byte % 2 for byte in os.urandom(64)])

    def show(self):
        self.x = int(self.np_random.integers(8))
        return self.x

    def pay(self, action):
        return float(action == FORMS[self.form][1](self.answers, self.x))


class Recorded(Sign):
    """The same ten numbers in every episode. In another `year`, the other sign pays."""

    def __init__(self, year=0):
        self.year = year

    def draw(self):
        return np.cos(7 * self.steps)

    def pay(self, action):
        return super().pay((action + self.year) % 2)


class Centre(gymnasium.ObservationWrapper):
    """Takes away a running mean."""

    def __init__(self, env):
        super().__init__(env)
        self.mean = np.zeros(1)

    def observation(self, observation):
        self.mean += 0.02 * (observation - self.mean)
        return np.float32(observation - self.mean)


class CentreInStep(gymnasium.Wrapper):
    mean = 0.0

    def step(self, action):
        observation, *rest = self.env.step(action)
        self.mean += 0.002 * (observation.item() - self.mean)
        return observation - np.float32(self.mean), *rest


class FarOff(Sign):
    def show(self):
        return super().show() + 3


class Tip(gymnasium.Wrapper):
    def step(self, action):
        observation, reward, terminated, *rest = self.env.step(action)
        return observation, reward + 1000 * terminated, terminated, *rest


class Impatient(gymnasium.Wrapper):
    def step(self, action):
        *before, _, info = self.env.step(action)
        return *before, True, info


def heavier(env):
    env.unwrapped.gravity = 1
    return env


class Hands(Sign):
    def __init__(self, named=False):
        parts = {"foot": spaces.Discrete(2, start=5), "hand": spaces.MultiDiscrete([2, 3])}
        self.action_space = spaces.Dict(parts) if named else spaces.Tuple(parts.values())

    def pay(self, action):
        assert self.action_space.contains(action)
        foot, hand = action.values() if isinstance(action, dict) else action
        return super().pay(foot - 5) * (hand.tolist() == [1, 2])


class Cue(gymnasium.Env):
    """A sign shows at the first step only, and must be given at the fourth."""

    action_space = spaces.Discrete(2)

    def __init__(self, kind="flags"):
        picture = spaces.Box(0, 255, (9, 9), np.uint8)
        self.observation_space, self.show = {
            "flags": (spaces.Discrete(3), int),
            "numbers": (spaces.Box(-9, 9, (30,)), lambda cue: np.full(30, cue, np.float32)),
            "picture": (picture, lambda cue: np.eye(9, k=cue, dtype=np.uint8) * 200),
            "mixed": (
                spaces.Dict(picture=picture, sign=spaces.Discrete(3)),
                lambda cue: {"picture": np.eye(9, dtype=np.uint8) * 200, "sign": cue},
            ),
        }[kind]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.cue = 0, int(self.np_random.integers(2))
        return self.show(1 + self.cue), {"action_mask": [1, 1]}

    def step(self, action):
        self.steps += 1
        over = self.steps == 4
        return (
            self.show(0),
            float(over and action == self.cue),
            over,
            False,
            {"action_mask": [1, 1]},
        )


class OldStyle:
    observation_space = action_space = spaces.Discrete(2)

    def reset(self):
        return 0

    def step(self, action):
        return 0, 0.0, True, {}
