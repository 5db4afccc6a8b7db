"""A network's layers and sizes, worked out without torch so that mistakes are reported at once."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from rlrun.config import ConvLayer, NetworkConfig
from rlrun.errors import UserError


@dataclass
class Architecture:
    input_shape: list[int]  # (features,) or (channels, height, width)
    input_scale: float
    conv: list[ConvLayer]
    hidden: list[int]
    activation: str
    dueling: bool
    actions: int

    @classmethod
    def fit(
        cls, config: NetworkConfig, input_shape: list[int], input_scale: float, actions: int
    ) -> "Architecture":
        conv = (config.conv or default_conv(min(input_shape[1:]))) if config.kind == "cnn" else []
        return cls(
            input_shape,
            input_scale,
            conv,
            config.hidden,
            config.activation,
            config.dueling,
            actions,
        )

    @classmethod
    def restore(cls, fields: dict[str, Any]) -> "Architecture":
        return replace(cls(**fields), conv=[ConvLayer(**layer) for layer in fields["conv"]])

    def conv_shapes(self) -> list[list[int]]:
        """The shape of the input, then of each convolution's or pool's output."""
        shapes = [self.input_shape]
        for index, layer in enumerate(self.conv):
            channels, *sides = shapes[-1]
            room = [side + 2 * layer.padding - layer.kernel for side in sides]
            if min(room) < 0:
                raise UserError(
                    f"network.conv.{index} has a kernel of {layer.kernel}, and its input is only "
                    f"{sides[0]}x{sides[1]}. Use smaller kernels or strides, or add padding."
                )
            shapes.append([layer.channels or channels, *(n // stride(layer) + 1 for n in room)])
        return shapes

    def widths(self) -> list[int]:
        """Of the dense layers, input first. A dueling head adds one for the state's value."""
        return [math.prod(self.conv_shapes()[-1]), *self.hidden, self.actions + self.dueling]

    def parameter_count(self) -> int:
        conv = zip(self.conv, self.conv_shapes(), strict=False)
        return sum(
            (layer.channels or 0) * (shape[0] * layer.kernel**2 + 1) for layer, shape in conv
        ) + sum((inputs + 1) * outputs for inputs, outputs in pairwise(self.widths()))

    def unit_count(self) -> int:
        return sum(map(math.prod, self.conv_shapes())) + sum(self.widths())


def stride(layer: ConvLayer) -> int:
    return layer.stride or (1 if layer.kind == "conv" else layer.kernel)


def default_conv(side: int) -> list[ConvLayer]:
    if side >= 64:  # The Nature network (Mnih et al., 2015).
        layers = [(32, 8, 4), (64, 4, 2), (64, 3, 1)]
    elif side >= 40:
        layers = [(16, 6, 3), (32, 3, 2)]
    elif side >= 20:
        layers = [(16, 4, 2), (32, 3, 2)]
    else:
        layers = [(16, min(side, 3), 1)]
    return [ConvLayer("conv", *layer) for layer in layers]
