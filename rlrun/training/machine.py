"""What a run needs of a machine, and what this one really has."""

from functools import cache
from pathlib import Path

import psutil

from rlrun.agent.replay import replay_bytes
from rlrun.errors import UserError
from rlrun.training.spec import RunSpec

CGROUPS = Path("/sys/fs/cgroup")
LIBRARY_BYTES = 500_000_000  # Python, torch and Numba.
CUDA_BYTES = 1_500_000_000  # Its libraries' own, on the machine and again on the GPU.
BYTES_A_PARAMETER = 4 * 12  # Weights, target, gradient and moments, and a save's copies.
BYTES_A_UNIT = 4 * 5  # For each sample in a batch.


def memory_needs(spec: RunSpec) -> dict[str, int]:
    """Bytes, by the setting that most decides them."""
    config, architecture = spec.config, spec.architecture
    inputs, masks = spec.interface.empty_rows(1)
    slot = replay_bytes(inputs.nbytes // architecture.stack + masks.nbytes)
    return {
        "agent.replay_capacity": slot * config.agent.replay_capacity,
        "agent.n_step": slot * 2 * config.env.num_envs * config.agent.n_step,
        "network.hidden": BYTES_A_PARAMETER * architecture.parameter_count(),
        "agent.batch_size": BYTES_A_UNIT * architecture.unit_count() * config.agent.batch_size,
    }


def memory_bytes(spec: RunSpec) -> int:
    gpu = CUDA_BYTES if spec.config.device.startswith("cuda") else 0
    return LIBRARY_BYTES + gpu + sum(memory_needs(spec).values())


def gpu_bytes(spec: RunSpec) -> int:
    needs = memory_needs(spec)
    return CUDA_BYTES + needs["network.hidden"] + needs["agent.batch_size"]


def check_memory(spec: RunSpec, limit: float, source: str) -> None:
    if (needed := memory_bytes(spec)) > limit:
        key, size = max(memory_needs(spec).items(), key=lambda need: need[1])
        raise UserError(
            f"This run needs {needed / 1e9:,.1f} GB of memory, and {limit / 1e9:,.1f} GB is all "
            f"{source}. Lower {key}, which accounts for {size / 1e9:,.1f} GB."
        )


def check_machine(spec: RunSpec) -> None:
    check_memory(spec, memory_limit(), "there is")
    if spec.config.device not in ("auto", "cpu"):
        from rlrun.networks.devices import pick_device  # Needs torch, which takes a second to load.

        pick_device(spec.config.device, spec.architecture)


@cache
def memory_limit() -> int:
    """The machine's memory, or the lower limit of a container, a cluster job or ulimit."""
    limits = [psutil.virtual_memory().total, *_cgroup_limits()]
    if psutil.LINUX:
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    return min(limit for limit in limits if limit > 0)


def memory_free() -> int:
    return min(psutil.virtual_memory().available, memory_limit())


def _cgroup_limits() -> list[int]:
    membership = Path("/proc/self/cgroup")
    groups = membership.read_text().splitlines() if membership.exists() else []
    folders = {Path(line.split(":", 2)[2].lstrip("/")) for line in groups}
    files = [
        file
        for folder in folders
        for level in (folder, *folder.parents)
        for file in (
            CGROUPS / level / "memory.max",
            CGROUPS / "memory" / level / "memory.limit_in_bytes",
        )
    ]
    texts = [file.read_text().strip() for file in files if file.exists()]
    return [int(text) for text in texts if text.isdigit()]
