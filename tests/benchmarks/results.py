"""The last checkpoint's score on seeds that tuning never used: `make results`."""

import sys
import tempfile
from statistics import median

from joblib import Parallel, delayed

import rlrun
from rlrun.policies.trained import Trained
from rlrun.runs.folder import RunFolder
from tests.benchmarks.timing import print_header, print_row

ENVS = ("puckworld", "puckworld_book", "cartpole", "mountaincar", "acrobot", "lunarlander")
SEEDS = range(20, 40)  # Tuning saw 0 to 19, and 100 and up.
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
        for agent in ("ddqn", "dqn"):
            jobs = (delayed(score)(f"env={env}", f"agent={agent}", f"seed={s}") for s in SEEDS)
            scores, (threshold, *_) = zip(*Parallel(-1, batch_size=1)(jobs), strict=True)
            misses = [
                f"seed {seed}: {s:.1f}"
                for seed, s in zip(SEEDS, scores, strict=True)
                if s < threshold
            ]
            summary = f"{median(scores):.1f}", f"{min(scores):.1f}", "; ".join(misses)
            solved = f"{len(SEEDS) - len(misses)}/{len(SEEDS)}"
            print_row(env, agent, f"{threshold:.1f}", solved, *summary)


if __name__ == "__main__":
    main(sys.argv[1:] or ENVS)
