"""Simulators cannot be saved, so a run's copies are brought back by playing their actions again."""

from array import array
from collections.abc import Callable
from typing import Any

import numpy as np

from rlrun.driver.copies import Origin
from rlrun.driver.driver import Driver
from rlrun.randomness import derive_seed, global_state, seed_globals, set_global_state

Saved = dict[str, Any]

CHANGED_WITHIN = (
    "The environment's attributes are not all as they were when it was saved. If it depends on "
    "those that differ, this resume is not exact."
)
UNREPEATABLE = (
    "The environment did not play out the same way again, so a new episode starts, and this "
    "resume is not exact. It depends on more than its seed and its actions."
)


class History:
    """A driver for training, with what each copy has done."""

    def __init__(self, open_driver: Callable[[], Driver]) -> None:
        self._open_driver = open_driver
        self.driver = open_driver()
        self._config, count = self.driver.blueprint.config, len(self.driver.copies)
        self._seeds = [derive_seed(self._config.seed, "training", turn) for turn in range(count)]
        self.actions = [array("i") for _ in range(count)]
        # Each copy's latest start that can be repeated, and the count of actions before it.
        self._origins: list[tuple[Origin, int]] = [({"seed": seed}, 0) for seed in self._seeds]

    def start(self) -> None:
        seed_globals(derive_seed(self._config.seed, "globals", 1))
        self.driver.call("reset", [(seed,) for seed in self._seeds])

    def restart(self, turn: int, seed: int | None = None) -> None:
        copy = self.driver.copies[turn]
        if seed is not None:
            copy.reset(seed)
        if origin := copy.restart() if seed is None else {"seed": seed}:
            self._origins[turn] = origin, len(self.actions[turn])

    def state(self) -> Saved:
        copies = self.driver.copies
        smallest = np.uint8 if self.driver.blueprint.interface.actions.count <= 256 else np.int32
        envs = [
            {
                "origin": self._origins[turn],
                "actions": np.array(self.actions[turn], smallest),
                "length": copies[turn].length,
                "inputs": copies[turn].rows[0][0].copy(),
                "return": copies[turn].episode_return,
                "attributes": attributes,
            }
            for turn, attributes in enumerate(self.driver.call("describe", [()] * len(copies)))
        ]
        return {"envs": envs, "globals": global_state()}

    def restore(self, state: Saved, steps: int) -> tuple[list[int], str | None]:
        """Gives the copies that need a new episode, and a warning if this could not be exact."""
        envs: list[Saved] = state["envs"]
        self._origins = [(env["origin"][0], env["origin"][1]) for env in envs]
        self.actions = [array("i", env["actions"].tolist()) for env in envs]
        seed_globals(derive_seed(self._config.seed, "globals", 1))
        starts = zip(self._origins, self._seeds, strict=True)
        self.driver.call("go_back_to", [(origin, seed) for (origin, _), seed in starts])
        lost = self._play([count for _, count in self._origins], envs)
        is_exact = not lost and self._catch_up(envs, unknown=not self._config.code)
        # A curriculum, say, depends on the episodes before the last.
        if not is_exact and sum(map(len, self.actions)) == steps:
            self.driver.close()
            self.driver = self._open_driver()
            self.start()
            lost = self._play([0] * len(envs), envs)
            is_exact = not lost and self._catch_up(envs, unknown=True)
        elif not (is_exact or lost):
            is_exact = self._catch_up(envs, unknown=True)
        if state["globals"]:
            set_global_state(state["globals"])
        return lost, None if is_exact else UNREPEATABLE if lost else CHANGED_WITHIN

    def _play(self, firsts: list[int], envs: list[Saved]) -> list[int]:
        """Each copy's actions from there on. Gives those that do not end as they were saved."""
        copies = self.driver.copies
        left = [iter(each[first:]) for each, first in zip(self.actions, firsts, strict=True)]
        playing = list(range(len(copies)))
        while playing:
            steps = [(turn, next(left[turn], None)) for turn in playing]
            # An action that is now illegal shows that play has gone another way.
            legal = [(t, a) for t, a in steps if a is not None and copies[t].mask[a : a + 1].all()]
            self.driver.prepare(legal, restart=True)
            for turn, action in legal:
                if copies[turn].step(action)[2]:
                    copies[turn].restart()
            playing = [turn for turn, _ in legal]
        return [turn for turn, env in enumerate(envs) if not _looks_the_same(copies[turn], env)]

    def _catch_up(self, envs: list[Saved], unknown: bool) -> bool:
        """`unknown` is the answer for a save that has no attributes."""
        if any(env["attributes"] is None for env in envs):
            return unknown
        return all(self.driver.call("catch_up", [(env["attributes"],) for env in envs]))


def _looks_the_same(copy: Any, saved: Saved) -> bool:
    same_inputs = np.array_equal(copy.rows[0][0], saved["inputs"])
    return same_inputs and (copy.episode_return, copy.length) == (saved["return"], saved["length"])
