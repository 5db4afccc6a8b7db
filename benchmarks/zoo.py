"""Whole-process seconds, one core each: rlrun beside Stable-Baselines3 on RL Zoo's settings.

The two differ in their networks and their steps, so this is not equal work.
"""

import json
import sys
import tempfile
from pathlib import Path
from statistics import median

from joblib import Parallel, delayed

from benchmarks.timing import RLRUN, measure, peer, print_header, print_row

# From hyperparams/dqn.yml in rl_zoo3. All use two hidden layers of 256.
KEYS = ("env", "steps", "learning_rate", "batch_size", "buffer_size", "learning_starts", "gamma")
KEYS += ("target_update_interval", "train_freq", "gradient_steps")
KEYS += ("exploration_fraction", "exploration_final_eps")
ZOO = {
    "cartpole": ("CartPole-v1", 50_000, 2.3e-3, 64, 100_000, 1000, 0.99, 10, 256, 128, 0.16, 0.04),
    "mountaincar": (
        "MountainCar-v0",
        120_000,
        4e-3,
        128,
        10_000,
        1000,
        0.98,
        600,
        16,
        8,
        0.2,
        0.07,
    ),
    "acrobot": ("Acrobot-v1", 100_000, 6.3e-4, 128, 50_000, 0, 0.99, 250, 4, -1, 0.12, 0.1),
    "lunarlander": ("LunarLander-v3", 100_000, 6.3e-4, 128, 50_000, 0, 0.99, 250, 4, -1, 0.12, 0.1),
}


def zoo_run(env, seed):
    settings = dict(zip(KEYS, ZOO[env], strict=True))
    settings |= {"policy_kwargs": {"net_arch": [256, 256]}, "seed": seed, "episodes": 20}
    measured, result = peer("peer_sb3.py", settings, cores=0)
    return measured.seconds - result["scoring_seconds"], result["score"]


def rlrun_run(env, seed):
    with tempfile.TemporaryDirectory() as folder:
        command = [*RLRUN, f"env={env}", f"seed={seed}", f"hydra.run.dir={folder}"]
        seconds = measure(command, cores=0).seconds
        return seconds, json.loads(Path(folder, "run.json").read_text())["final_return"]


def main(envs):
    columns = ("env", "rlrun s", "rlrun's scores", "RL Zoo s", "Zoo's scores", "sooner")
    print_header("Whole process, median of three seeds, a run on each core", *columns)
    for env in envs:
        cells, medians = [], []
        jobs = [delayed(run)(env, seed) for run in (zoo_run, rlrun_run) for seed in range(3)]
        found = Parallel(-1, backend="threading")(jobs)
        for runs in (found[3:], found[:3]):
            seconds, scores = zip(*runs, strict=True)
            medians.append(median(seconds))
            cells += f"{medians[-1]:.1f}", ", ".join(f"{score:.0f}" for score in scores)
        print_row(env, *cells, f"{medians[1] / medians[0]:.1f}x")


if __name__ == "__main__":
    main(sys.argv[1:] or ZOO)
