"""Every command's time and peak memory as a whole process, and how a sweep scales."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.timing import ENVIRONMENT, RLRUN, measure, peer, print_header, print_row

ATARI = "env=atari +recipe=nature agent.replay_capacity=2e4"
ATARI += " schedule.warmup_steps=4900 schedule.total_steps=5000"
COMMANDS = [
    "--help",
    "env=cartpol",
    "env=gym env.id=Pendulum-v1",
    "env=puckworld hydra.run.dir=small",
    "env=puckworld schedule.total_steps=700000 hydra.run.dir=long",
    "resume small schedule.total_steps=71000",
    "eval small",
    "watch small --out small.gif",
    "export small --out small.onnx",
    "plot small",
    f"{ATARI} schedule.eval_every=0 schedule.eval_episodes=1 hydra.run.dir=large",
    "resume large schedule.total_steps=5100",
    "eval large --episodes 1",
    "watch large --out large.gif",
    "export large --out large.onnx",
]
MISTAKES = COMMANDS[1:3]
JOBS = 16


def main():
    with tempfile.TemporaryDirectory() as folder:

        def rlrun(words, **options):
            return measure([*RLRUN, *words.split()], cwd=folder, **options)

        print_header("Commands, one core", "rlrun ...", "seconds", "peak MB")
        cold = measure(["env", f"NUMBA_CACHE_DIR={folder}/kernels", *RLRUN], cwd=folder)
        print_row("env=puckworld, compiling", f"{cold.seconds:.1f}", f"{cold.peak_mb:.0f}")
        rlrun("env=cartpole schedule.total_steps=100")
        for words in COMMANDS:
            measured = rlrun(words, expect=int(words in MISTAKES))
            print_row(words, f"{measured.seconds:.2f}", f"{measured.peak_mb:.0f}")

        def sweep(jobs, cores):
            """Its seconds in all, and those of them that were not training."""
            path = Path(folder, f"sweep_{jobs}_{cores}")
            words = f"-m env=cartpole seed=range({jobs}) hydra.sweep.dir={path}"
            seconds = rlrun(words, cores=cores).seconds
            records = (json.loads(file.read_text()) for file in path.glob("*/run.json"))
            return seconds, seconds - sum(record["train_seconds"] for record in records)

        (one, overhead), (two, _), (_, fixed) = sweep(JOBS, 1), sweep(JOBS, 2), sweep(4, 1)
        print(
            f"\n{JOBS} CartPole runs take {one:.1f} s on one core and {two:.1f} s on two: "
            f"{one / two:.2f}x. A job adds {(overhead - fixed) / (JOBS - 4):.2f} s to its training."
        )

        start, first = time.perf_counter(), Path(folder, "thousand/0/run.json")
        words = ["-m", "env=cartpole", "agent.lr=range(1,1001)", "hydra.sweep.dir=thousand"]
        with subprocess.Popen([*RLRUN, *words], cwd=folder, env=ENVIRONMENT) as process:
            while not first.exists():
                time.sleep(0.01)
            print(f"Of 1,000 jobs, the first starts after {time.perf_counter() - start:.1f} s.")
            process.terminate()

        ours = rlrun("env=gym env.id=CartPole-v1").seconds
        measured, found = peer("suite/peer.py", {"task": "CartPole", "algorithm": "PPO"})
        theirs = measured.seconds - found["scoring_seconds"]
        print(f"150,000 default steps of CartPole take {ours:.1f} s, and SB3's PPO {theirs:.1f} s.")


if __name__ == "__main__":
    main()
