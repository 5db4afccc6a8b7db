"""The last checkpoint's score on seeds that tuning never used: `make results`.

Sweeps stay in outputs/results, so a second call scores them without training again.
"""

import contextlib
import io
import json
import subprocess
import sys
from statistics import median

from joblib import Parallel, delayed

from rlrun.cli.main import dispatch
from tests.benchmarks.timing import RLRUN, ROOT, print_header, print_row

ENVS = ("puckworld", "puckworld_book", "cartpole", "mountaincar", "acrobot", "lunarlander")
SEEDS = 20  # From 0. Tuning used 100 and up.


def score(run):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        dispatch(["eval", str(run), "--json"])
    return json.loads(out.getvalue())["return_mean"]


def main(envs):
    print_header(
        "Mean of 100 fresh episodes", "env", "agent", "solved", "median", "worst", "misses"
    )
    for env in envs:
        for agent in ("ddqn", "dqn"):
            sweep = ROOT / "outputs/results" / env / agent
            words = [f"env={env}", f"agent={agent}", f"seed=range({SEEDS})"]
            command = [*RLRUN, "-m", *words, f"hydra.sweep.dir='{sweep}'"]
            subprocess.run(command, check=True, capture_output=True)
            scores = Parallel(-1)(delayed(score)(sweep / str(seed)) for seed in range(SEEDS))
            solved = json.loads((sweep / "0/run.json").read_text())["config"]["env"][
                "solved_return"
            ]
            misses = [f"seed {seed}: {s:.1f}" for seed, s in enumerate(scores) if s < solved]
            summary = f"{median(scores):.1f}", f"{min(scores):.1f}", "; ".join(misses)
            print_row(env, agent, f"{SEEDS - len(misses)}/{SEEDS}", *summary)


if __name__ == "__main__":
    main(sys.argv[1:] or ENVS)
