"""Where to explore: a table of how much that is new each action leads to.

States are rounded to cells, and cells are hashed into the table. It learns by Q-learning, with
1 / sqrt(visits) as the reward. It only chooses exploring actions, so the Q-network's values stay
those of the environment's own rewards.
"""

from typing import Any, NamedTuple

import numpy as np

from rlrun.agent.hashing import TABLE_SIZE, hashed, mix, u64
from rlrun.compiling import bind, kernel

CELLS = 2.0  # For each unit of an input, which spans about -1 to 1.
GAMMA = 0.95
SLOWEST_RATE = 0.3


class Table(NamedTuple):
    values: np.ndarray  # Less the most that they can be, so that untried actions' zeros lead.
    visits: np.ndarray
    cells: np.ndarray  # For each environment, where its state's actions start in the table.
    best: np.ndarray  # For each environment, the action to explore with.
    lookups: np.ndarray  # [0] counts them.
    actions: int


class Novelty:
    def __init__(self, actions: int, inputs: np.ndarray, masks: np.ndarray, seed: int) -> None:
        cells, self.best = np.zeros((2, len(inputs)), np.int64)
        values, visits = (np.zeros(TABLE_SIZE + actions, kind) for kind in (np.float32, np.int32))
        self._table = Table(values, visits, cells, self.best, np.array([seed]), actions)
        self.arrive = bind(arrive, self._table, inputs, masks)
        self.visit = bind(visit, self._table, inputs, masks)

    def state(self) -> dict[str, Any]:
        table, (used,) = self._table, (self._table.visits > 0).nonzero()
        entries = {"used": used, "values": table.values[used], "visits": table.visits[used]}
        return entries | {"cells": table.cells, "best": table.best, "lookups": table.lookups}

    def restore(self, state: dict[str, Any]) -> None:
        table, used = self._table, state["used"]
        table.values[used], table.visits[used] = state["values"], state["visits"]
        # These come from a file, and will reach kernels as indices.
        table.cells[:], table.best[:] = state["cells"] % TABLE_SIZE, state["best"] % table.actions
        table.lookups[:] = state["lookups"]


@kernel
def arrive(table: Table, inputs: np.ndarray, masks: np.ndarray, env: int) -> float:
    """Look up the environment's present state, and give its value."""
    total = u64(0)
    for k in range(inputs.shape[1]):
        total += hashed(int(np.floor(inputs[env, k] * CELLS + 0.5)), k)
    cell = table.cells[env] = np.int64(mix(total) % u64(TABLE_SIZE))
    table.lookups[0] += 1
    action, highest = np.int64(mix(u64(table.lookups[0])) % u64(table.actions)), -np.inf
    for _ in range(table.actions):  # From a random start, which breaks ties.
        if table.values[cell + action] > highest and (not masks.size or masks[env, action]):
            table.best[env], highest = action, table.values[cell + action]
        action = action + 1 if action + 1 < table.actions else np.int64(0)
    return highest


@kernel
def visit(
    table: Table, inputs: np.ndarray, masks: np.ndarray, env: int, action: int, terminated: bool
) -> None:
    """Learn from the step that led to the present state."""
    place = table.cells[env] + action
    table.visits[place] += 1
    later = arrive(table, inputs, masks, env)
    target = (
        1 / np.sqrt(table.visits[place]) - 1 + GAMMA * (1 / (GAMMA - 1) if terminated else later)
    )
    rate = max(SLOWEST_RATE, 1 / table.visits[place])
    table.values[place] += rate * (target - table.values[place])
