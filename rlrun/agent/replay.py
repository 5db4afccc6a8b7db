"""Replay memory: each frame is stored once, and n-step transitions point at frames.

Three rings of one length hold it. `frames` and `steps` have a slot for each observation; a step
links to the one before it in its episode. Following those links gives both the stack of frames
and the rewards of an n-step return, so several environments can share the rings.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from rlrun.compiling import bind, kernel
from rlrun.config import AgentConfig

# How an observation came about. An episode's first is its own `previous`.
STEP = np.dtype([("previous", "i8"), ("action", "i4"), ("reward", "f4")])
# The target is reward + discount * Q(end). The discount is 0 at termination, else gamma ** steps.
TRANSITION = np.dtype(
    [("start", "i8"), ("end", "i8"), ("action", "i8"), ("reward", "f4"), ("discount", "f4")]
)
# Indices into `Replay.counts`, which only ever grow. The live transitions are DROPPED..ADDED.
FRAMES, DROPPED, ADDED = range(3)


class Ring(NamedTuple):
    array: np.ndarray
    written: int  # Item i is at i % len(array), until it is overwritten.


def replay_bytes(capacity: int, frame_shape: tuple[int, ...], frame_dtype: type) -> int:
    frame = math.prod(frame_shape) * np.dtype(frame_dtype).itemsize
    return capacity * (frame + STEP.itemsize + TRANSITION.itemsize)


class Replay:
    def __init__(
        self, config: AgentConfig, frame_size: int, frame_dtype: type, stack: int, num_envs: int
    ) -> None:
        capacity, n_step = config.replay_capacity, config.n_step
        # The oldest transition looks back this much further, for its start and that one's stack.
        self.slots = capacity + 2 * num_envs * (n_step + stack)
        self.frames: np.ndarray = np.zeros((self.slots, frame_size), frame_dtype)
        self.steps = np.zeros(self.slots, STEP)
        self.transitions = np.zeros(self.slots, TRANSITION)
        self.counts = np.zeros(3, np.int64)
        self.latest = [0] * num_envs
        rings = self.frames, self.steps, self.transitions
        self._add = bind(_add, *rings, self.counts, capacity, n_step, config.gamma)
        self._gather = bind(_gather, *rings)

    def __len__(self) -> int:
        return self.counts.item(ADDED) - self.counts.item(DROPPED)

    def begin(self, env: int, frame: np.ndarray) -> None:
        """Start an episode."""
        self.latest[env] = self.counts.item(FRAMES) % self.slots
        self.add(env, 0, 0.0, frame, False, False)

    def add(
        self,
        env: int,
        action: int,
        reward: float,
        frame: np.ndarray,
        terminated: bool,
        truncated: bool,
    ) -> None:
        """Record an action, and the reward and frame that followed it."""
        self.latest[env] = self._add(self.latest[env], action, reward, frame, terminated, truncated)

    def gather(self, indices: np.ndarray, transitions: np.ndarray, inputs: np.ndarray) -> None:
        """Copy out these transitions. inputs[0] gets their first states, inputs[1] their last."""
        self._gather(indices, transitions, inputs)

    def rings(self) -> dict[str, Ring]:
        """The bulk of the memory, apart from `state` so that a save can write only what is new."""
        frames, _, added = self.counts.tolist()
        return {
            "frames": Ring(self.frames, frames),
            "steps": Ring(self.steps, frames),
            "transitions": Ring(self.transitions, added),
        }

    def state(self) -> dict[str, Any]:
        return {"counts": self.counts, "latest": self.latest}

    def restore(self, state: dict[str, Any]) -> None:
        self.counts[:], self.latest = state["counts"], state["latest"]

    def in_bounds(self, actions: int) -> bool:
        """Whether a memory read from a file is safe for the kernels, which check no indices."""
        columns = [self.steps["previous"], self.transitions["start"], self.transitions["end"]]
        limits = [(slots, self.slots) for slots in (*columns, np.array(self.latest))]
        limits += [(self.steps["action"], actions), (self.transitions["action"], actions)]
        counted = 0 <= self.counts[ADDED] - self.counts[DROPPED] <= self.slots
        return counted and all(x.min() >= 0 and x.max() < limit for x, limit in limits)


@kernel
def _add(
    frames: np.ndarray,
    steps: np.ndarray,
    transitions: np.ndarray,
    counts: np.ndarray,
    capacity: int,
    n_step: int,
    gamma: float,
    previous: int,
    action: int,
    reward: float,
    frame: np.ndarray,
    terminated: bool,
    truncated: bool,
) -> int:
    slots = len(frames)
    end = counts[FRAMES] % slots
    counts[FRAMES] += 1
    for i in range(len(frame)):
        frames[end, i] = frame[i]
    steps[end]["previous"], steps[end]["action"], steps[end]["reward"] = previous, action, reward

    while counts[DROPPED] < counts[ADDED]:
        if (end - transitions[counts[DROPPED] % slots]["end"]) % slots < capacity:
            break
        counts[DROPPED] += 1

    # Walk back through the episode. The state n steps ago now has its whole return; when the
    # episode is over, so do the states after it.
    slot, total, discount = end, 0.0, 1.0
    for length in range(1, n_step + 1):
        step = steps[slot]
        if step["previous"] == slot:
            break
        slot = step["previous"]
        total = step["reward"] + gamma * total
        discount *= gamma
        if length == n_step or terminated or truncated:
            new = transitions[counts[ADDED] % slots]
            counts[ADDED] += 1
            new["start"], new["end"], new["action"] = slot, end, step["action"]
            new["reward"], new["discount"] = total, 0.0 if terminated else discount
    return end


@kernel
def _gather(
    frames: np.ndarray,
    steps: np.ndarray,
    transitions: np.ndarray,
    indices: np.ndarray,
    chosen: np.ndarray,
    inputs: np.ndarray,
) -> None:
    size = frames.shape[1]
    for row in range(len(indices)):
        chosen[row] = transitions[indices[row]]
    for row in range(len(indices)):
        for side in range(2):
            slot = chosen[row]["end"] if side else chosen[row]["start"]
            at = inputs.shape[2] - size
            while True:
                for i in range(size):
                    inputs[side, row, np.uint64(at + i)] = frames[slot, i]
                if at == 0:
                    break
                at, slot = at - size, steps[slot]["previous"]
