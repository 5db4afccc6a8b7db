"""The approximator for stacks of Linear layers on a CPU, without torch's cost for each call."""

import numpy as np
import torch
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from rlrun.agent import dense_kernels as kernels
from rlrun.agent.approximator import Approximator
from rlrun.agent.network import QNetwork
from rlrun.compiling import bind
from rlrun.config import AgentConfig


class DenseApproximator(Approximator):
    def __init__(self, network: QNetwork, config: AgentConfig) -> None:
        super().__init__(network, config)
        architecture = network.architecture
        self._vectors = np.zeros((5, architecture.parameter_count()), np.float32)
        self._vectors[:2] = parameters_to_vector(network.parameters()).detach().numpy()
        # From here on the module's parameters are views of the memory that the kernels update.
        vector_to_parameters(torch.from_numpy(self._vectors[kernels.ONLINE]), network.parameters())

        widths, tanh = np.array(architecture.widths()), architecture.activation == "tanh"
        layers = (self._vectors, widths, network.readout.numpy(), tanh)
        scale = float(architecture.input_scale)
        units = np.zeros((2, widths.sum(), config.batch_size), np.float32)
        self._q_values = bind(kernels.q_values, *layers, scale)
        self._greedy = bind(kernels.greedy, *layers, scale)
        self._predict = bind(kernels.predict, *layers, scale, units)
        self._descend = bind(kernels.descend, *layers, units, self._adam_eps, self._max_grad_norm)

    def q_values(self, inputs: np.ndarray) -> np.ndarray:
        return self._q_values(inputs)

    def greedy(self, inputs: np.ndarray, actions: np.ndarray) -> None:
        self._greedy(inputs, actions)

    def predict(self, inputs: np.ndarray, q: np.ndarray) -> None:
        self._predict(inputs, q)

    def descend(self, gradient: np.ndarray, lr: float) -> None:
        self.updates += 1
        self._descend(gradient, lr, self.updates)

    def sync_target(self) -> None:
        self._vectors[kernels.TARGET] = self._vectors[kernels.ONLINE]

    def vectors(self) -> np.ndarray:
        return self._vectors[: kernels.GRADIENT]

    def set_vectors(self, vectors: np.ndarray) -> None:
        self._vectors[: kernels.GRADIENT] = vectors
