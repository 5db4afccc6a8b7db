"""The approximator whose work the kernels do, in the torch module's own memory."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from rlrun.agent.approximator import Actor, Approximator
from rlrun.agent.architecture import Architecture
from rlrun.agent.dense import backward, forward
from rlrun.agent.dense.inputs import FEW_FEATURES, SPARSE, Inputs
from rlrun.agent.dense.layers import Dense, share_weights
from rlrun.agent.dense.patches import work_shape
from rlrun.agent.dense.tiles import empty_tiles
from rlrun.agent.network import QNetwork
from rlrun.agent.td import Batch
from rlrun.compiling import bind
from rlrun.config import AgentConfig

CACHE_LINE = 64


def aligned(*shape: int) -> np.ndarray:
    """Zeros that start on a cache line. A vector load that straddles two takes twice as long."""
    memory = np.zeros(math.prod(shape) + CACHE_LINE, np.float32)
    start = -memory.ctypes.data % CACHE_LINE // memory.itemsize
    return memory[start : start + math.prod(shape)].reshape(shape)


def unit_count(dense: Dense) -> int:
    return int(dense.layers[-1]["unit"] + dense.layers[-1]["units"])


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


def dense_actor(
    architecture: Architecture,
    dense: Dense,
    weights: np.ndarray,
    raw: np.ndarray,
    masks: np.ndarray,
) -> Actor:
    inputs, unpacking = _unpacked(architecture, raw)
    q = np.zeros((len(inputs), dense.layers[-1]["outputs"] - dense.dueling), np.float32)
    greedy, units = np.zeros(len(inputs), np.int64), aligned(unit_count(dense) + inputs.shape[1])
    work = units, _empty_patches(dense, 1), dense.tiling and empty_tiles(dense.tiling, 1)
    act = bind(forward.act, dense, weights, *work, inputs, masks, q, greedy)
    return Actor(unpacking(act), q, greedy)


def _empty_patches(dense: Dense, batch: int) -> np.ndarray | None:
    shape = work_shape(dense, batch)
    return aligned(*shape) if shape else None


def _empty_inputs(raw: np.ndarray, dense: Dense) -> Inputs:
    batch, features = raw.shape
    by_column = dense.layers[0]["positions"] or features < FEW_FEATURES
    tiles = dense.tiling and empty_tiles(dense.tiling, batch)
    x = aligned(0 if by_column else batch, features)
    columns = aligned(features if by_column and not tiles else 0, batch)
    places = np.zeros(batch * features // SPARSE, np.uint64)
    return Inputs(tiles, x, columns, places, np.zeros(1, np.int64))


def _empty_pass(dense: Dense, batch: int) -> forward.Pass:
    return forward.Pass(
        units=aligned(unit_count(dense), batch),
        normed=aligned(unit_count(dense), batch),
        factors=aligned(len(dense.layers), batch),
        means=aligned(2, batch),
        patches=_empty_patches(dense, batch),
    )


class DenseApproximator(Approximator):
    def __init__(
        self, network: QNetwork, config: AgentConfig, batch: Batch, passes: list[int], dense: Dense
    ) -> None:
        super().__init__(network, config)
        self._dense, size = dense, sum(weights.numel() for weights in network.parameters())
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
        kept, spare = (_empty_pass(dense, config.batch_size) for _ in range(2))
        inputs, unpacking = _unpacked(network.architecture, batch.inputs)
        sides = tuple(_empty_inputs(raw, dense) for raw in inputs)
        arrays = self._weights, np.array(passes), kept, spare, sides, inputs, batch.q
        self._predict = unpacking(bind(forward.predict, dense, *arrays))
        self._update = bind(
            backward.update, dense, self._optimiser, sides[0], kept, spare, batch.gradient
        )

    def actor(self, inputs: np.ndarray, masks: np.ndarray) -> Actor:
        return dense_actor(self.online.architecture, self._dense, self._weights[0], inputs, masks)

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
