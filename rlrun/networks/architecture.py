"""A network's layers and sizes, worked out without torch so that mistakes are reported at once."""

import math
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from rlrun.config import Config, ConvLayer
from rlrun.errors import UserError

# Below about this many parameters, launching GPU kernels or casting to bfloat16 costs more than
# the arithmetic that it saves.
LARGE_NETWORK = 1_000_000
WIDEST_EXTRA_GAP = 1.0  # That advantage learning adds, in normalised units.


@dataclass
class Architecture:
    input_shape: list[int]  # (features,) or (channels, height, width)
    input_scale: float
    conv: list[ConvLayer]
    hidden: list[int]
    activation: str
    dueling: bool
    actions: int
    layer_norm: bool = False
    normalize_inputs: bool = False
    normalize_values: bool = False
    advantage_learning: float = 0.0
    input_limit: float | None = None  # In deviations.
    head: str = "scalar"
    atoms: int = 1  # Outputs for each action.
    extras: int = 0  # Numbers that follow the picture in each frame.
    stack: int = 1
    module: str | None = None  # The user's own network, which takes the place of the layers.
    kwargs: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def fit(
        cls, config: Config, input_shape: list[int], input_scale: float, actions: int
    ) -> Architecture:
        network, agent = config.network, config.agent
        has_conv = network.kind == "cnn" and not network.module
        conv = network.conv if has_conv and isinstance(network.conv, list) else []
        if has_conv and not conv:
            conv = fitted_conv(min(input_shape[1:]), lean=network.conv == "lean")
        if has_conv and network.conv == "wide":  # Each filter can see four in a row.
            conv = [ConvLayer("conv", 64, min(4, *input_shape[1:]), 1)]
        return cls(
            input_shape,
            input_scale,
            conv,
            network.hidden,
            network.activation,
            network.dueling and not network.module,
            actions,
            network.layer_norm,
            agent.normalize_inputs,
            agent.normalize_values,
            agent.advantage_learning,
            agent.input_limit if agent.normalize_inputs else None,
            agent.head,
            1 if agent.head == "scalar" else agent.atoms,
            module=network.module,
            kwargs=network.kwargs,
        )

    @classmethod
    def restore(cls, fields: dict[str, Any]) -> Architecture:
        return replace(cls(**fields), conv=[ConvLayer(**layer) for layer in fields["conv"]])

    def input_size(self, itemsize: int = 4) -> int:
        """In items of this many bytes. The extras are always float32."""
        return math.prod(self.input_shape) + self.extras * self.stack * 4 // itemsize

    def true_values(self, q: Any, best: Any, scale: float) -> Any:
        """Q-values, as an array or a tensor, without the gaps that advantage learning adds."""
        if not self.advantage_learning:
            return q + 0
        return q + (self.advantage_learning * (best - q)).clip(max=WIDEST_EXTRA_GAP * scale)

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
        """Of the dense layers, input first."""
        joined = math.prod(self.conv_shapes()[-1]) + self.extras * self.stack
        return [joined, *self.hidden, self.outputs]

    @property
    def outputs(self) -> int:
        """Each action's atoms in turn. Dueling adds as many for the state's value."""
        return (self.actions + self.dueling) * self.atoms

    @property
    def module_outputs(self) -> int:
        """A user's network gives Q-values, or else features that a distribution is read from."""
        return self.actions if self.atoms == 1 else self.widths()[-2]

    def parameter_count(self) -> int:
        conv = zip(self.conv, self.conv_shapes(), strict=False)
        return sum(
            (layer.channels or 0) * (shape[0] * layer.kernel**2 + layer.bias)
            for layer, shape in conv
        ) + sum((inputs + 1) * outputs for inputs, outputs in pairwise(self.widths()))

    def wants_cuda(self, device: str) -> bool:
        """By name or, under `auto`, because a GPU would be quicker."""
        sees_pictures = self.conv or (self.module and len(self.input_shape) > 1)
        is_heavy = bool(sees_pictures) or self.parameter_count() > LARGE_NETWORK
        return is_heavy if device == "auto" else device == "cuda"

    def unit_count(self) -> int:
        return sum(map(math.prod, self.conv_shapes())) + sum(self.widths())


def stride(layer: ConvLayer) -> int:
    return layer.stride or (1 if layer.kind == "conv" else layer.kernel)


def fitted_conv(side: int, lean: bool) -> list[ConvLayer]:
    if lean and side >= 20:
        # With no biases, the background stays zero in every layer, and only what moves is seen.
        step = max(2, side // 14)
        layers = [(16, 2 * step, step), (16, 3, 2)]
        return [ConvLayer("conv", *layer, bias=False) for layer in layers]
    if lean and side <= 5:  # With so few places to look, there is time for many filters.
        return [ConvLayer("conv", 64, 2, 1)]
    if side >= 64:  # The Nature network (Mnih et al., 2015).
        layers = [(32, 8, 4), (64, 4, 2), (64, 3, 1)]
    elif side >= 40:
        layers = [(16, 6, 3), (32, 3, 2)]
    elif side >= 20:
        layers = [(16, 4, 2), (32, 3, 2)]
    else:
        layers = [(16, min(side, 3), 1)]
    return [ConvLayer("conv", *layer) for layer in layers]
