"""How well the general defaults learn, on tasks that they have no settings for.

python -m benchmarks.suite [rlrun] [peers] [heads] [ablation]
"""

import sys
import tempfile
from statistics import median

from joblib import Parallel, delayed

import rlrun
from benchmarks.suite import tasks
from benchmarks.timing import peer, print_header, print_row

SOLVED = 0.95
SEEDS = range(10, 15)  # Tuning saw 0 to 9, and 100 and up.
GROUPS = {
    "core": tasks.CORE,
    "further": tasks.FURTHER,
    "held out": tasks.HELD_OUT,
    "games": tasks.GAMES,
    "held-out games": tasks.HELD_OUT_GAMES,
    "units": tasks.UNITS,
    "exploration": tasks.EXPLORATION,
}
# Each part, and the tasks that it is there for.
PARTS = {
    "agent.loss=huber": ["PuckWorld", "Maintenance"],
    "agent.cautious_share=0": ["FlappyBird", "Taxi"],
    "agent.stay_persistence=0": ["2048", "DoorKey8x8"],
    "agent.rewards_to_trust=0": ["DoorKey8x8", "DeepSea"],
    "env.board=false": ["Snake"],
    "inputs=board": ["2048", "DoorKey8x8"],
    "network.dueling=false": ["FrozenLake8x8", "Balance"],
    "agent.cut_returns=false": ["MountainCar", "SlipperyCliff"],
    "agent.normalize_inputs=false": ["CartPoleFarOff", "FlappyBird"],
    "network.layer_norm=false": ["LunarLander", "Balance"],
    "agent.normalize_values=false": ["MountainCar", "Inventory"],
    "agent.n_step=1": ["MountainCar", "Balance"],
    "agent.advantage_learning=0": ["PuckWorld", "Balance"],
    "agent.target_tau=null": ["Balance", "FlappyBird"],
    "agent.exploration_hold=1": ["MountainCar", "FrozenLake8x8"],
    "agent.novelty_share=0": ["DeepSea"],
}


def train(name, seed, *overrides):
    """The last policy's share of the way from low to good, and the seconds that training took."""
    with tempfile.TemporaryDirectory() as folder:
        task = f"env.id={tasks.__name__}:suite/{name}"
        run = rlrun.train("env=gym", task, f"seed={seed}", *overrides, folder=folder)
        policy = run.policy()
    score = tasks.score_policy(name, policy)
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
    for name, task in (tasks.CORE | tasks.FURTHER | tasks.HELD_OUT | tasks.GAMES).items():
        settings = ({"task": name, "algorithm": algorithm} for algorithm in ("DQN", "PPO"))
        found = parallel(delayed(peer)("suite/peer.py", each, cores=0) for each in settings)
        print_row(name, *(f"{task.share(result['score']):.2f}" for _, result in found))


def heads(parallel):
    agents = "ddqn", "c51", "qrdqn"
    print_header(f"Share and seconds of each head, seed {SEEDS[0]}", "task", *agents)
    for name in tasks.CORE:
        found = parallel(delayed(train)(name, SEEDS[0], f"agent={agent}") for agent in agents)
        print_row(name, *(f"{share:.2f} in {seconds:.0f} s" for share, seconds in found))


def ablation(parallel):
    print_header(f"Each part turned off, seed {SEEDS[0]}", "override", "task", "share", "without")
    for part, names in PARTS.items():
        for name in names:
            found = parallel(delayed(train)(name, SEEDS[0], *words) for words in ([], [part]))
            print_row(part, name, *(f"{share:.2f}" for share, _ in found))


if __name__ == "__main__":
    with Parallel(-1, batch_size=1) as workers:
        for word in sys.argv[1:] or ["rlrun", "peers"]:
            {"rlrun": defaults, "peers": peers, "heads": heads, "ablation": ablation}[word](workers)
