"""A torch module's layers, described for the kernels."""

from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from rlrun.agent.network import QNetwork

IDENTITY, RELU, TANH = range(3)
ACTIVATIONS = {nn.ReLU: RELU, nn.Tanh: TANH}
# A Linear, then a LayerNorm if `norm_eps` is above 0, then an activation. Its matrix starts at
# `at` in the vector of weights, and its outputs at `unit` among the network's.
LAYER = np.dtype(
    [(name, "i8") for name in ("inputs", "outputs", "at", "unit", "activation")]
    + [("norm_eps", "f4")],
    align=True,
)


class Dense(NamedTuple):
    layers: np.ndarray
    input_scaling: np.ndarray
    input_limit: np.float32
    value_scaling: np.ndarray
    dueling: bool


def describe(network: QNetwork) -> Dense | None:
    """None if the network holds anything that the kernels do not know."""
    modules = [*network.body.children(), network.head] if not network.architecture.module else []
    layers, count, at, unit = np.zeros(len(modules), LAYER), 0, 0, 0
    for module in modules:
        last = layers[count - 1]
        is_open = count and last["activation"] == IDENTITY
        if type(module) is nn.Linear and module.bias is not None:
            unit += module.in_features if count else 0
            layers[count] = module.in_features, module.out_features, at, unit, IDENTITY, 0
            count, at = count + 1, at + (module.in_features + 1) * module.out_features
        elif type(module) in ACTIVATIONS and is_open:
            last["activation"] = ACTIVATIONS[type(module)]
        elif type(module) is nn.LayerNorm and is_open and not last["norm_eps"]:
            last["norm_eps"] = module.eps
        elif type(module) is not nn.Flatten:
            return None
    # Other parameters, such as a LayerNorm's, and frozen ones are autograd's business.
    learning = [weights.numel() * weights.requires_grad for weights in network.parameters()]
    if not count or sum(learning) != at or not all(learning):
        return None
    return Dense(
        layers[:count],
        network.input_scaling.numpy(),
        np.float32(network.input_limit),
        network.value_scaling.numpy(),
        network.architecture.dueling,
    )


def share_weights(network: QNetwork, vector: np.ndarray) -> np.ndarray:
    """From here on the module's parameters are views of this memory, which kernels update."""
    vector[:] = parameters_to_vector(network.parameters()).detach().numpy()
    vector_to_parameters(torch.from_numpy(vector), network.parameters())
    return vector
