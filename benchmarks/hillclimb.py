"""Hill Climb's speed, and how far three drivers get on unseen tracks.

python -m benchmarks.hillclimb [RUN_FOLDER]
"""

import math
import random
import statistics
import sys
import time
from collections import Counter

import gymnasium

import rlrun.envs
from rlrun.envs.hillclimb.car import BRAKE, COAST, GAS
from rlrun.envs.hillclimb.env import UNITS

UNSEEN_SEEDS = range(5_000_000, 5_000_100)
ENDINGS = ("crash", "fuel", "finish", "time")


def hold_the_gas(observation):
    return GAS


def scripted(observation, cruise=15.5, rush=11.6, lead=0.38, aim=0.62, slack=0.06, excess=6.8):
    """Match the slope in the air, catch wheelies, and keep a speed that rises before a climb.

    The defaults come from a cross-entropy search on seeds below 1,000.
    """
    sin, cos, pitch_rate, speed, _, _, _, rear, front, _, *ground = (observation * UNITS).tolist()
    here, behind, at_2, at_4, _, at_9, at_12, _, _ = ground
    pitch = math.atan2(sin, cos) + lead * pitch_rate
    slope, slope_ahead = math.atan((at_2 - behind) / 4), math.atan((at_9 - at_4) / 5)
    if not (rear or front):
        error = pitch - (1 - aim) * slope - aim * slope_ahead
        return BRAKE if error > slack else GAS if error < -slack else COAST
    if not front and pitch > slope:
        return BRAKE
    target = cruise + rush * (at_12 - here) / 12
    return GAS if speed < target else BRAKE if speed > target + excess else COAST


def drive(act, seeds, reset=lambda: None):
    """The distance, ending and number of steps of an episode on each track."""
    env = gymnasium.make("rlrun/HillClimb-v0")
    episodes = []
    for seed in seeds:
        observation, info = env.reset(seed=seed)
        reset()
        steps, terminated, truncated = 0, False, False
        while not (terminated or truncated):
            observation, _, terminated, truncated, info = env.step(act(observation))
            steps += 1
        episodes.append((info["distance"], info.get("ending", "time"), steps))
    return episodes


def report(name, act, reset=lambda: None):
    start = time.process_time()
    distances, endings, steps = zip(*drive(act, UNSEEN_SEEDS, reset), strict=True)
    speed = sum(steps) / (time.process_time() - start)
    counts = Counter(endings)
    print(
        f"{name:<14}{statistics.mean(distances):>8.0f}{statistics.mean(steps):>8.0f}"
        + "".join(f"{counts[ending]:>8}" for ending in ENDINGS)
        + f"{speed:>10,.0f}"
    )


def main(run_folder=None):
    columns = "".join(f"{column:>8}" for column in ("metres", "steps", *ENDINGS))
    print(f"{'driver':<14}{columns}{'steps/s':>10}  (of CPU time, with resets and the driver)")
    rng = random.Random(0)
    report("random", lambda _: rng.randrange(3))
    report("hold the gas", hold_the_gas)
    report("script", scripted)
    if run_folder:
        policy = rlrun.load_policy(run_folder)
        report("agent", policy.act, policy.reset)


if __name__ == "__main__":
    main(*sys.argv[1:])
