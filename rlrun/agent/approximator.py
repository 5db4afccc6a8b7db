"""What the agent needs from a network and its optimiser. Nothing here knows of Bellman."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from rlrun.agent.network import QNetwork
from rlrun.config import AgentConfig

ADAM_BETAS = (0.9, 0.999)


class Approximator(ABC):
    """Online weights that learn by Adam, and a target copy of them."""

    def __init__(self, network: QNetwork, config: AgentConfig) -> None:
        self.network = network
        self.updates = 0
        self._adam_eps = config.adam_eps
        self._max_grad_norm = config.max_grad_norm or np.inf

    @abstractmethod
    def q_values(self, inputs: np.ndarray) -> np.ndarray:
        """(rows, inputs) -> (rows, actions), from the online weights."""

    def greedy(self, inputs: np.ndarray, actions: np.ndarray) -> None:
        """Fill in the best action for each row."""
        self.q_values(inputs).argmax(1, out=actions)

    @abstractmethod
    def predict(self, inputs: np.ndarray, q: np.ndarray) -> None:
        """From (2, batch, inputs), fill q, which is (2 or 3, actions, batch).

        q[0] is online(inputs[0]), q[1] is target(inputs[1]) and q[2] is online(inputs[1]).
        """

    @abstractmethod
    def descend(self, gradient: np.ndarray, lr: float) -> None:
        """Make one Adam step, given dLoss/dq[0] for the last prediction."""

    @abstractmethod
    def sync_target(self) -> None:
        """Copy the online weights to the target."""

    @abstractmethod
    def vectors(self) -> np.ndarray:
        """Online weights, target weights and Adam's two moments: a row each, on any device."""

    @abstractmethod
    def set_vectors(self, vectors: np.ndarray) -> None: ...

    def state(self) -> dict[str, Any]:
        return {"vectors": self.vectors(), "updates": self.updates}

    def restore(self, state: dict[str, Any]) -> None:
        self.set_vectors(state["vectors"])
        self.updates = state["updates"]
