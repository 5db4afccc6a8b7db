"""The last checkpoint's score on seeds that tuning never used: `make results`."""

import sys
import tempfile
from statistics import median

from joblib import Parallel, delayed

import rlrun
from benchmarks.timing import print_header, print_row
from rlrun.policies.trained import Trained
from rlrun.runs.folder import RunFolder

# Seeds that each one's tuning never saw.
ENVS = dict.fromkeys(
    ("puckworld", "puckworld_book", "cartpole", "mountaincar", "acrobot"), range(20, 40)
)
ENVS["cartpole"] = range(60, 80)
ENVS["lunarlander"] = range(40, 60)
EPISODES = range(10_000, 10_100)  # Those of `rlrun eval`.
QUICK = ("schedule.eval_every=0", "schedule.eval_episodes=1")  # These do not change training.


def score(*overrides):
    """Trained afresh, so that no result can come from older code."""
    with tempfile.TemporaryDirectory() as folder:
        run = rlrun.train(*overrides, *QUICK, folder=folder)
        summary = Trained.load(RunFolder(run.path), "last", {}).score(EPISODES)
    return summary["return_mean"], summary["threshold"]


def main(envs):
    columns = ("env", "agent", "threshold", "solved", "median", "worst", "misses")
    print_header(f"Mean of {len(EPISODES)} fresh episodes", *columns)
    for env in envs:
        seeds = ENVS[env]
        for agent in ("ddqn", "dqn"):
            jobs = (delayed(score)(f"env={env}", f"agent={agent}", f"seed={s}") for s in seeds)
            scores, (threshold, *_) = zip(*Parallel(-1, batch_size=1)(jobs), strict=True)
            misses = [
                f"seed {seed}: {s:.1f}"
                for seed, s in zip(seeds, scores, strict=True)
                if s < threshold
            ]
            summary = f"{median(scores):.1f}", f"{min(scores):.1f}", "; ".join(misses)
            solved = f"{len(seeds) - len(misses)}/{len(seeds)}"
            print_row(env, agent, f"{threshold:.1f}", solved, *summary)


if __name__ == "__main__":
    main(sys.argv[1:] or ENVS)
