"""agent.memory=true: its scores, its cost, and its time to a score beside RecurrentPPO.

python -m benchmarks.memory [scores] [cost] [peer]
"""

import sys
import tempfile
from statistics import median

from joblib import Parallel, delayed

import rlrun
from benchmarks.suite import tasks
from benchmarks.suite.__main__ import SEEDS, train
from benchmarks.timing import peer, print_header, print_row

MEMORY = "agent.memory=true"
PEERS_TIME = 12  # Times ours.


def scores(parallel):
    print_header(f"Seeds {SEEDS[0]} to {SEEDS[-1]}", "task", "scores", "seconds")
    for name, task in (tasks.MEMORY | tasks.HELD_OUT_MEMORY).items():
        found = parallel(delayed(train)(name, seed, MEMORY) for seed in SEEDS)
        listed = ", ".join(f"{task.low + share * (task.good - task.low):.2f}" for share, _ in found)
        print_row(name, listed, f"{median(seconds for _, seconds in found):.0f}")


def cost(parallel):
    print_header("Tasks that need no memory", "task", "without", "with")
    for name in ("CartPole", "MountainCar", "LunarLander", "Taxi", "DoorKey"):
        found = parallel(delayed(train)(name, SEEDS[0], *words) for words in ([], [MEMORY]))
        print_row(name, *(f"{share:.2f} in {seconds:.0f} s" for share, seconds in found))


def race(name):
    """Training seconds until an evaluation first reaches the goal."""
    with tempfile.TemporaryDirectory() as folder:
        task, goal = f"env.id={tasks.__name__}:suite/{name}", tasks.TASKS[name].good
        words = task, MEMORY, f"seed={SEEDS[0]}"
        run = rlrun.train(*words, folder=folder, callback=lambda row: row["return_mean"] >= goal)
    ours = run.record.train_seconds
    settings = {"task": name, "seconds": PEERS_TIME * ours}
    theirs = peer("peer_recurrent.py", settings, cores=0)[1]
    return (
        name,
        f"{run.score:.2f} in {ours:.1f} s",
        "{score:.2f} in {seconds:.0f} s".format(**theirs),
    )


def beside_the_peer(parallel):
    print_header("Time to the goal", "task", "rlrun", f"RecurrentPPO, for up to {PEERS_TIME}x that")
    for row in parallel(delayed(race)(name) for name in tasks.MEMORY):
        print_row(*row)


if __name__ == "__main__":
    with Parallel(-1, batch_size=1) as workers:
        for word in sys.argv[1:] or ["scores", "cost", "peer"]:
            {"scores": scores, "cost": cost, "peer": beside_the_peer}[word](workers)
