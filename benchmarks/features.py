"""Each feature on a small and a large input, through the command line and through Python.

The environments cost next to nothing, so the times are rlrun's own.
"""

import sys
import tempfile
import timeit
from time import perf_counter

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

import rlrun
from benchmarks.timing import RLRUN, measure, print_header, print_row

MODULE, STEPS, LENGTH = "benchmarks.features", 4000, 50
COMMON = f"schedule.total_steps={STEPS} schedule.train_every=4 schedule.gradient_steps=1"


class Noise(gymnasium.Env):
    """It shows numbers or, given a `side`, a board. Actions have `parts` parts."""

    def __init__(self, numbers=8, side=0, actions=4, parts=0):
        board = spaces.Box(0, 3, (side, side), np.int8)
        self.observation_space = board if side else spaces.Box(-1, 1, (numbers,))
        one = spaces.Discrete(actions)
        self.action_space = spaces.Tuple([one] * parts) if parts else one
        self.observation_space.seed(0)
        self._shown = [self.observation_space.sample() for _ in range(LENGTH + 1)]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._steps = 0
        return self._shown[0], {}

    def step(self, action):
        self._steps += 1
        reward = float(self.np_random.random() < 0.1)
        return self._shown[self._steps], reward, self._steps == LENGTH, False, {}


class Stones(AECEnv):
    """The players fill a board in turn, until one has won by chance."""

    possible_agents = ("first", "second")

    def __init__(self, side):
        self._side = side

    def observation_space(self, agent):
        board = spaces.Box(-1, 1, (self._side, self._side), np.int8)
        return spaces.Dict(observation=board, action_mask=spaces.MultiBinary(self._side**2))

    def action_space(self, agent):
        return spaces.Discrete(self._side**2)

    def observe(self, agent):
        board = self._board if agent == "first" else -self._board
        return {"observation": board.copy(), "action_mask": (board == 0).ravel().view(np.int8)}

    def reset(self, seed=None, options=None):
        self._board = np.zeros((self._side, self._side), np.int8)
        self.agents, self.agent_selection = list(self.possible_agents), "first"
        self.rewards = dict.fromkeys(self.agents, 0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {} for agent in self.agents}

    def step(self, action):
        mover = self.agent_selection
        self._board.flat[action] = 1 if mover == "first" else -1
        self.agent_selection = "second" if mover == "first" else "first"
        if np.count_nonzero(self._board) == min(LENGTH, self._board.size):
            self.rewards = {mover: (-1) ** action, self.agent_selection: -((-1) ** action)}
            self.terminations = dict.fromkeys(self.agents, True)


def first_action(observation):
    return 0


# The environment, the overrides, and the setting that makes the input small and then large.
FEATURES = {
    "none": (Noise, "", "+env.kwargs.numbers", (8, 1000)),
    "c51": (Noise, "agent=c51", "+env.kwargs.actions", (4, 200)),
    "qrdqn": (Noise, "agent=qrdqn", "+env.kwargs.actions", (4, 200)),
    "memory": (Noise, "agent.memory=true", "+env.kwargs.numbers", (8, 1000)),
    "guide": (Noise, f"agent.guide={MODULE}:first_action", "+env.kwargs.numbers", (8, 1000)),
    "tuples": (Noise, "+env.kwargs.actions=10", "+env.kwargs.parts", (1, 3)),
    "processes": (Noise, "env.processes=true", "env.num_envs", (2, 64)),
    "board": (Noise, "", "+env.kwargs.side", (6, 30)),
    "self-play": (Stones, "", "+env.kwargs.side", (4, 19)),
}


def from_python(words):
    with tempfile.TemporaryDirectory() as folder:
        began = perf_counter()
        run = rlrun.train(*words, folder=folder)
        return perf_counter() - began, run.record, run.policy()


def from_the_shell(words):
    with tempfile.TemporaryDirectory() as folder:
        return measure([*RLRUN, *words, f"hydra.run.dir={folder}"]).seconds


def act_seconds(policy, env):
    start = env.reset()
    seen = start[0] if start else env.observe(env.agent_selection)
    return min(timeit.repeat(lambda: policy.act(seen, reward=0.0), number=100, repeat=5)) / 100


def main(names):
    columns = "feature", "input", "command, s", "rlrun.train, s", "us a step", "policy.act, us"
    print_header(f"{STEPS:,} steps, with an update in four", *columns)
    for name in names:
        kind, overrides, key, sizes = FEATURES[name]
        for size in sizes:
            words = f"env.id={MODULE}:{kind.__name__} {COMMON} {overrides} {key}={size}".split()
            from_python([*words, "schedule.total_steps=64"])  # Compiles.
            seconds, record, policy = from_python(words)
            act = act_seconds(policy, kind(**record.config["env"]["kwargs"]))
            figures = f"{from_the_shell(words):.1f}", f"{seconds:.1f}"
            figures += f"{1e6 * record.train_seconds / STEPS:,.0f}", f"{1e6 * act:,.0f}"
            print_row(name, f"{key.rpartition('.')[2]}={size}", *figures)


if __name__ == "__main__":
    main(sys.argv[1:] or FEATURES)
