"""Small environments whose right answers are known."""

import os
import time
from typing import ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces


class Constant(gymnasium.Env):
    """One state and a reward of 1. Ends after `length` steps, or never."""

    observation_space = spaces.Box(0, 1, (1,))
    action_space = spaces.Discrete(2)

    def __init__(self, length=None, delay=0):
        self.length, self.delay, self.lifetime = length, delay, 0

    def observe(self):
        return np.ones(1, np.float32)

    def reward(self, action):
        return 1.0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.observe(), {}

    def step(self, action):
        self.steps += 1
        self.lifetime += 1
        if self.delay:
            time.sleep(self.delay)
        return self.observe(), self.reward(action), self.steps == self.length, False, {}


class Chain(Constant):
    """Three states in a row. Action 1 pays 1 in the last; nothing else pays."""

    observation_space = spaces.Discrete(4)

    def __init__(self, pay=1):
        super().__init__(length=3)
        self.pay = pay

    def observe(self):
        return self.steps

    def reward(self, action):
        return self.pay * (self.steps == 3 and action == 1)


class Gamble(Constant):
    """Action 1 pays 1, less 60 one time in twenty. Action 0 pays nothing."""

    def __init__(self):
        super().__init__(length=1)

    def reward(self, action):
        return action * (1 - 60 * (self.np_random.random() < 0.05))


class Faulty(Constant):
    """Goes wrong at step 300 of its life, in the way that `fault` names."""

    def __init__(self, fault="none"):
        super().__init__(length=5)
        self.fault = fault

    def due(self, fault):
        return self.fault == fault and self.lifetime == 300

    def observe(self):
        if self.due("shape"):
            return np.ones(2, np.float32)
        return np.full(1, np.inf if self.due("observation") else 1, np.float32)

    def reward(self, action):
        if self.due("raise"):
            raise ZeroDivisionError("the user's own bug")
        return np.nan if self.due("reward") else 1e39 if self.due("loss") else 1.0


class Unrepeatable(Constant):
    def observe(self):
        return np.frombuffer(os.urandom(4), np.uint32).astype(np.float32) / 2**32


class NotAnEnv:
    def __init__(self):
        raise AssertionError("must not be called")


class TextEnv(Constant):
    observation_space = spaces.Text(5)


def box(low, high, shape, dtype, values):
    """A Box whose first half holds values[cue], and whose second holds values[1 - cue]."""

    def show(cue):
        array = np.full(shape, values[1 - cue], dtype)
        array.flat[: max(1, array.size // 2)] = values[cue]
        return array

    return spaces.Box(low, high, shape, dtype), show


def image(shape, dtype, high, bright):
    """A bright patch, in the top left corner for cue 0 and the bottom right for cue 1."""

    def show(cue):
        array = np.zeros(shape, dtype)
        rows = slice(-4, None) if cue else slice(4)
        array[(..., rows, rows) if shape[0] < 8 else (rows, rows)] = bright
        return array

    return spaces.Box(0, high, shape, dtype), show


NESTED = spaces.Dict(
    noise=spaces.Box(-1, 1, (2,)),
    inner=spaces.Dict(pair=spaces.Tuple([spaces.Discrete(2, start=7), spaces.MultiBinary(2)])),
)
PATCH = image((9, 9), np.uint8, 255, 255)
KINDS = {
    "unbounded": box(-np.inf, np.inf, (3,), np.float32, (-4e5, 4e5)),
    "loose": box(-1e9, 1e9, (2,), np.float32, (0.001, 0.002)),
    "far_off": box(0, 1e12, (2,), np.float64, (1e9, 1e9 + 1)),
    "equal_bounds": box(0, 0, (2,), np.float32, (0, 5)),
    "scalar": box(0, 9, (), np.int64, (2, 3)),
    "half": box(-2, 2, (2, 3), np.float16, (-1, 1)),
    "discrete": (spaces.Discrete(3, start=-1), lambda cue: cue - 1),
    "multi_discrete": (spaces.MultiDiscrete([3, 2], start=[5, 0]), lambda cue: np.array([6, cue])),
    "multi_binary": (spaces.MultiBinary(3), lambda cue: np.array([1, cue, 0], np.int8)),
    "tuple": (spaces.Tuple([spaces.Discrete(4), spaces.Discrete(2)]), lambda cue: (3, cue)),
    "nested": (NESTED, lambda cue: {"noise": [0.5, 0], "inner": {"pair": (7 + cue, [0, 1])}}),
    "channels_first": image((3, 10, 10), np.uint8, 255, 255),
    "channels_last": image((12, 10, 2), np.float32, 255, 200),
    "channels_absent": image((10, 10), np.float64, 1, 1),
    "bool_image": image((10, 10, 4), np.bool_, 1, True),
    "mixed": (
        spaces.Dict(
            camera=PATCH[0], far=spaces.Box(-np.inf, np.inf, (1,)), mode=spaces.Discrete(3)
        ),
        lambda cue: {"camera": PATCH[1](0), "far": np.float32([5e4 + 1e3 * cue]), "mode": 2},
    ),
    "mixed_image": (
        spaces.Tuple([spaces.Discrete(2), PATCH[0]]),
        lambda cue: (1, PATCH[1](cue)),
    ),
    "dim_image": image((10, 10, 1), np.uint8, 255, 1),
}


class Cue(gymnasium.Env):
    """Shows one of two cues. Action `start + cue` pays 1, and the other nothing."""

    metadata: ClassVar = {"render_modes": ["rgb_array"], "render_fps": 10}

    def __init__(self, kind, start=-3, render_mode=None):
        self.observation_space, self.show = KINDS[kind]
        self.action_space = spaces.Discrete(2, start=start)
        self.render_mode, self.buffer = render_mode, None

    def observe(self):
        self.cue = int(self.np_random.integers(2))
        observation = self.show(self.cue)
        if not isinstance(observation, np.ndarray):
            return observation
        # The same array every time, overwritten, as some environments do.
        self.buffer = observation if self.buffer is None else self.buffer
        self.buffer[...] = observation
        return self.buffer

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.observe(), {}

    def step(self, action):
        assert type(action) is int
        assert self.action_space.contains(action)
        reward = float(action - self.action_space.start == self.cue)
        self.steps += 1
        return self.observe(), reward, self.steps == 4, False, {}

    def render(self):
        return image((30, 50, 3), np.uint8, 255, 255)[1](self.cue)
