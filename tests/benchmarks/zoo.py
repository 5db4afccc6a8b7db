"""Whole-process seconds, one core each: rlrun beside Stable-Baselines3 on RL Zoo's settings."""

import sys
import tempfile
from statistics import median

from tests.benchmarks.timing import RLRUN, measure, peer, print_header, print_row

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


def zoo_run(env):
    settings = dict(zip(KEYS, ZOO[env], strict=True))
    settings |= {"policy_kwargs": {"net_arch": [256, 256]}, "seed": 0, "episodes": 20}
    measured, result = peer("peer_sb3.py", settings)
    return measured.seconds - result["scoring_seconds"], result["score"]


def rlrun_seconds(env):
    with tempfile.TemporaryDirectory() as folder:
        runs = (measure([*RLRUN, f"env={env}", f"seed={seed}"], cwd=folder) for seed in range(3))
        return median(run.seconds for run in runs)


def main(envs):
    print_header("Whole process, one core", "env", "rlrun s", "RL Zoo s", "sooner", "Zoo's score")
    for env in envs:
        ours = rlrun_seconds(env)
        theirs, score = zoo_run(env) if env in ZOO else (float("nan"),) * 2
        print_row(env, f"{ours:.1f}", f"{theirs:.0f}", f"{theirs / ours:.1f}x", f"{score:.0f}")


if __name__ == "__main__":
    main(sys.argv[1:] or ["puckworld", "puckworld_book", *ZOO])
