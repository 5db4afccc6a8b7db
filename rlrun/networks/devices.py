"""Picking the device, the precision and the approximator for a network."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features

from rlrun.config import Config
from rlrun.errors import UserError
from rlrun.networks import blas
from rlrun.networks.approximator import Approximator, Forward, Passes
from rlrun.networks.architecture import LARGE_NETWORK, Architecture
from rlrun.networks.autograd import TorchApproximator, torch_forward
from rlrun.networks.compiled.approximator import CompiledApproximator, aligned, compiled_forward
from rlrun.networks.compiled.layers import describe, share_weights
from rlrun.networks.graphs import GraphApproximator
from rlrun.networks.network import QNetwork


def pick_device(name: str, architecture: Architecture) -> torch.device:
    if name == "auto":
        on_gpu = architecture.wants_cuda(name) and torch.cuda.is_available()
        return torch.device("cuda" if on_gpu else "cpu")
    present = ["cpu"]
    if accelerator := torch.accelerator.current_accelerator(check_available=True):
        numbered = (f"{accelerator.type}:{i}" for i in range(torch.accelerator.device_count()))
        present += [accelerator.type, *numbered]
    if name not in present:
        raise UserError(f"device={name} is not available here. Use auto, {', '.join(present)}.")
    return torch.device(name)


def has_quick_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and get_host_cpu_features().get("avx512bf16", False)


class Backend:
    """Where a network learns, and in what precision."""

    def __init__(self, network: QNetwork, config: Config) -> None:
        self._network, self._config, architecture = network, config, network.architecture
        self.device = pick_device(config.device, architecture)
        self.precision = config.network.precision
        if self.precision == "auto":
            is_large = architecture.conv and architecture.parameter_count() > LARGE_NETWORK
            is_quicker = is_large and has_quick_bfloat16(self.device)
            self.precision = "bfloat16" if is_quicker else "float32"
        suits_kernels = self.device.type == "cpu" and self.precision == "float32"
        self._layout = describe(network) if suits_kernels else None
        # The kernels' products are too small to share out. Dense updates are too short to pass on.
        self.in_background = bool(config.threads > 1 and architecture.conv and self._layout)

    def approximator(self, passes: Passes) -> Approximator:
        network, agent = self._network, self._config.agent
        if self._layout:
            return CompiledApproximator(network, agent, passes, self._layout)
        can_capture = self.device.type == "cuda" and not network.architecture.module
        kind = GraphApproximator if can_capture else TorchApproximator
        return kind(network, agent, passes, self.device, self.precision == "bfloat16")


def make_forward(network: QNetwork, inputs: np.ndarray) -> Forward:
    """For a network of its own, on the CPU. The weights may move to the kernels' memory."""
    if layout := describe(network):
        weights = aligned(sum(weights.numel() for weights in network.parameters()))
        share_weights(network, weights)
        return compiled_forward(network.architecture, layout, weights, inputs)
    return torch_forward(network.eval(), inputs)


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
