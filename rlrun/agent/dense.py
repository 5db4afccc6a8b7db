"""The approximator for stacks of Linear layers on a CPU, without torch's cost for each call."""

import numpy as np
import torch
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from rlrun.agent import dense_kernels as kernels
from rlrun.agent.approximator import Approximator
from rlrun.agent.network import QNetwork
from rlrun.config import AgentConfig


class DenseApproximator(Approximator):
    def __init__(self, network: QNetwork, config: AgentConfig) -> None:
        super().__init__(network, config)
        architecture = network.architecture
        self._widths = np.array(architecture.widths())
        self._tanh = architecture.activation == "tanh"
        self._scale = architecture.input_scale
        self._readout = network.readout.numpy()
        self._vectors = np.zeros((5, architecture.parameter_count()), np.float32)
        self._vectors[:2] = parameters_to_vector(network.parameters()).detach().numpy()
        # From here on the module's parameters are views of the memory that the kernels update.
        vector_to_parameters(torch.from_numpy(self._vectors[kernels.ONLINE]), network.parameters())
        self._units = np.zeros((2, self._widths.sum(), config.batch_size), np.float32)

    def q_values(self, inputs: np.ndarray) -> np.ndarray:
        return kernels.q_values(
            self._vectors, self._widths, self._readout, self._tanh, self._scale, inputs
        )

    def greedy(self, inputs: np.ndarray, actions: np.ndarray) -> None:
        kernels.greedy(
            self._vectors, self._widths, self._readout, self._tanh, self._scale, inputs, actions
        )

    def predict(self, inputs: np.ndarray, q: np.ndarray) -> None:
        kernels.predict(
            self._vectors, self._widths, self._readout, self._tanh, self._scale,
            inputs, self._units, q,
        )  # fmt: skip

    def descend(self, gradient: np.ndarray, lr: float) -> None:
        self.updates += 1
        kernels.descend(
            self._vectors, self._widths, self._readout, self._tanh, self._units, gradient,
            lr, self._adam_eps, self._max_grad_norm, self.updates,
        )  # fmt: skip

    def sync_target(self) -> None:
        self._vectors[kernels.TARGET] = self._vectors[kernels.ONLINE]

    def vectors(self) -> np.ndarray:
        return self._vectors[: kernels.GRADIENT]

    def set_vectors(self, vectors: np.ndarray) -> None:
        self._vectors[: kernels.GRADIENT] = vectors
