"""A torch module's layers, described for the kernels."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from rlrun.agent.network import QNetwork

IDENTITY, RELU, TANH = range(3)
ACTIVATIONS = {nn.ReLU: RELU, nn.Tanh: TANH}
# With more numbers than this in one sample's patches, they leave the cache and torch is quicker.
MOST_PATCHED = 20_000
# A matrix times `inputs` numbers, then a LayerNorm if `norm_eps` is above 0, then an activation.
# A convolution does that at each of its `positions`, and a Linear has none. The layer's matrix
# starts at `at` in the weights, its outputs at `unit`, and its patches at `patch`.
LAYER = np.dtype(
    [(name, "i8") for name in ("inputs", "outputs", "positions", "at", "unit", "units", "patch")]
    + [("activation", "i8"), ("norm_eps", "f4")],
    align=True,
)


class Dense(NamedTuple):
    layers: np.ndarray
    sources: np.ndarray  # For each number of each patch: the input that it is, or -1 for padding.
    input_scaling: np.ndarray
    input_limit: np.float32
    value_scaling: np.ndarray
    dueling: bool


def describe(network: QNetwork) -> Dense | None:
    """None if the network holds anything that the kernels do not know."""
    architecture = network.architecture
    if architecture.module or architecture.extras:
        return None
    modules, shape = [*network.body.children(), network.head], architecture.input_shape
    layers, sources = np.zeros(len(modules), LAYER), np.zeros(0, np.int32)
    count = at = unit = 0
    for module in modules:
        last = layers[count - 1]
        is_open = count and last["activation"] == IDENTITY
        if type(module) in (nn.Linear, nn.Conv2d) and module.bias is not None:
            outputs, inputs = module.get_parameter("weight").flatten(1).shape
            patch, positions = len(sources), 0
            if isinstance(module, nn.Conv2d):
                if (
                    module.groups > 1
                    or module.padding_mode != "zeros"
                    or type(module.padding) is str
                ):
                    return None
                patches, shape = _patches(module, shape)
                sources, positions = np.append(sources, patches), patches.shape[1]
            units = outputs * (positions or 1)
            layers[count] = inputs, outputs, positions, at, unit, units, patch, IDENTITY, 0
            count, at, unit = count + 1, at + (inputs + 1) * outputs, unit + units
        elif type(module) in ACTIVATIONS and is_open:
            last["activation"] = ACTIVATIONS[type(module)]
        elif (
            type(module) is nn.LayerNorm and is_open and not (last["norm_eps"] or last["positions"])
        ):
            last["norm_eps"] = module.eps
        elif type(module) is not nn.Flatten:
            return None
        if len(sources) > MOST_PATCHED:
            return None
    # Other parameters, such as a LayerNorm's, and frozen ones are autograd's business.
    learning = [weights.numel() * weights.requires_grad for weights in network.parameters()]
    if sum(learning) != at or not all(learning):
        return None
    scaling, limit = network.input_scaling.numpy(), np.float32(network.input_limit)
    values = network.value_scaling.numpy()
    return Dense(layers[:count], sources, scaling, limit, values, architecture.dueling)


def _patches(conv: nn.Conv2d, shape: list[int]) -> tuple[np.ndarray, list[int]]:
    """Found by convolving the inputs' own numbers. And the shape of the output."""
    numbered = torch.arange(1.0, math.prod(shape) + 1).reshape(1, *shape)
    window = conv.kernel_size, conv.dilation, conv.padding, conv.stride
    patches = nn.functional.unfold(numbered, *window)[0].int().numpy() - 1  # type: ignore[arg-type]
    with torch.no_grad():
        return patches, list(conv(numbered).shape[1:])


def share_weights(network: QNetwork, vector: np.ndarray) -> np.ndarray:
    """From here on the module's parameters are views of this memory, which kernels update."""
    vector[:] = parameters_to_vector(network.parameters()).detach().numpy()
    vector_to_parameters(torch.from_numpy(vector), network.parameters())
    return vector
