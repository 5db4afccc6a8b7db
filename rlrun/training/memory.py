"""How much memory this process may really use."""

from pathlib import Path

import psutil

CGROUPS = Path("/sys/fs/cgroup")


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
