"""The approximator whose work the kernels do, in the torch module's own memory."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from rlrun.compiling import bind
from rlrun.config import AgentConfig
from rlrun.networks.approximator import Approximator, Forward, Passes
from rlrun.networks.architecture import Architecture
from rlrun.networks.compiled import backward, forward
from rlrun.networks.compiled.inputs import FEW_FEATURES, SPARSE, Inputs, load_sides
from rlrun.networks.compiled.layers import Layout, share_weights
from rlrun.networks.compiled.patches import work_shape
from rlrun.networks.compiled.tiles import empty_tiles
from rlrun.networks.network import QNetwork

CACHE_LINE = 64
FEWEST_IN_A_BATCH = 4  # Rows to act on. From here on, a batch is no slower than one at a time.


def aligned(*shape: int) -> np.ndarray:
    """Zeros that start on a cache line. A vector load that straddles two takes twice as long."""
    memory = np.zeros(math.prod(shape) + CACHE_LINE, np.float32)
    start = -memory.ctypes.data % CACHE_LINE // memory.itemsize
    return memory[start : start + math.prod(shape)].reshape(shape)


def unit_count(layout: Layout) -> int:
    return int(layout.layers[-1]["unit"] + layout.layers[-1]["units"])


def _unpacked(architecture: Architecture, raw: np.ndarray) -> tuple[np.ndarray, Callable]:
    """Rows with all the pictures first, and what makes a kernel bring those up to date."""
    if not architecture.extras:
        return raw, lambda run: run
    rows, size = raw.shape[:-1], math.prod(architecture.input_shape)
    plain, by_frame = aligned(*rows, architecture.input_size()), (*rows, architecture.stack, -1)
    pictures, numbers = (part.reshape(by_frame) for part in np.split(plain, [size], -1))
    raw_pictures, raw_numbers = np.split(raw.reshape(by_frame), [pictures.shape[-1]], -1)

    def after_unpacking(run: Callable[[], None]) -> None:
        pictures[:], numbers[:] = raw_pictures, raw_numbers.view(np.float32)
        run()

    return plain, lambda run: partial(after_unpacking, run)


def compiled_forward(
    architecture: Architecture, layout: Layout, weights: np.ndarray, raw: np.ndarray
) -> Forward:
    outputs = np.zeros((layout.layers[-1]["outputs"], len(raw)), np.float32)
    if len(raw) >= FEWEST_IN_A_BATCH:
        passes = Passes(np.array([0]), raw[None], outputs[None], gradient=np.empty(0))
        return Forward(_predictor(architecture, layout, weights[None], passes)[0], outputs)
    inputs, unpacking = _unpacked(architecture, raw)
    units = aligned(unit_count(layout) + inputs.shape[1])
    work = units, _empty_patches(layout, 1), layout.tiling and empty_tiles(layout.tiling, 1)
    return Forward(unpacking(bind(forward.act, layout, weights, *work, inputs, outputs)), outputs)


def _predictor(
    architecture: Architecture, layout: Layout, weights: np.ndarray, passes: Passes
) -> tuple[Callable[[], None], tuple[Inputs, forward.Pass, forward.Pass]]:
    """What fills in the passes' outputs, and what it leaves for the backward pass."""
    inputs, unpacking = _unpacked(architecture, passes.inputs)
    kept, spare = (_empty_pass(layout, inputs.shape[1]) for _ in range(2))
    sides = tuple(_empty_inputs(inputs[0], layout) for _ in range(2))
    load = unpacking(bind(load_sides, layout, inputs, sides))
    run = bind(forward.predict, layout, weights, passes.wanted, kept, spare, sides, passes.outputs)

    def predict() -> None:
        load()
        run()

    return predict, (sides[0], kept, spare)


def _empty_patches(layout: Layout, batch: int) -> np.ndarray | None:
    shape = work_shape(layout, batch)
    return aligned(*shape) if shape else None


def _empty_inputs(raw: np.ndarray, layout: Layout) -> Inputs:
    batch, features = raw.shape
    by_column = layout.layers[0]["positions"] or features < FEW_FEATURES
    tiles = layout.tiling and empty_tiles(layout.tiling, batch)
    x = aligned(0 if by_column else batch, features)
    columns = aligned(features if by_column and not tiles else 0, batch)
    places = np.zeros(batch * features // SPARSE, np.uint64)
    return Inputs(tiles, x, columns, places, np.zeros(1, np.int64))


def _empty_pass(layout: Layout, batch: int) -> forward.Pass:
    return forward.Pass(
        units=aligned(unit_count(layout), batch),
        normed=aligned(unit_count(layout), batch),
        factors=aligned(len(layout.layers), batch),
        means=aligned(2, batch),
        patches=_empty_patches(layout, batch),
    )


class CompiledApproximator(Approximator):
    def __init__(
        self, network: QNetwork, config: AgentConfig, passes: Passes, layout: Layout
    ) -> None:
        super().__init__(network, config)
        self._layout, size = layout, sum(weights.numel() for weights in network.parameters())
        self._weights = aligned(len(self.networks), size)
        for copy, vector in zip(self.networks, self._weights, strict=True):
            share_weights(copy, vector)
        self._optimiser = backward.Optimiser(
            self._weights,
            aligned(size),
            aligned(size),
            aligned(size),
            config.adam_eps,
            config.max_grad_norm or math.inf,
            float(config.target_tau or 0),
        )
        self._predict, work = _predictor(network.architecture, layout, self._weights, passes)
        self._update = bind(backward.update, layout, self._optimiser, *work, passes.gradient)

    def forward(self, inputs: np.ndarray) -> Forward:
        return compiled_forward(self.online.architecture, self._layout, self._weights[0], inputs)

    def predict(self) -> None:
        self._predict()

    def _step(self, lr: float) -> None:
        self._update(lr, self.updates)

    def sync_target(self) -> None:
        self._weights[1] = self._weights[0]

    def _moments(self) -> list[list[torch.Tensor]]:
        sizes = [weights.numel() for weights in self.online.parameters()]
        moments = self._optimiser.means, self._optimiser.squares
        return [list(torch.from_numpy(vector).split(sizes)) for vector in moments]
