"""A torch module's layers, described for the kernels."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from rlrun.networks.network import QNetwork

IDENTITY, RELU, TANH = range(3)
ACTIVATIONS = {nn.ReLU: RELU, nn.Tanh: TANH}
# Of the numbers in one sample's patches: above the first, torch is quicker. Above the second, a
# first layer is quicker in tiles.
MOST_PATCHED, FEWEST_TILED = 25_000, 6_000
# A matrix times `inputs` numbers, then a LayerNorm if `norm_eps` is above 0, then an activation.
# A convolution does that at each of its `positions`, and a Linear has none. The layer's matrix
# starts at `at` in the weights, its outputs at `unit`, and its patches' sources at `patch`. The
# last `joined` of its inputs are the numbers beside a picture, which lie just before its outputs.
LAYER = np.dtype(
    [(name, "i8") for name in ("inputs", "outputs", "biases", "positions", "units")]
    + [(name, "i8") for name in ("at", "unit", "patch", "joined", "activation")]
    + [("norm_eps", "f4"), ("tiled", "?")],
    align=True,
)


class Tiling(NamedTuple):
    """A first convolution whose window is a whole number of strides wide: `span` of them."""

    channels: int
    height: int
    width: int
    outputs: int
    stride: int
    span: int


class Layout(NamedTuple):
    layers: np.ndarray
    sources: np.ndarray  # For each number of each patch: the input that it is, or -1 for padding.
    input_scaling: np.ndarray
    input_limit: np.float32
    tiling: Tiling | None  # The first layer then has no patches.


def describe(network: QNetwork) -> Layout | None:
    """None if the network holds anything that the kernels do not know."""
    architecture = network.architecture
    if architecture.module:
        return None
    modules, shape = [*network.body.children(), network.head], architecture.input_shape
    layers, sources = np.zeros(len(modules), LAYER), np.zeros(0, np.int32)
    count = at = unit = 0
    extras = architecture.extras * architecture.stack
    tiling = None
    for module in modules:
        last = layers[count - 1]
        is_open = count and last["activation"] == IDENTITY
        if type(module) in (nn.Linear, nn.Conv2d):
            outputs, inputs = module.get_parameter("weight").flatten(1).shape
            patch, positions = len(sources), 0
            if isinstance(module, nn.Conv2d):
                if not _is_plain(module):
                    return None
                patches, shape = _patches(module, shape)
                positions = patches.shape[1]
                is_large = patches.size > FEWEST_TILED and architecture.normalize_inputs
                if is_large and not (count or extras):
                    tiling = _tiling(module, architecture.input_shape)
                if count or not tiling:
                    sources = np.append(sources, patches.T)
            units = outputs * (positions or 1)
            biases = 0 if module.bias is None else outputs
            sizes = inputs, outputs, biases, positions, units
            joined = extras if last["positions"] and not positions else 0
            layers[count] = *sizes, at, unit + joined, patch, joined, IDENTITY, 0, False
            count, at, unit = count + 1, at + inputs * outputs + biases, unit + joined + units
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
    layers[0]["tiled"] = tiling is not None
    scaling, limit = network.input_scaling.numpy(), np.float32(network.input_limit)
    return Layout(layers[:count], sources, scaling, limit, tiling)


def _is_plain(conv: nn.Conv2d) -> bool:
    return conv.groups == 1 and conv.padding_mode == "zeros" and type(conv.padding) is not str


def _tiling(conv: nn.Conv2d, shape: list[int]) -> Tiling | None:
    stride, (channels, height, width) = conv.stride[0], shape
    span = conv.kernel_size[0] // stride
    window = conv.kernel_size, conv.stride, conv.padding, conv.dilation
    if window != ((span * stride,) * 2, (stride, stride), (0, 0), (1, 1)):
        return None
    products = (height // stride) * (width // stride) * span**2 * conv.out_channels
    if stride == 1 or products > MOST_PATCHED:  # Adding them up would cost more than tiles save.
        return None
    return Tiling(channels, height, width, conv.out_channels, stride, span)


def _patches(conv: nn.Conv2d, shape: list[int]) -> tuple[np.ndarray, list[int]]:
    """Found by convolving the inputs' own numbers. And the shape of the output."""
    numbered = torch.arange(1.0, math.prod(shape) + 1).reshape(1, *shape)
    window = conv.kernel_size, conv.dilation, conv.padding, conv.stride
    patches = nn.functional.unfold(numbered, *window)[0].int().numpy() - 1  # type: ignore[arg-type]
    with torch.no_grad():
        return patches, list(conv(numbered).shape[1:])


def share_weights(network: QNetwork, vector: np.ndarray) -> None:
    """From here on the module's parameters are views of this memory, which kernels update."""
    vector[:] = parameters_to_vector(network.parameters()).detach().numpy()
    vector_to_parameters(torch.from_numpy(vector), network.parameters())
