"""What the agent needs from a network and its optimiser."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from rlrun.config import AgentConfig
from rlrun.networks.network import QNetwork

ADAM_BETAS = (0.9, 0.999)
TINY = 1e-30  # Adam's moments are zeroed below this, or they would decay into slow denormals.


class Forward(NamedTuple):
    """A network tied to an array of inputs, with a row for each environment."""

    run: Callable[[], None]  # Fills in the outputs, from what that array holds now.
    outputs: np.ndarray  # (outputs, rows)


class Passes(NamedTuple):
    """What an update reads and writes. Pass n runs network n % 2 on inputs[n // 2]."""

    wanted: np.ndarray
    inputs: np.ndarray  # (2, batch, inputs): transitions' first states, then their last.
    outputs: np.ndarray  # (4, outputs, batch)
    gradient: np.ndarray  # Of the loss, by the outputs of pass 0.


def empty_passes(wanted: list[int], size: int, inputs: np.ndarray, outputs: int) -> Passes:
    return Passes(
        np.array(wanted),
        np.zeros((2, size, inputs.shape[1]), inputs.dtype),
        np.zeros((4, outputs, size), np.float32),
        np.zeros((outputs, size), np.float32),
    )


class Approximator(ABC):
    """An online network that learns by Adam, and a target copy of it."""

    def __init__(self, network: QNetwork, config: AgentConfig) -> None:
        self.online, self.target = network, copy.deepcopy(network).requires_grad_(False)
        self.networks = [self.online, self.target]
        self.updates = 0
        self._config = config

    @abstractmethod
    def forward(self, inputs: np.ndarray) -> Forward:
        """For the online network."""

    @abstractmethod
    def predict(self) -> None:
        """Fill in the outputs of the passes that are wanted."""

    @abstractmethod
    def _step(self, lr: float) -> None: ...

    @abstractmethod
    def _moments(self) -> list[list[torch.Tensor]]:
        """Adam's means, then its squares, in the order of the parameters."""

    def update(self, lr: float) -> None:
        """Make one Adam step down the passes' gradient. A soft target follows."""
        self.updates += 1
        self._step(lr)

    @abstractmethod
    def sync_target(self) -> None: ...

    def _rows(self) -> list[list[torch.Tensor]]:
        online, target = ([p.detach() for p in n.parameters()] for n in self.networks)
        return [online, target, *self._moments()]

    def vectors(self) -> np.ndarray:
        """A row each for the online weights, the target's and Adam's two moments."""
        rows = [torch.cat([part.flatten() for part in row]) for row in self._rows()]
        return torch.stack(rows).cpu().numpy()

    def set_vectors(self, vectors: np.ndarray) -> None:
        sizes = [weights.numel() for weights in self.online.parameters()]
        for row, vector in zip(self._rows(), torch.from_numpy(vectors), strict=True):
            for part, values in zip(row, vector.split(sizes), strict=True):
                part.copy_(values.view(part.shape))

    def state(self) -> dict[str, Any]:
        buffers = nn.ModuleList(self.networks).named_buffers()
        return {
            "vectors": self.vectors(),
            "buffers": {name: buffer.cpu().numpy().copy() for name, buffer in buffers},
            "updates": self.updates,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.set_vectors(state["vectors"])
        for name, values in state["buffers"].items():
            nn.ModuleList(self.networks).get_buffer(name).copy_(torch.from_numpy(values))
        self.updates = state["updates"]
