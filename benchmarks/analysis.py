"""Time and peak memory of `rlrun plot` and `rlrun compare`: python -m benchmarks.analysis"""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.timing import RLRUN, measure, print_header, print_row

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


def main():
    print_header("Analysis of synthetic runs, one core", "input", "command", "seconds", "peak MB")
    for name, case in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            # A child's peak memory starts from its parent's, so this process must stay small.
            with ProcessPoolExecutor(1) as writer:
                writer.submit(write_case, Path(folder), *case).result()
            for command in ("plot", "compare"):
                measured = measure([*RLRUN, command, folder])
                print_row(name, command, f"{measured.seconds:.1f}", f"{measured.peak_mb:.0f}")


if __name__ == "__main__":
    main()
