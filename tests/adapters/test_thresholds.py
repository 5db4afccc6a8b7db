"""A registered threshold holds only for the task as it was registered."""

import gymnasium
import pytest
from gymnasium import wrappers

import rlrun
from tests import simulators
from tests.running import record, train

BRIEF = ("schedule.total_steps=20", "schedule.eval_every=0", "schedule.eval_episodes=1")


@pytest.mark.parametrize(
    ("overrides", "threshold"),
    [
        ("env=mountaincar", -110),
        ("env=mountaincar env.max_episode_steps=100", None),
        ("env=mountaincar schedule.eval_max_steps=100", None),
        ("env=mountaincar +env.kwargs.goal_velocity=0.01", None),
        ("env=mountaincar +env.kwargs.goal_velocity=0", -110),
        ("env=mountaincar env.max_episode_steps=100 env.solved_return=-99", -99),
        ("env=mountaincar env.wrappers=[tests.simulators:Impatient]", None),
        ("env=acrobot env.max_episode_steps=50", None),
    ],
)
def test_on_the_command_line(overrides, threshold):
    assert record(train("run", *overrides.split(), *BRIEF))["threshold"] == threshold


@pytest.mark.parametrize(
    ("change", "threshold"),
    [
        (wrappers.RecordEpisodeStatistics, 475),
        (lambda env: wrappers.TransformReward(env, lambda reward: 100 * reward), None),
        (lambda env: wrappers.TimeLimit(env, 100), None),
        (simulators.Tip, None),
        (simulators.Impatient, None),
        (simulators.heavier, None),
    ],
)
def test_in_a_factory(change, threshold):
    run = rlrun.train(*BRIEF, env=lambda: change(gymnasium.make("CartPole-v1")))
    assert run.record.threshold == threshold


def test_a_time_limit_in_a_factory_is_found():
    run = rlrun.train(*BRIEF, env=simulators.limited)
    assert run.record.config["env"]["max_episode_steps"] == 40
