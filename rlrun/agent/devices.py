"""Picking the device, the precision and the approximator for a network."""

from collections.abc import Iterator
from contextlib import contextmanager

import scipy.linalg  # noqa: F401  Numba's BLAS is SciPy's, which must be loaded to be limited.
import torch
from threadpoolctl import threadpool_limits

from rlrun.agent.approximator import Approximator
from rlrun.agent.architecture import Architecture
from rlrun.agent.autograd import TorchApproximator
from rlrun.agent.dense import DenseApproximator
from rlrun.agent.network import QNetwork
from rlrun.config import Config
from rlrun.errors import UserError

# Below about this many parameters, launching GPU kernels or casting to bfloat16 costs more than
# the arithmetic that it saves.
LARGE_NETWORK = 1_000_000


def pick_device(name: str, architecture: Architecture) -> torch.device:
    if name == "auto":
        heavy = architecture.conv or architecture.parameter_count() > LARGE_NETWORK
        return torch.device("cuda" if heavy and torch.cuda.is_available() else "cpu")
    present = ["cpu"]
    if accelerator := torch.accelerator.current_accelerator(check_available=True):
        numbered = (f"{accelerator.type}:{i}" for i in range(torch.accelerator.device_count()))
        present += [accelerator.type, *numbered]
    if name not in present:
        raise UserError(f"device={name} is not available here. Use auto, {', '.join(present)}.")
    return torch.device(name)


def make_approximator(network: QNetwork, config: Config) -> Approximator:
    architecture, precision = network.architecture, config.network.precision
    device = pick_device(config.device, architecture)
    bfloat16 = precision == "bfloat16" or (
        precision == "auto"
        and device.type == "cpu"
        and bool(architecture.conv)
        and architecture.parameter_count() > LARGE_NETWORK
        and torch.cpu.get_capabilities().get("avx512_bf16", False)
    )
    if device.type == "cpu" and not architecture.conv and not bfloat16:
        return DenseApproximator(network, config.agent)
    return TorchApproximator(network, config.agent, device, bfloat16)


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Sums round differently over more threads, so the count is a setting and not the machine's."""
    torch.set_num_threads(count)
    with threadpool_limits(count, user_api="blas"):
        yield
