"""Steps a second on CartPole, one core each: rlrun beside Stable-Baselines3 and rejax."""

import sys
import time
from functools import partial
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import ROOT, peer, print_header, print_row, training_speed

REJAX_PYTHON = ROOT / ".venv-rejax/bin/python"
MEMORY, SYNC, EPSILON, LR = 10_000, 500, 0.05, 1e-3
REPEATS = 3


class Workload(NamedTuple):
    hidden: list
    batch: int
    train_every: int
    steps: int  # For rlrun. The peers take fewer, so that all run for some seconds.


WORKLOADS = {
    "tiny": Workload([32], 128, 1, 100_000),
    "small": Workload([64, 64], 64, 1, 50_000),
    "sparse": Workload([120, 84], 128, 10, 100_000),
    "wide": Workload([256, 256], 64, 2, 20_000),
    "odd": Workload([100, 50, 25], 48, 3, 80_000),
}


def rlrun_speed(workload, *overrides):
    return training_speed(
        "env=cartpole",
        "+recipe=plain",
        "schedule=constant",
        f"network.hidden={workload.hidden}",
        f"agent.batch_size={workload.batch}",
        f"agent.replay_capacity={MEMORY}",
        f"agent.lr={LR}",
        "agent.gamma=0.99",
        f"schedule.total_steps={workload.steps}",
        f"schedule.train_every={workload.train_every}",
        f"schedule.target_sync_every={SYNC}",
        f"schedule.epsilon_start={EPSILON}",
        f"schedule.warmup_steps={workload.batch}",
        "schedule.lr_end_factor=1",
        "schedule.eval_every=0",
        "schedule.eval_episodes=1",
        *overrides,
    )


def sb3_speed(workload):
    settings = {
        "env": "CartPole-v1",
        "steps": workload.steps // 20,
        "policy_kwargs": {"net_arch": workload.hidden},
        "batch_size": workload.batch,
        "buffer_size": MEMORY,
        "learning_rate": LR,
        "learning_starts": 0,
        "train_freq": workload.train_every,
        "target_update_interval": SYNC,
        "exploration_initial_eps": EPSILON,
        "exploration_final_eps": EPSILON,
    }
    return peer("peer_sb3.py", settings)[1]["steps_per_second"]


def rejax_speed(workload):
    settings = {
        "hidden": workload.hidden,
        "total_timesteps": workload.steps // 4,
        "eval_freq": workload.steps // 4,
        "num_envs": workload.train_every,  # It updates after each step of them all.
        "batch_size": workload.batch,
        "buffer_size": MEMORY,
        "fill_buffer": workload.batch,
        "learning_rate": LR,
        "target_update_freq": SYNC,
        "eps_start": EPSILON,
        "eps_end": EPSILON,
    }
    return peer("peer_rejax.py", settings, REJAX_PYTHON)[1]["steps_per_second"]


def matrix_rate():
    """The core's best floating-point operations a second, on a large float32 product."""
    matrix, seconds = np.ones((1024, 1024), np.float32), []
    with threadpool_limits(1):
        for _ in range(20):
            start = time.perf_counter()
            matrix @ matrix
            seconds.append(time.perf_counter() - start)
    return 2 * 1024**3 / min(seconds)


def operations_a_step(workload):
    """In textbook Double DQN: three forward passes, and a backward one that costs two."""
    weights = sum(a * b for a, b in pairwise([4, *workload.hidden, 2]))
    return 2 * weights * (5 * workload.batch / workload.train_every + 1)


def typical(speed, *arguments):
    return median(speed(*arguments) for _ in range(REPEATS))


def extra_time(speed, off, on):
    """The two take turns, since a machine's pace can drift by more than they differ."""
    return median(speed(off) / speed(on) for _ in range(REPEATS)) - 1


def main(names):
    training_speed(
        "env=cartpole", "agent.prioritized=true", "schedule.total_steps=1000"
    )  # Compiles.
    peak = matrix_rate()
    print_header(
        f"Steps a second, median of {REPEATS}. The core's matrix rate is {peak / 1e9:.0f} GFLOP/s.",
        *("workload", "SB3 DQN", "rlrun DQN", "gain", "rejax DDQN", "rlrun DDQN", "gain"),
        "share of matrix rate",
    )
    for name in names:
        workload = WORKLOADS[name]
        sb3, dqn = typical(sb3_speed, workload), typical(rlrun_speed, workload, "agent=dqn")
        rejax = typical(rejax_speed, workload) if REJAX_PYTHON.exists() else np.nan
        ddqn = typical(rlrun_speed, workload, "agent=ddqn", f"env.num_envs={workload.train_every}")
        cells = f"{sb3:,.0f}", f"{dqn:,.0f}", f"{dqn / sb3:.1f}x"
        cells += f"{rejax:,.0f}", f"{ddqn:,.0f}", f"{ddqn / rejax:.1f}x"
        print_row(name, *cells, f"{ddqn * operations_a_step(workload) / peak:.0%}")
    on_small = partial(rlrun_speed, WORKLOADS["small"])
    priorities = extra_time(on_small, "agent.prioritized=false", "agent.prioritized=true")
    print(f"\nPriorities take {priorities:.0%} more time on small.")
    on_defaults = partial(
        training_speed,
        "env.id=tests.cases:AlwaysLegal",
        "schedule.total_steps=50000",
        "schedule.eval_every=0",
    )
    masks = extra_time(on_defaults, "env.action_mask=none", "env.action_mask=auto")
    print(f"Masks take {masks:.0%} more time, on the default settings.")


if __name__ == "__main__":
    main(sys.argv[1:] or WORKLOADS)
