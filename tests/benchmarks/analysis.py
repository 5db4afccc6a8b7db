"""Time and peak memory of `rlrun plot` and `rlrun compare`: python -m tests.benchmarks.analysis"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

MAXRSS_PER_MEGABYTE = 1e6 if sys.platform == "darwin" else 1e6 / 1024
# Configurations, seeds of each, and episodes of each run.
CASES = {
    "one run": (1, 1, 400),
    "1,000 runs: 2 configurations": (2, 500, 400),
    "1,000 runs: 200 configurations": (200, 5, 400),
    "one run of 5 million episodes": (1, 1, 5_000_000),
}


def write_case(path, configurations, seeds, episodes):
    from tests.analysis.synthetic import write_learning_run

    for job in range(configurations * seeds):
        settings = {"agent.batch_size": 32 + job // seeds}
        evaluations = max(40, episodes // 1000)
        write_learning_run(
            path / str(job), job % seeds, settings, episodes=episodes, evaluations=evaluations
        )


def measure(*arguments):
    """Wall seconds, CPU seconds and peak megabytes of one command."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "rlrun", *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"rlrun {arguments[0]} failed")
    cpu = usage.ru_utime + usage.ru_stime
    return time.perf_counter() - start, cpu, usage.ru_maxrss / MAXRSS_PER_MEGABYTE


def main():
    print(f"{'':32}{'':8}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}")
    for name, case in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            # A child's peak memory starts from its parent's, so this process must stay small.
            with ProcessPoolExecutor(1) as writer:
                writer.submit(write_case, Path(folder), *case).result()
            for command in ("plot", "compare"):
                wall, cpu, megabytes = measure(command, folder)
                print(f"{name:32}{command:8}{wall:8.2f}{cpu:8.2f}{megabytes:9.0f}", flush=True)


if __name__ == "__main__":
    main()
