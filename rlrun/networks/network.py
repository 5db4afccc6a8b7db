"""The Q-network as a torch module: the one definition, for training, saving and export."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import torch
from torch import nn

from rlrun.networks.architecture import Architecture, stride
from rlrun.randomness import globals_put_back, seed_globals

ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "relu": partial(nn.ReLU, inplace=True),
    "tanh": nn.Tanh,
}
POOLS = {"max_pool": nn.MaxPool2d, "avg_pool": nn.AvgPool2d}

ModuleFactory = Callable[..., nn.Module]


class QNetwork(nn.Module):
    """(batch, inputs) of stacked frames, in their stored dtype -> (batch, outputs), for a head."""

    input_scaling: torch.Tensor  # The layers see [0] x input + [1].
    value_scaling: torch.Tensor  # Q = [0] x what the head makes of the outputs + [1].

    def __init__(
        self, architecture: Architecture, seed: int = 0, module: ModuleFactory | None = None
    ) -> None:
        super().__init__()
        self.architecture = architecture
        with globals_put_back():
            seed_globals(seed)
            if module:
                shape = tuple(architecture.input_shape)
                self.body = module(shape, architecture.module_outputs, **architecture.kwargs)
            else:
                self.body = _body(architecture)
            *_, features, outputs = architecture.widths()
            is_whole = module and architecture.atoms == 1
            self.head = nn.Identity() if is_whole else nn.Linear(features, outputs)
        self.input_limit = architecture.input_limit or math.inf
        inputs = torch.zeros(2, architecture.input_size())
        inputs[0], inputs[0, : math.prod(architecture.input_shape)] = 1, architecture.input_scale
        self.register_buffer("input_scaling", inputs, architecture.normalize_inputs)
        self.register_buffer("value_scaling", torch.tensor([1.0, 0]), architecture.normalize_values)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.layers(*self.scaled(inputs))

    def layers(self, x: torch.Tensor, extras: torch.Tensor | None) -> torch.Tensor:
        """The outputs, from what `scaled` gives."""
        if self.architecture.module:  # It may write to its input, which the target reads next.
            x = self.body(x.clone())
        elif extras is None:
            x = self.body(x)
        else:
            for layer in self.body.children():
                x = torch.cat([layer(x), extras], 1) if type(layer) is nn.Flatten else layer(x)
        # Actions differ by less than bfloat16 can tell apart, so the head never runs in it.
        with torch.autocast(x.device.type, enabled=False):
            return self.head(x.float())

    def split(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor | None]:
        """The stack of frames in its shape, and any numbers that follow each frame's picture."""
        shape, stack = self.architecture.input_shape, self.architecture.stack
        if not self.architecture.extras:
            return inputs.reshape(-1, *shape), None
        frames = inputs.reshape(-1, stack, inputs.shape[1] // stack)
        size = math.prod(shape) // stack
        extras = frames[..., size:]
        if extras.dtype == torch.uint8:
            extras = extras.reshape(-1).clone().view(torch.float32)
        count = stack * self.architecture.extras
        return frames[..., :size].reshape(-1, *shape), extras.reshape(-1, count)

    def scaled(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor | None]:
        architecture, (x, extras) = self.architecture, self.split(inputs)
        layout = _channels_last if architecture.conv else torch.clone
        x = layout(x).float()
        if not architecture.normalize_inputs:
            return x.mul_(architecture.input_scale), extras
        size, limit = math.prod(architecture.input_shape), self.input_limit
        factors, offsets = layout(self.input_scaling[:, :size].reshape(2, *x.shape[1:]))
        if extras is not None:
            rest = self.input_scaling[:, size:]
            extras = (extras * rest[0] + rest[1]).clamp(-limit, limit)
        return x.mul_(factors).add_(offsets).clamp_(-limit, limit), extras


def _channels_last(pictures: torch.Tensor) -> torch.Tensor:
    """A copy in the layout that convolutions prefer. `to` takes up to twenty times as long."""
    _, channels, height, width = pictures.shape
    pixels = pictures.reshape(-1, 1, 1, channels * height * width).permute(0, 3, 1, 2)
    mixed = nn.functional.channel_shuffle(pixels, channels)
    return mixed.reshape(-1, height, width, channels).permute(0, 3, 1, 2)


def _body(architecture: Architecture) -> nn.Sequential:
    body, activation = nn.Sequential(), ACTIVATIONS[architecture.activation]
    for layer, shape in zip(architecture.conv, architecture.conv_shapes(), strict=False):
        window = (layer.kernel, stride(layer), layer.padding)
        if layer.channels:
            conv = nn.Conv2d(shape[0], layer.channels, *window, bias=layer.bias)
            if not layer.bias:  # Its weights alone must carry a few bright pixels through.
                nn.init.kaiming_uniform_(conv.weight, nonlinearity="relu")
            body.extend([conv, activation()])
        else:
            body.append(POOLS[layer.kind](*window))
    body.append(nn.Flatten())
    for depth, (inputs, outputs) in enumerate(pairwise(architecture.widths()[:-1]), 1):
        body.append(nn.Linear(inputs, outputs))
        if architecture.layer_norm and depth == len(architecture.hidden):
            body.append(nn.LayerNorm(outputs, elementwise_affine=False))
        body.append(activation())
    return body
