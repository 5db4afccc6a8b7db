"""Steps against the clock: how long a run will take, and how many steps fit in a given time."""

import math
from bisect import bisect
from contextlib import closing
from copy import deepcopy
from dataclasses import replace
from time import monotonic
from typing import NamedTuple

from rlrun.adapters.scaling import scaling_steps
from rlrun.config import Config, horizon
from rlrun.driver.driver import count_hosts
from rlrun.errors import UserError, exits_as_errors
from rlrun.training import budget
from rlrun.training.spec import RunSpec

TIMED_SHARE, TIMED_SECONDS = 0.03, (0.3, 4.0)  # Of the time allowed, and the least and the most.
FEWEST_STEPS = 20
CLOSING_SECONDS = 1.5  # To save, and to draw the figure.
USUAL_OVERHEAD = 1.4  # Steps played for each of training.
WORTH_SAYING, TOO_LONG = 60, 3600  # Seconds.


class Pace(NamedTuple):
    step: float  # Seconds, with all copies at work.
    update: float
    overlaps: bool  # Updates run beside the steps.
    episode: int  # The longest that was seen.


def duration(seconds: float) -> str:
    for unit, length in (("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s"


def forecast(spec: RunSpec, steps: int) -> str | None:
    """What to tell the user at once, if these steps will be slow."""
    config, step = spec.config, spec.habits.step_seconds * spec.config.env.action_repeat
    hosts = count_hosts(spec.blueprint, config.env.num_envs)
    seconds = steps * step * USUAL_OVERHEAD / max(1, hosts)
    if seconds < WORTH_SAYING or config.schedule.minutes or step < 5e-4:
        return None
    said = f"A step takes {1000 * step:.3g} ms, so this run will take about {duration(seconds)}."
    if seconds < TOO_LONG / 2:
        return said
    copies = " env.num_envs=8" if config.env.num_envs == 1 else ""
    return f"{said} For ten minutes instead, add to the command: schedule.minutes=10{copies}"


def steps_in_time(spec: RunSpec, config: Config, began: float) -> int:
    """For `schedule.minutes`, counted from `began`. `config` has nothing filled in yet."""
    allowed = 60 * (config.schedule.minutes or 0)
    with exits_as_errors():
        pace = _measure(spec, min(max(TIMED_SHARE * allowed, TIMED_SECONDS[0]), TIMED_SECONDS[1]))
    left = max(allowed / 4, allowed - (monotonic() - began) - CLOSING_SECONDS)
    total = bisect(range(1, 2**40), left, key=lambda steps: _seconds(spec, config, pace, steps))
    if total < FEWEST_STEPS:
        raise UserError(
            f"schedule.minutes={config.schedule.minutes:g} is too short: a step takes "
            f"{pace.step:.2g} s, and a final score needs several episodes."
        )
    return int(float(f"{total:.3g}"))


def _measure(spec: RunSpec, seconds: float) -> Pace:
    """In a run that is then thrown away."""
    from rlrun.networks.devices import reproducibly  # These load torch.
    from rlrun.training import starting
    from rlrun.training.loop import TrainingLoop

    never = replace(spec.config.schedule, warmup_steps=2**62, max_episodes=None)
    spec = replace(spec, config=replace(spec.config, schedule=never))
    loop = TrainingLoop(spec, starting.new_network(spec, spec.architecture))
    with closing(loop.history.driver), reproducibly(loop.threads):
        loop.start()
        loop.train(spec.config.env.num_envs * spec.config.agent.n_step, math.inf)
        first, began = loop.step, monotonic()
        loop.train(2**62, began + seconds * 2 / 3)
        step = (monotonic() - began) / (loop.step - first)
        loop.agent.learn(spec.config.agent.lr, 0)  # It also scales the inputs.
        updates, began = 0, monotonic()
        while monotonic() < began + seconds / 3:
            loop.agent.learn(spec.config.agent.lr, 0)
            updates += 1
        loop.agent.wait()
        update = (monotonic() - began) / updates
    longest = loop.metrics.longest or loop.step // spec.config.env.num_envs
    return Pace(step, update, loop.backend.in_background, longest)


def _seconds(spec: RunSpec, config: Config, pace: Pace, total: int) -> float:
    config = deepcopy(config)
    schedule, env = config.schedule, spec.config.env
    schedule.total_steps = total
    budget.fill_in(config, spec.has_costly_updates)
    learning = pace.update * (schedule.gradient_steps or 1) / int(schedule.train_every or 1)
    training = max(pace.step, learning) if pace.overlaps else pace.step + learning
    # Nobody knows yet how long a trained agent's episodes will be.
    limit = horizon(env.max_episode_steps, schedule.eval_max_steps) / env.action_repeat
    length = (
        math.sqrt(pace.episode * limit) if env.max_episode_steps else min(2 * pace.episode, limit)
    )
    rounds = total / (schedule.eval_every or total) if schedule.eval_every is not None else 10
    if schedule.eval_episodes:
        evaluated = (rounds + 2) * schedule.eval_episodes * length
    else:
        share = 0.25 * length / limit if env.max_episode_steps else 0.25
        evaluated = max(
            10 * length, min(0.65 * total, max((5 * rounds + 40) * length, share * total))
        )
    alone = spec.habits.step_seconds * env.action_repeat
    probed = scaling_steps(config)
    return (
        total * training + evaluated * max(pace.step, alone / min(env.num_envs, 4)) + probed * alone
    )
