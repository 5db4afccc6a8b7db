"""Picking the device, the precision and the approximator for a network."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Literal

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features

from rlrun.agent import blas
from rlrun.agent.approximator import Actor, Approximator
from rlrun.agent.architecture import LARGE_NETWORK, Architecture
from rlrun.agent.autograd import TorchApproximator, torch_actor
from rlrun.agent.dense.approximator import DenseApproximator, aligned, dense_actor
from rlrun.agent.dense.layers import Dense, describe, share_weights
from rlrun.agent.graphs import GraphApproximator
from rlrun.agent.network import QNetwork
from rlrun.agent.td import Batch
from rlrun.config import Config
from rlrun.errors import UserError


def pick_device(name: str, architecture: Architecture) -> torch.device:
    if name == "auto":
        return torch.device(
            "cuda" if architecture.is_heavy and torch.cuda.is_available() else "cpu"
        )
    present = ["cpu"]
    if accelerator := torch.accelerator.current_accelerator(check_available=True):
        numbered = (f"{accelerator.type}:{i}" for i in range(torch.accelerator.device_count()))
        present += [accelerator.type, *numbered]
    if name not in present:
        raise UserError(f"device={name} is not available here. Use auto, {', '.join(present)}.")
    return torch.device(name)


def pick_precision(config: Config, architecture: Architecture) -> Literal["float32", "bfloat16"]:
    if config.network.precision != "auto":
        return config.network.precision
    is_large = architecture.conv and architecture.parameter_count() > LARGE_NETWORK
    device = pick_device(config.device, architecture)
    return "bfloat16" if is_large and has_quick_bfloat16(device) else "float32"


def has_quick_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and get_host_cpu_features().get("avx512bf16", False)


def make_approximator(
    network: QNetwork, config: Config, batch: Batch, passes: list[int]
) -> Approximator:
    if dense := _compiled(network, config):
        return DenseApproximator(network, config.agent, batch, passes, dense)
    device = pick_device(config.device, network.architecture)
    bfloat16 = pick_precision(config, network.architecture) == "bfloat16"
    can_capture = device.type == "cuda" and not network.architecture.module
    kind = GraphApproximator if can_capture else TorchApproximator
    return kind(network, config.agent, batch, passes, device, bfloat16)


def _compiled(network: QNetwork, config: Config) -> Dense | None:
    device = pick_device(config.device, network.architecture)
    fits = device.type == "cpu" and pick_precision(config, network.architecture) == "float32"
    return describe(network) if fits else None


def learns_in_background(network: QNetwork, config: Config) -> bool:
    """The kernels' products are too small to share out. Dense updates are too short to pass on."""
    return bool(config.threads > 1 and network.architecture.conv and _compiled(network, config))


def make_actor(network: QNetwork, inputs: np.ndarray, masks: np.ndarray) -> Actor:
    """For a network of its own, on the CPU. The weights may move to the kernels' memory."""
    if dense := describe(network):
        weights = aligned(sum(weights.numel() for weights in network.parameters()))
        return dense_actor(
            network.architecture, dense, share_weights(network, weights), inputs, masks
        )
    return torch_actor(network.eval(), inputs, masks)


@contextmanager
def reproducibly(threads: int) -> Iterator[None]:
    """Sums round differently over more threads, so the count is a setting and not the machine's.

    Left to itself, cuDNN would add in any order, and would round float32 to TF32.
    """
    cudnn: Any = torch.backends.cudnn
    with ExitStack() as undo:
        undo.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(threads)
        undo.enter_context(blas.libraries().limit(limits=threads))
        for name, value in (("benchmark", False), ("deterministic", True)):
            undo.callback(setattr, cudnn, name, getattr(cudnn, name))
            setattr(cudnn, name, value)
        # `allow_tf32` cannot be read, as `cudnn.flags` does, unless it agrees with these two.
        for layers in (cudnn.conv, cudnn.rnn):
            undo.callback(setattr, layers, "fp32_precision", layers.fp32_precision)
        undo.callback(setattr, cudnn, "allow_tf32", cudnn.conv.fp32_precision == "tf32")
        cudnn.allow_tf32 = False
        cudnn.conv.fp32_precision = cudnn.rnn.fp32_precision = "ieee"
        yield
