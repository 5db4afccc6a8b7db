"""What is known about a run that did not learn, and what to try."""

import math
from collections.abc import Iterator

import numpy as np

from rlrun.policies.evaluation import Evaluation, mean_interval
from rlrun.presets import tuned_for
from rlrun.training.hidden_state import past_matters
from rlrun.training.loop import TrainingLoop

FEW_EPISODES = 30


def diagnose(
    loop: TrainingLoop, history: list[float], final: Evaluation, by_chance: Evaluation
) -> Iterator[str]:
    config, interface, threshold = loop.config, loop.blueprint.interface, final.threshold
    for key in config.env.log_info:
        if f"info_{key}" not in final.summary():
            yield f"The last evaluation's info never held {key}. Check env.log_info."
    if final.is_solved:
        return
    has_failed = threshold is not None or not _beats(final, by_chance)
    if has_failed:
        verdict = "Not clearly better than chance" if threshold is None else "Not solved"
        goal = "" if threshold is None else f", the threshold is {threshold:.4g},"
        chance = f"a random policy scores {by_chance.score:.4g}"
        yield f"{verdict}: it scores {final.score:.4g}{goal} and {chance}."
        yield from _causes(loop, history, final)
    if final.went_round > len(final.scores) / 4:
        yield (
            f"In {final.went_round} of {len(final.scores)} evaluation episodes, the policy went "
            "round in a loop, earning nothing, until it was cut. If it should not, train for "
            "longer, charge a little for each step, or set schedule.eval_epsilon=0.01."
        )
    can_remember = not (interface.remembers or interface.encoder.stack > 1 or config.env.opponent)
    if can_remember and past_matters(loop.agent.replay, interface):
        yield (
            "Earlier steps foretell what the observation alone does not, so part of the state is "
            "hidden. Try agent.memory=true."
        )


def _beats(ours: Evaluation, theirs: Evaluation) -> bool:
    """Episode by episode, or else by two standard errors, as chance may have played only a few."""
    if math.isclose(ours.score, theirs.score):  # Means of equal scores can round apart.
        return False
    lead = np.subtract(ours.scores[: len(theirs.scores)], theirs.scores)
    error = math.sqrt(
        sum(np.var(each.scores) / max(1, len(each.scores) - 1) for each in (ours, theirs))
    )
    return (mean_interval(lead) or lead)[0] > 0 or ours.score - theirs.score > 2 * error


def _causes(loop: TrainingLoop, history: list[float], final: Evaluation) -> Iterator[str]:
    config, metrics, replay = loop.config, loop.metrics, loop.agent.replay
    longer, returns = f"schedule.total_steps={3 * config.schedule.total_steps}", metrics.returns
    if len(replay) > 1 and not np.ptp(replay.spread_of_inputs(), 0).any():
        yield "The observation never changed. Check what the environment shows, or draws."
    if not loop.agent.rewards_seen:
        yield f"No reward was ever seen. Try {longer}, an easier start, or a reward for progress."
    elif not (metrics.episodes or config.env.max_episode_steps):
        yield "No training episode ended. To start afresh now and then, set env.max_episode_steps."
    elif metrics.episodes < FEW_EPISODES:
        yield f"The run was short: training ended only {metrics.episodes} episodes. Try {longer}."
    elif returns and returns[0] == returns[1]:
        yield (
            f"Every training episode scored {returns[0]:.4g}, so no way of playing looked better. "
            f"Try {longer}, longer episodes, or a reward for progress."
        )
    elif was_improving(history, float(np.std(final.scores))):
        yield f"It was still improving. Go on with: rlrun resume {longer}"
    if config.env.name == "gym" and (name := tuned_for(config.env.id)):
        yield f"There are tuned settings for {config.env.id}. Try env={name}."


def was_improving(history: list[float], noise: float) -> bool:
    """Whether each of the last three evaluations beat all of the earlier ones, and rose."""
    earlier, recent = history[:-3], history[-3:]
    if not earlier:
        return False
    return min(recent) > max(earlier) and recent[-1] - recent[0] > noise / 2
