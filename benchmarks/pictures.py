"""Scores from pixels on the shipped settings, and the whole process's time on one core.

python -m benchmarks.pictures [TASK...]
"""

import json
import sys
import tempfile
from statistics import median
from typing import NamedTuple

from benchmarks import minatar_games
from benchmarks.timing import RLRUN, measure, print_header, print_row


class Task(NamedTuple):
    overrides: str
    seeds: range  # Tuning saw 100 and up, and 0 to 3 on Pong.
    episodes: int


MINATAR = f"env=gym env.id={minatar_games.__name__}"
TASKS = {
    "Pong": Task("env=atari", range(4, 7), 30),
    **{name: Task(f"{MINATAR}:{name}", range(10, 13), 100) for name in minatar_games.GAMES},
    "MinSeaquest10": Task(f"{MINATAR}:MinSeaquest schedule.minutes=10", range(10, 13), 100),
    "PuckWorld": Task("env=puckworld network=cnn", range(10, 15), 100),
    **{
        game: Task(f"env=atari env.id=ALE/{game}-v5", range(4, 5), 30)
        for game in ("Breakout", "Qbert", "Seaquest")
    },
}


def score(folder, task, *options):
    command = [*RLRUN, "eval", folder, "--episodes", task.episodes, "--json", *options]
    return json.loads(measure(command).output)["return_mean"]


def main(names):
    print_header("From pixels, one core", "task", "random", "median", "each seed", "seconds")
    for name in names:
        task, scores, seconds = TASKS[name], [], []
        for seed in task.seeds:
            with tempfile.TemporaryDirectory() as folder:
                words = [*task.overrides.split(), f"seed={seed}", f"hydra.run.dir={folder}"]
                seconds.append(measure([*RLRUN, *words]).seconds)
                scores.append(score(folder, task))
                if seed == task.seeds[0]:
                    chance = score(folder, task, "--policy", "random")
        listed = ", ".join(f"{each:.1f}" for each in scores)
        times = ", ".join(f"{each:.0f}" for each in seconds)
        print_row(name, f"{chance:.1f}", f"{median(scores):.1f}", listed, times)


if __name__ == "__main__":
    main(sys.argv[1:] or TASKS)
