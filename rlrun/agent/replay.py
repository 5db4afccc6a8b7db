"""Replay memory: each frame is stored once, and n-step transitions point at frames.

Rings of one length hold it. `frames`, `masks` and `steps` have a slot for each observation; a step
links to the one before it in its episode. Following those links gives both the stack of frames
and the rewards of an n-step return, so several environments can share the rings.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rlrun.agent.stays import repeated
from rlrun.compiling import bind, kernel
from rlrun.config import AgentConfig

# How an observation came about. An episode's first is its own `previous`. The step's discount is
# gamma times its sign, which is -1 where the turn passed to the other player.
STEP = np.dtype(
    [("previous", "i8"), ("action", "i4"), ("reward", "f4"), ("weight", "f4"), ("sign", "f4")]
)
# The target is reward + discount * Q(end). The discount is 0 at termination, else its steps'.
TRANSITION = np.dtype(
    [("start", "i8"), ("end", "i8"), ("action", "i4")]
    + [(name, "f4") for name in ("reward", "discount", "weight")]
)
# Indices into `Replay.counts`, which only ever grow. The live transitions are DROPPED..ADDED.
FRAMES, DROPPED, ADDED = range(3)
SPREAD_ROWS, SPREAD_NUMBERS = 20_000, 10_000_000  # The most that input scaling looks at.


class Rings(NamedTuple):
    """Item i is at i % len(ring), until it is overwritten."""

    frames: np.ndarray
    masks: np.ndarray
    steps: np.ndarray
    transitions: np.ndarray


class Writer(NamedTuple):
    counts: np.ndarray
    # For each environment: the slot of its latest frame, and how many of its latest steps have
    # no transition yet.
    latest: np.ndarray
    pending: np.ndarray
    capacity: int
    n_step: int
    gamma: float
    repeat_discount: float  # See stays.py.


def replay_bytes(frame_bytes: int) -> int:
    """For each observation kept."""
    return frame_bytes + STEP.itemsize + TRANSITION.itemsize


class Replay:
    """`inputs` and `masks` have a row for each environment, which shows its present state."""

    def __init__(
        self, config: AgentConfig, inputs: np.ndarray, masks: np.ndarray, stack: int
    ) -> None:
        self.inputs, self.masks = inputs, masks
        capacity, n_step, num_envs = config.replay_capacity, config.n_step, len(inputs)
        # The oldest transition looks back this much further, for its start and that one's stack.
        self.slots = capacity + 2 * num_envs * (n_step + stack)
        self._rings = Rings(
            np.zeros((self.slots, inputs.shape[1] // stack), inputs.dtype),
            np.zeros((self.slots, masks.shape[1]), bool),
            np.zeros(self.slots, STEP),
            np.zeros(self.slots, TRANSITION),
        )
        self.counts = np.zeros(3, np.int64)
        latest, pending = np.zeros((2, num_envs), np.int64)
        discounts = float(config.gamma), float(config.gamma * config.stay_persistence)
        self._writer = Writer(self.counts, latest, pending, capacity, n_step, *discounts)
        # These two take the rest of the arguments of the kernels that they are named after.
        self.begin = bind(begin, self._rings, self._writer, inputs, masks)
        self.add = bind(add, self._rings, self._writer, inputs, masks)

    def __len__(self) -> int:
        return self.counts.item(ADDED) - self.counts.item(DROPPED)

    @property
    def frames_seen(self) -> int:
        return self.counts.item(FRAMES)

    def live(self) -> np.ndarray:
        """The indices of the transitions that may be drawn, oldest first."""
        return np.arange(self.counts[DROPPED], self.counts[ADDED]) % self.slots

    def gatherer(
        self, indices: np.ndarray, transitions: np.ndarray, inputs: np.ndarray, masks: np.ndarray
    ) -> Callable[[], None]:
        """A function that copies out the transitions at `indices`, and their two states."""
        return bind(gather, self._rings, indices, transitions, inputs, masks)

    def rewards(self) -> np.ndarray:
        return self._rings.steps["reward"][: self.frames_seen]

    def latest(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Frames and their steps, oldest first. `previous` counts from there, around the ring."""
        first = max(0, self.frames_seen - min(count, self._writer.capacity))
        slots = np.arange(first, self.frames_seen) % self.slots
        steps = self._rings.steps[slots]
        steps["previous"] = (steps["previous"] - first) % self.slots
        return self._rings.frames[slots], steps

    def spread_of_inputs(self) -> np.ndarray:
        """The states of transitions from all over the memory."""
        most = max(1, min(SPREAD_ROWS, SPREAD_NUMBERS // self.inputs.shape[1]))
        # At random, since an even stride could fall in step with the episodes.
        indices = np.random.default_rng(0).permutation(self.live())[:most]
        inputs, masks = (
            np.zeros((2, len(indices), rows.shape[1]), rows.dtype)
            for rows in (self.inputs, self.masks)
        )
        self.gatherer(indices, np.zeros(len(indices), TRANSITION), inputs, masks)()
        return inputs[0]

    def rings(self) -> dict[str, tuple[np.ndarray, int]]:
        """Each ring and how many items it has had, so that a save can write only what is new."""
        return {
            name: (ring, self.counts.item(ADDED if name == "transitions" else FRAMES))
            for name, ring in self._rings._asdict().items()
            if ring.size
        }

    def state(self) -> dict[str, Any]:
        return {name: getattr(self._writer, name) for name in ("counts", "latest", "pending")}

    def restore(self, state: dict[str, Any]) -> None:
        for name, array in self.state().items():
            array[:] = state[name]
        self._writer.pending.clip(0, self._writer.n_step - 1, out=self._writer.pending)

    def in_bounds(self, actions: int) -> bool:
        """Whether a memory read from a file is safe for the kernels, which check no indices."""
        steps, transitions, writer = self._rings.steps, self._rings.transitions, self._writer
        columns = steps["previous"], transitions["start"], transitions["end"], writer.latest
        limits = [(slots, self.slots) for slots in columns]
        limits += [(steps["action"], actions), (transitions["action"], actions)]
        counted = 0 <= self.counts[ADDED] - self.counts[DROPPED] <= self.slots
        return counted and all(x.min() >= 0 and x.max() < limit for x, limit in limits)


@kernel
def begin(rings: Rings, writer: Writer, inputs: np.ndarray, masks: np.ndarray, env: int) -> None:
    """Start an episode, at the environment's present state."""
    writer.latest[env], writer.pending[env] = writer.counts[FRAMES] % len(rings.frames), 0
    _store(rings, writer, inputs, masks, env, 0, 0.0, 1.0, False)


@kernel
def add(
    rings: Rings,
    writer: Writer,
    inputs: np.ndarray,
    masks: np.ndarray,
    env: int,
    action: int,
    reward: float,
    terminated: bool,
    over: bool,
    cut: bool,
    stayed: bool,
    weight: float,
    passed: bool,
) -> None:
    """Record the step to the present state. With `cut`, earlier returns end before this action."""
    if cut:
        _emit(rings, writer, env, 1, False, False)
    _store(rings, writer, inputs, masks, env, action, reward, weight, passed)
    writer.pending[env] += 1
    ends = terminated or over or stayed
    _emit(rings, writer, env, 1 if ends else writer.n_step, terminated, stayed)


@kernel
def _store(
    rings: Rings,
    writer: Writer,
    inputs: np.ndarray,
    masks: np.ndarray,
    env: int,
    action: int,
    reward: float,
    weight: float,
    passed: bool,
) -> None:
    counts, (slots, size) = writer.counts, rings.frames.shape
    slot, newest = counts[FRAMES] % slots, inputs.shape[1] - size
    counts[FRAMES] += 1
    for i in range(size):
        rings.frames[slot, i] = inputs[env, np.uint64(newest + i)]
    for i in range(masks.shape[1]):
        rings.masks[slot, i] = masks[env, i]
    step = rings.steps[slot]
    step["previous"], step["action"], step["reward"] = writer.latest[env], action, reward
    step["weight"], step["sign"], writer.latest[env] = weight, -1 if passed else 1, slot
    while counts[DROPPED] < counts[ADDED]:
        if (slot - rings.transitions[counts[DROPPED] % slots]["end"]) % slots < writer.capacity:
            break
        counts[DROPPED] += 1


@kernel
def _emit(
    rings: Rings, writer: Writer, env: int, shortest: int, terminated: bool, stayed: bool
) -> None:
    """Walk back from the latest frame, and add each pending return that is long enough."""
    slot = end = writer.latest[env]
    total, discount = 0.0, 1.0
    for length in range(1, writer.pending[env] + 1):
        step = rings.steps[slot]
        if step["previous"] == slot:
            break
        slot = step["previous"]
        total = step["reward"] + step["sign"] * writer.gamma * total
        discount *= step["sign"] * writer.gamma
        if length >= shortest:
            new = rings.transitions[writer.counts[ADDED] % len(rings.transitions)]
            writer.counts[ADDED] += 1
            new["start"], new["end"], new["action"] = slot, end, step["action"]
            new["reward"], new["discount"] = total, 0.0 if terminated else discount
            new["weight"] = step["weight"]
            if stayed and length == 1:
                new["reward"], new["discount"] = repeated(total, discount, writer.repeat_discount)
    writer.pending[env] = min(writer.pending[env], shortest - 1)


@kernel
def gather(
    rings: Rings, indices: np.ndarray, chosen: np.ndarray, inputs: np.ndarray, masks: np.ndarray
) -> None:
    frames, size = rings.frames, rings.frames.shape[1]
    for row in range(len(indices)):
        chosen[row] = rings.transitions[indices[row]]
    for row in range(len(indices)):
        for side in range(2):
            slot = chosen[row]["end"] if side else chosen[row]["start"]
            for i in range(masks.shape[2]):
                masks[side, row, i] = rings.masks[slot, i]
            at = inputs.shape[2] - size
            while True:
                for i in range(size):
                    inputs[side, row, np.uint64(at + i)] = frames[slot, i]
                if at == 0:
                    break
                at, slot = at - size, rings.steps[slot]["previous"]
