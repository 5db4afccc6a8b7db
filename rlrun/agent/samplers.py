"""Which transitions to learn from, and how much each one counts."""

from typing import Any

import numpy as np

from rlrun.agent.replay import ADDED, DROPPED, Replay
from rlrun.agent.td import Batch
from rlrun.compiling import bind, kernel
from rlrun.config import AgentConfig

PRIORITY_FLOOR = 1e-6  # So that a transition with no error can still be drawn.


class UniformSampler:
    """`draw` fills `indices`, and the batch's weights."""

    def __init__(self, replay: Replay, batch: Batch, config: AgentConfig, seed: int) -> None:
        self.replay = replay
        self.indices = np.zeros(config.batch_size, np.int64)
        self._generator = np.random.default_rng(seed)
        self._uniform = np.zeros(config.batch_size)
        self._draw = bind(_draw_uniformly, replay.counts, replay.slots, self._uniform, self.indices)

    def draw(self, progress: float) -> None:
        self._generator.random(out=self._uniform)
        self._draw()

    def update(self) -> None:
        """Take note of the batch's TD errors."""

    def state(self) -> dict[str, Any]:
        return {"generator": self._generator.bit_generator.state}

    def restore(self, state: dict[str, Any]) -> None:
        self._generator.bit_generator.state = state["generator"]


class PrioritizedSampler(UniformSampler):
    """Proportional prioritised replay (Schaul et al., 2016).

    P(i) is proportional to (|error| + floor) ** alpha. The weight is P(i) ** -beta over the
    largest in the batch, and beta rises to 1 as `progress` does.
    """

    def __init__(self, replay: Replay, batch: Batch, config: AgentConfig, seed: int) -> None:
        super().__init__(replay, batch, config, seed)
        self._beta = config.priority_beta
        # A sum tree: node n is the sum of 2n and 2n + 1, and the second half holds the leaves.
        self._tree = np.zeros(2 << (replay.slots - 1).bit_length())
        self._known = np.zeros_like(replay.counts)
        self._highest = 1.0
        tree, indices = self._tree, self.indices
        self._catch_up = bind(_catch_up, tree, self._known, replay.counts, replay.slots)
        self._draw = bind(_draw_in_proportion, tree, self._uniform, indices, batch.weights)
        self._update = bind(_set_priorities, tree, indices, batch.errors, config.priority_alpha)

    def draw(self, progress: float) -> None:
        self._catch_up(self._highest)
        self._generator.random(out=self._uniform)
        self._draw(self._beta + (1 - self._beta) * progress)

    def update(self) -> None:
        self._highest = max(self._highest, self._update())

    def state(self) -> dict[str, Any]:
        return super().state() | {
            "tree": self._tree,
            "known": self._known,
            "highest": self._highest,
        }

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._tree[:], self._known[:] = state["tree"], state["known"]
        self._highest = state["highest"]
        sums, leaves = np.split(self._tree, 2)
        adds_up = np.allclose(sums[1:], self._tree[2::2] + self._tree[3::2], atol=0)
        if not adds_up or leaves.min() < 0 or leaves[self.replay.slots :].any():
            raise ValueError("The tree would lead outside the replay.")


@kernel
def _draw_uniformly(
    counts: np.ndarray, slots: int, uniform: np.ndarray, indices: np.ndarray
) -> None:
    oldest, size = counts[DROPPED] % slots, counts[ADDED] - counts[DROPPED]
    for i in range(len(indices)):
        index = oldest + int(uniform[i] * size)
        indices[i] = index - slots if index >= slots else index


@kernel
def _set_leaf(tree: np.ndarray, index: int, priority: float) -> None:
    # Sums are made afresh rather than adjusted, so that rounding errors cannot build up.
    node = len(tree) // 2 + index
    tree[node] = priority
    while node > 1:
        priority += tree[node ^ 1]
        node >>= 1
        tree[node] = priority


@kernel
def _catch_up(
    tree: np.ndarray, known: np.ndarray, counts: np.ndarray, slots: int, highest: float
) -> None:
    """Forget what the replay has dropped, and give what it has added the highest priority."""
    for count in range(known[DROPPED], min(counts[DROPPED], known[ADDED])):
        _set_leaf(tree, count % slots, 0.0)
    for count in range(max(known[ADDED], counts[DROPPED]), counts[ADDED]):
        _set_leaf(tree, count % slots, highest)
    known[DROPPED], known[ADDED] = counts[DROPPED], counts[ADDED]


@kernel
def _draw_in_proportion(
    tree: np.ndarray, uniform: np.ndarray, indices: np.ndarray, weights: np.ndarray, beta: float
) -> None:
    batch, leaves = len(indices), len(tree) // 2
    for i in range(batch):
        indices[i], uniform[i] = 1, uniform[i] * tree[1]
    # The whole batch descends a level at a time, so that its reads from memory overlap.
    while indices[0] < leaves:
        for i in range(batch):
            left = np.uint64(2 * indices[i])
            right = (uniform[i] >= tree[left]) & (tree[left + np.uint64(1)] > 0)
            uniform[i] -= right * tree[left]
            indices[i] = 2 * indices[i] + right
    lowest = np.inf
    for i in range(batch):
        lowest = min(lowest, tree[indices[i]])
    for i in range(batch):
        weights[i] = np.float32(lowest / tree[indices[i]]) ** np.float32(beta)
        indices[i] -= leaves


@kernel
def _set_priorities(
    tree: np.ndarray, indices: np.ndarray, errors: np.ndarray, alpha: float
) -> float:
    highest = 0.0
    for i in range(len(indices)):
        priority = float(np.float32(abs(errors[i]) + PRIORITY_FLOOR) ** np.float32(alpha))
        _set_leaf(tree, indices[i], np.float64(priority))
        highest = max(highest, priority)
    return highest
