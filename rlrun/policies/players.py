"""Who chooses the actions in an episode: a network, chance, a user's rule, or two of these."""

import math
import random
from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np

from rlrun.adapters.actions import Actions
from rlrun.adapters.importing import signature_of
from rlrun.adapters.interface import Interface
from rlrun.agent.exploration import random_action
from rlrun.agent.stalls import StallGuard
from rlrun.agent.values import Actor
from rlrun.driver.copies import Copy
from rlrun.errors import StepError

# The action for a copy's present state, and the value that it predicts there, if any.
Player = Callable[[], tuple[int, float | None]]
Strategy = Callable[[Copy, int], Player]  # Gives the player of one episode, which has that seed.


class Greedy:
    def __init__(
        self,
        interface: Interface,
        make_actor: Callable[[np.ndarray, np.ndarray], Actor],
        stay_values: np.ndarray,
        epsilon: float,
    ) -> None:
        self.inputs, self._masks = interface.empty_rows(1)
        self.actor = make_actor(self.inputs, self._masks)
        self._stay_values, self._epsilon = stay_values, epsilon

    def __call__(self, copy: Copy, seed: int) -> Player:
        (run, q, greedy), (inputs, masks), epsilon = self.actor, copy.rows, self._epsilon
        can_stall = self._stay_values.min() < math.inf
        guard = StallGuard(inputs, self._stay_values) if can_stall else None
        chance = random.Random(f"epsilon {seed}") if epsilon else None

        def play() -> tuple[int, float]:
            self.inputs[:] = inputs
            if masks.size:
                self._masks[:] = masks
            run()
            best = guard.choose(greedy.item(), q[0]) if guard else greedy.item()
            if chance and chance.random() < epsilon:
                return random_action(chance, q.size, copy.mask), q.item(best)
            return best, q.item(best)

        return play


def at_random(actions: Actions, role: str = "baseline") -> Strategy:
    def begin(copy: Copy, seed: int) -> Player:
        chance = random.Random(f"{role} {seed}")  # Apart from any that the environment seeds.
        return lambda: (random_action(chance, actions.count, copy.mask), None)

    return begin


class Rule:
    """A user's function of the observation, and of the mask if it takes one."""

    def __init__(self, function: Callable[..., Any], actions: Actions) -> None:
        parameters = signature_of(function).parameters.values()
        self._takes_mask = sum(p.default is p.empty or "mask" in p.name for p in parameters) > 1
        self._function, self._actions = function, actions

    def __call__(self, copy: Copy, seed: int) -> Player:
        return lambda: (self.action(copy), None)

    def action(self, copy: Copy) -> int:
        mask = np.array(copy.mask) if copy.mask.size else None
        chosen = self._function(deepcopy(copy.observation), *[mask] * self._takes_mask)
        action = self._actions.encode(chosen)
        if mask is not None and not mask[action]:
            name = getattr(self._function, "__name__", "the rule")
            raise StepError(f"{name} chose {chosen!r}, which the mask forbids")
        return action


def seat_in(seed: int) -> int:
    """Ours, in a game for two."""
    return seed % 2


def match(ours: Strategy, theirs: Strategy, actions: Actions, opening: int = 0) -> Strategy:
    """Games come in pairs, one from each seat, that start with the same random moves."""

    def begin(copy: Copy, seed: int) -> Player:
        own, other = ours(copy, seed), theirs(copy, seed)
        opener = at_random(actions, "opening")(copy, seed // 2)

        def play() -> tuple[int, float | None]:
            if copy.length < opening:
                return opener()
            return own() if copy.mover == seat_in(seed) else (other()[0], None)

        return play

    return begin
