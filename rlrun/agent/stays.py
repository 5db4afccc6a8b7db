"""Moves that change nothing.

Such a move is worth r + gamma V(s): almost as much as the best one, so a small error makes a
greedy policy repeat it for ever. It is valued instead as if it were repeated with chance k:

    Q(s, a) = r + gamma (k Q(s, a) + (1 - k) V(s))

The best action has Q = V, so its value is as it was. With k = 1 this is the consistent Bellman
operator (Bellemare et al., 2016). Solved for Q, it is a transition with the reward and the discount
of `repeated`, and the weight 1 - gamma k beside the same move's other outcomes.

A weight so small would teach a network nothing. So all of a move's outcomes are divided by their
mean weight, 1 - gamma k p, where p is the move's chance to stay. That leaves their ratio, and so
the value, as it is, however wrong the estimate of p may be.
"""

from typing import Any, NamedTuple

import numpy as np

from rlrun.agent.hashing import TABLE_SIZE, hashed, mix, u64
from rlrun.compiling import bind, kernel
from rlrun.config import AgentConfig

# Of the moves that have stayed: how often they have been made again since, and how often they then
# left. A row is for one state and action, or for one action in all states.
REPEATS, LEFT, KEY = range(3)
REPEATS_TO_BE_SURE = 20


class Table(NamedTuple):
    moves: np.ndarray
    actions: np.ndarray
    highest_rewards: np.ndarray  # Of each action's stays.
    lowest_reward: np.ndarray  # [0] is that of any other step, and at most 0.
    values: np.ndarray  # The most that repeating each action for ever is worth, once it has stayed.
    states: np.ndarray  # For each environment, the hash of its present state.


class Stays:
    def __init__(
        self, config: AgentConfig, actions: int, inputs: np.ndarray, masks: np.ndarray
    ) -> None:
        self.values = np.full(actions, np.inf)
        self._table = Table(
            np.zeros((TABLE_SIZE, 3), np.int64),
            np.zeros((actions, 2), np.int64),
            np.full(actions, -np.inf),
            np.zeros(1),
            self.values,
            np.zeros(len(inputs), np.int64),
        )
        rows = self._table, inputs.view(np.uint8), masks
        self.arrive = bind(arrive, *rows)
        self.visit = bind(visit, *rows, float(config.gamma), float(config.stay_persistence))

    def state(self) -> dict[str, Any]:
        (used,) = self._table.moves[:, KEY].nonzero()
        return self._table._asdict() | {"used": used, "moves": self._table.moves[used]}

    def restore(self, state: dict[str, Any]) -> None:
        for name, array in self._table._asdict().items():
            array[state["used"] if name == "moves" else ...] = state[name]


@kernel
def repeated(reward: float, gamma: float, repeat_discount: float) -> tuple[float, float]:
    """The reward and the discount of a stay, with its repeats."""
    return reward / (1 - repeat_discount), (gamma - repeat_discount) / (1 - repeat_discount)


@kernel
def arrive(table: Table, inputs: np.ndarray, masks: np.ndarray, env: int) -> None:
    total = u64(0)
    for k in range(inputs.shape[1]):
        total += hashed(inputs[env, k], k)
    for k in range(masks.shape[1]):
        total += hashed(masks[env, k], inputs.shape[1] + k)
    table.states[env] = np.int64(total)


@kernel
def visit(
    table: Table,
    inputs: np.ndarray,
    masks: np.ndarray,
    gamma: float,
    persistence: float,
    env: int,
    action: int,
    reward: float,
    terminated: bool,
) -> tuple[bool, float]:
    """Whether the step to the present state changed nothing, and its weight in the loss."""
    before = table.states[env]
    arrive(table, inputs, masks, env)
    stayed = table.states[env] == before and not terminated
    if not stayed:
        table.lowest_reward[0] = min(table.lowest_reward[0], reward)
    key = mix(u64(before) + u64(action + 1))
    move, anywhere = table.moves[key % u64(TABLE_SIZE)], table.actions[action]
    is_known = move[KEY] == np.int64(key)
    if not (is_known or stayed):
        return False, 1.0
    if not is_known:
        move[REPEATS], move[LEFT], move[KEY] = 0, 0, np.int64(key)
    # From the steps before this one, so that the weight does not depend on the outcome.
    chance_to_leave = (move[LEFT] + anywhere[LEFT] / (anywhere[REPEATS] + 1)) / (move[REPEATS] + 1)
    if is_known:
        for counts in (move, anywhere):
            counts[REPEATS] += 1
            counts[LEFT] += not stayed
    if stayed:
        table.highest_rewards[action] = max(table.highest_rewards[action], reward)
    table.values[action] = _value_of_staying(table, action, gamma)
    again = gamma * persistence
    return stayed, (1 - again * stayed) / (1 - again * (1 - chance_to_leave))


@kernel
def _value_of_staying(table: Table, action: int, gamma: float) -> float:
    if table.actions[action, LEFT] or table.actions[action, REPEATS] < REPEATS_TO_BE_SURE:
        return np.inf  # One more try may get somewhere.
    reward = table.highest_rewards[action]
    if reward <= table.lowest_reward[0]:
        return -np.inf  # No way of going on can be worse.
    return reward / (1 - gamma) if reward else 0.0
