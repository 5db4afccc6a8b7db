"""How well the general defaults learn, on tasks that they have no settings for.

python -m benchmarks.suite [rlrun] [peers] [ablation]
"""

import sys
import tempfile
from statistics import fmean, median

from joblib import Parallel, delayed

import rlrun
from benchmarks.suite import tasks
from benchmarks.timing import peer, print_header, print_row

SOLVED = 0.95
SEEDS, ABLATION_SEEDS = range(5, 10), range(100, 102)  # Tuning saw 0 to 4, and 100 and up.
GROUPS = {
    "core": tasks.CORE,
    "further": tasks.FURTHER,
    "held out": tasks.HELD_OUT,
    "units": tasks.UNITS,
    "exploration": tasks.EXPLORATION,
}
PARTS = [
    "network.dueling=false",
    "agent.cut_returns=false",
    "agent.normalize_inputs=false",
    "network.layer_norm=false",
    "agent.normalize_values=false",
    "agent.n_step=1",
    "agent.advantage_learning=0",
    "agent.loss=mse",
    "agent.target_tau=null",
    "agent.exploration_hold=1",
    "agent.novelty_share=0",
    "+recipe=plain",
]
ABLATED = ["MountainCar", "LunarLander", "PuckWorld", "Inventory", "SlipperyCliff", "Balance"]
ABLATED += ["SwingUp", "DeepSea", "CartPoleThousandths", "FrozenLake8x8", "Taxi", "DoorKey"]


def train(name, seed, *overrides):
    """The last policy's share of the way from low to good, and the seconds that training took."""
    with tempfile.TemporaryDirectory() as folder:
        task = f"env.id={tasks.__name__}:suite/{name}"
        run = rlrun.train("env=gym", task, f"seed={seed}", *overrides, folder=folder)
        policy = run.policy()
    score = tasks.score(name, lambda observation, _: policy.act(observation))
    return tasks.TASKS[name].share(score), run.record.train_seconds


def defaults(parallel):
    print_header(f"Seeds {SEEDS[0]} to {SEEDS[-1]}", "group", "task", "solved", "shares", "seconds")
    for group, members in GROUPS.items():
        found = iter(parallel(delayed(train)(name, seed) for name in members for seed in SEEDS))
        for name in members:
            shares, seconds = zip(*(next(found) for _ in SEEDS), strict=True)
            solved = f"{sum(share >= SOLVED for share in shares)}/{len(SEEDS)}"
            listed = " ".join(f"{share:.2f}" for share in shares)
            print_row(group, name, solved, listed, f"{median(seconds):.1f}")


def peers(parallel):
    print_header("Stable-Baselines3 at its defaults, seed 0", "task", "DQN", "PPO")
    for name, task in (tasks.CORE | tasks.FURTHER | tasks.HELD_OUT).items():
        settings = ({"task": name, "algorithm": algorithm} for algorithm in ("DQN", "PPO"))
        found = parallel(delayed(peer)("suite/peer.py", each, cores=0) for each in settings)
        print_row(name, *(f"{task.share(result['score']):.2f}" for _, result in found))


def ablation(parallel):
    print_header("Each part turned off", "override", "solved", "mean share, to 1", "unsolved runs")
    jobs = [(name, seed) for name in ABLATED for seed in ABLATION_SEEDS]
    quick = ("schedule.eval_every=0", "schedule.eval_episodes=1")
    for part in ["agent=ddqn", *PARTS]:
        shares = [
            share for share, _ in parallel(delayed(train)(*job, part, *quick) for job in jobs)
        ]
        missed = [f"{job[0]} {x:.2f}" for job, x in zip(jobs, shares, strict=True) if x < SOLVED]
        mean = fmean(min(max(share, 0), 1) for share in shares)
        print_row(part, f"{len(jobs) - len(missed)}/{len(jobs)}", f"{mean:.3f}", ", ".join(missed))


if __name__ == "__main__":
    with Parallel(-1, batch_size=1) as workers:
        for word in sys.argv[1:] or ["rlrun", "peers"]:
            {"rlrun": defaults, "peers": peers, "ablation": ablation}[word](workers)
