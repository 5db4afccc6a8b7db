"""What is known about a run that did not learn, and what to try."""

from collections.abc import Iterator
from statistics import fmean

import numpy as np

from rlrun.policies.evaluation import Evaluation, mean_interval
from rlrun.presets import tuned_for
from rlrun.training.loop import TrainingLoop


def diagnose(
    loop: TrainingLoop,
    history: list[float],
    final: Evaluation,
    by_chance: list[float],
    threshold: float | None,
) -> Iterator[str]:
    config, score = loop.config, fmean(final.scores)
    for key in config.env.log_info:
        if f"info_{key}" not in final.summary():
            yield f"The last evaluation's info never held {key}. Check env.log_info."
    if threshold is not None and score >= threshold:
        return
    lead = np.subtract(final.scores[: len(by_chance)], by_chance)
    beats_chance = (mean_interval(lead) or lead)[0] > 0
    if threshold is None and beats_chance:
        return
    verdict = "Not clearly better than chance" if threshold is None else "Not solved"
    goal = "" if threshold is None else f", the threshold is {threshold:.4g},"
    chance = f"a random policy scores {fmean(by_chance):.4g}"
    yield f"{verdict}: it scores {score:.4g}{goal} and {chance}."

    returns, longer = (
        loop.metrics.returns,
        f"schedule.total_steps={3 * config.schedule.total_steps}",
    )
    if len(loop.agent.replay) > 1 and not np.ptp(loop.agent.replay.spread_of_inputs(), 0).any():
        yield "The observation never changed. Check what the environment shows, or draws."
    if not loop.agent.rewards_seen:
        yield f"No reward was ever seen. Try {longer}, an easier start, or a reward for progress."
    elif returns and returns[0] == returns[1] and loop.metrics.episodes > 1:
        yield (
            f"Every training episode scored {returns[0]:.4g}, so no way of playing looked better. "
            "Try agent.exploration_hold=15, longer episodes, or a reward for progress."
        )
    elif not (loop.metrics.episodes or config.env.max_episode_steps):
        yield "No training episode ended. To start afresh now and then, set env.max_episode_steps."
    if was_improving(history, float(np.std(final.scores))):
        yield f"It was still improving. Try a new run with {longer}."
    if config.env.name == "gym" and (name := tuned_for(config.env.id)):
        yield f"There are tuned settings for {config.env.id}. Try env={name}."


def was_improving(history: list[float], noise: float) -> bool:
    """Whether each of the last three evaluations beat all of the earlier ones, and rose."""
    earlier, recent = history[:-3], history[-3:]
    if not earlier:
        return False
    return min(recent) > max(earlier) and recent[-1] - recent[0] > noise / 2
