"""Getting a greedy policy out of a move that it repeats to no effect.

A network cannot be relied on to foresee every such move. But once a move has been seen to change
nothing, what repeating it is worth is known: stays.py finds that out in training.
"""

import math
from typing import Any

import numpy as np

PATIENCE = 3  # Tries of one action in one state.


class StallGuard:
    """For one environment, whose present state `inputs` shows."""

    def __init__(self, inputs: np.ndarray, stay_values: np.ndarray) -> None:
        self._inputs, self._stay_values = inputs, stay_values
        self.reset()

    def reset(self) -> None:
        self._state = b""
        self._tries: dict[int, int] = {}

    def choose(self, greedy: int, q: np.ndarray) -> int:
        """Call it once a step."""
        if (state := self._inputs.tobytes()) != self._state:
            self._state, self._tries = state, {greedy: 1}
            return greedy
        if self._tries.get(greedy, 0) >= PATIENCE:
            spent = [action for action, tries in self._tries.items() if tries >= PATIENCE]
            known = q.copy()
            known[spent] = np.minimum(q[spent], self._stay_values[spent])
            greedy = int(known.argmax()) if known.max() > -math.inf else greedy
        self._tries[greedy] = self._tries.get(greedy, 0) + 1
        return greedy

    def state(self) -> dict[str, Any]:
        return {"state": np.frombuffer(self._state, np.uint8).copy(), "tries": dict(self._tries)}

    def restore(self, state: dict[str, Any]) -> None:
        self._state, self._tries = state["state"].tobytes(), dict(state["tries"])
