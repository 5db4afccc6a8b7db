"""Slow simulators: copies in processes, timed runs, and how much a few steps teach.

python -m benchmarks.slow [copies] [minutes] [short] [highway]
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import gymnasium
from gymnasium.envs.box2d.lunar_lander import heuristic

import rlrun
from benchmarks.timing import RLRUN, ROOT, measure, peer, print_header, print_row

SEEDS = range(10, 15)  # Tuning saw 100 and up.
HIGHWAY_STEPS = 16_000
LANDER = "env.id=LunarLander-v3"


class Delayed(gymnasium.Wrapper):
    def __init__(self, env, seconds, computes):
        super().__init__(env)
        self.seconds, self.computes = seconds, computes

    def step(self, action):
        done = time.process_time() + self.seconds
        while self.computes and time.process_time() < done:
            pass
        time.sleep(0 if self.computes else self.seconds)
        return super().step(action)


def cartpole(seconds=0.002, computes=False):
    return Delayed(gymnasium.make("CartPole-v1"), seconds, computes)


def whole_process(*words, cores=2):
    """Its seconds, and its record."""
    with tempfile.TemporaryDirectory() as folder:
        seconds = measure([*RLRUN, *words, f"hydra.run.dir={folder}"], cores, ROOT).seconds
        return seconds, json.loads(Path(folder, "run.json").read_text())


def copies():
    print_header("Steps of 2 ms, on two cores", "steps", "a step", "1 copy", "8 copies", "sooner")
    for steps, computes in ((20_000, False), (100_000, False), (20_000, True)):
        job = "env.id=benchmarks.slow:cartpole", f"+env.kwargs.computes={computes}"
        one, eight = (
            whole_process(*job, f"schedule.total_steps={steps}", f"env.num_envs={count}")[0]
            for count in (1, 8)
        )
        print_row(
            f"{steps:,}",
            "computes" if computes else "waits",
            f"{one:.0f} s",
            f"{eight:.0f} s",
            f"{one / eight:.1f}x",
        )


def minutes():
    print_header("schedule.minutes=0.5", "run", "steps", "seconds")
    slow = "env.id=benchmarks.slow:cartpole"
    for words in (
        slow,
        f"{slow} env.num_envs=8",
        LANDER,
        "env.id=benchmarks.minatar_games:MinAsterix",
    ):
        seconds, record = whole_process(*words.split(), "schedule.minutes=0.5")
        print_row(words, f"{record['step']:,}", f"{seconds:.0f}")


def last_score(seed, *words, lengths, guide=None):
    """Each further length extends the run."""
    with tempfile.TemporaryDirectory() as folder:
        for steps in lengths:
            job = *words, f"seed={seed}", f"schedule.total_steps={steps}"
            scored = "schedule.eval_every=0", "schedule.eval_episodes=100"
            run = rlrun.train(*job, *scored, folder=folder, guide=guide)
        return f"{run.score:.0f}"


def short():
    print_header(f"100 episodes of each seed, from {SEEDS[0]} to {SEEDS[-1]}", "run", "scores")
    lander = gymnasium.make("LunarLander-v3")
    runs = {
        "MountainCar, 15,000 steps": ("env.id=MountainCar-v0", [15_000], None),
        "LunarLander, 20,000 steps": (LANDER, [20_000], None),
        "The same, with the heuristic": (LANDER, [20_000], lambda seen: heuristic(lander, seen)),
        "LunarLander, 150,000 steps": (LANDER, [150_000], None),
        "The same, extended from 15,000": (LANDER, [15_000, 150_000], None),
        "The same, guided to fire left": (LANDER, [150_000], lambda seen: 1),
    }
    for name, (task, lengths, guide) in runs.items():
        print_row(name, ", ".join(last_score(s, task, lengths=lengths, guide=guide) for s in SEEDS))


def highway():
    """The peer has the settings of highway-env's own DQN example."""
    print_header("highway-fast, scored on 50 episodes", "", "steps", "seconds", "score")
    task = "highway_env:highway-fast-v0"
    settings = {"env": task, "steps": 20_000, "policy_kwargs": {"net_arch": [256, 256]}}
    settings |= {"learning_rate": 5e-4, "buffer_size": 15_000, "learning_starts": 200, "gamma": 0.8}
    settings |= {"batch_size": 32, "train_freq": 1, "target_update_interval": 50}
    measured, found = peer("peer_sb3.py", settings | {"seed": 0, "episodes": 50}, cores=0)
    theirs = measured.seconds - found["scoring_seconds"]
    print_row("Stable-Baselines3", "20,000", f"{theirs:.0f}", f"{found['score']:.1f}")
    with tempfile.TemporaryDirectory() as folder:
        words = f"env.id={task}", f"schedule.total_steps={HIGHWAY_STEPS}", f"seed={SEEDS[0]}"
        words += "env.num_envs=8", "schedule.eval_every=0"  # The peer does not evaluate either.
        seconds = measure([*RLRUN, *words, f"hydra.run.dir={folder}"], cores=0).seconds
        scored = measure([*RLRUN, "eval", folder, "--episodes", 50, "--json"], cores=0).output
    print_row(
        "rlrun", f"{HIGHWAY_STEPS:,}", f"{seconds:.0f}", f"{json.loads(scored)['return_mean']:.1f}"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (copies, minutes, short, highway)}
    for word in sys.argv[1:] or parts:
        parts[word]()
