"""The Q-network as a torch module: the one definition, for initialisation, saving and export."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import torch
from torch import nn

from rlrun.agent.architecture import Architecture, stride

ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "relu": partial(nn.ReLU, inplace=True),
    "tanh": nn.Tanh,
}
POOLS = {"max_pool": nn.MaxPool2d, "avg_pool": nn.AvgPool2d}


class QNetwork(nn.Module):
    """(batch, inputs) of stacked frames, in their stored dtype -> (batch, actions)."""

    readout: torch.Tensor

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__()
        self.architecture = architecture
        activation = ACTIVATIONS[architecture.activation]
        self.body = nn.Sequential()
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            for layer, shape in zip(architecture.conv, architecture.conv_shapes(), strict=False):
                window = (layer.kernel, stride(layer), layer.padding)
                if layer.channels:
                    self.body.extend([nn.Conv2d(shape[0], layer.channels, *window), activation()])
                else:
                    self.body.append(POOLS[layer.kind](*window))
            self.body.append(nn.Flatten())
            *hidden, last = pairwise(architecture.widths())
            for inputs, outputs in hidden:
                self.body.extend([nn.Linear(inputs, outputs), activation()])
            self.head = nn.Linear(*last)
        self.register_buffer("readout", _readout(architecture), persistent=False)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        x = inputs.reshape(-1, *self.architecture.input_shape)
        if self.architecture.conv:
            # Channels last, which convolutions prefer. This takes half the time that `to` does.
            x = torch.stack(x.unbind(1), dim=-1).permute(0, 3, 1, 2)
        x = x.to(torch.float32, copy=True)
        x = self.body(x.mul_(self.architecture.input_scale))
        # Actions differ by less than bfloat16 can tell apart, so the head never runs in it.
        with torch.autocast(x.device.type, enabled=False):
            return self.head(x.float()) @ self.readout.T


def _readout(architecture: Architecture) -> torch.Tensor:
    """The constant matrix from the head to Q. Dueling makes it Q = advantage - its mean + value."""
    actions = architecture.actions
    if not architecture.dueling:
        return torch.eye(actions)
    return torch.cat([torch.eye(actions) - 1 / actions, torch.ones(actions, 1)], dim=1)
