import pytest

from rlrun.agent.schedules import Schedules
from rlrun.config import AgentConfig, Config, ScheduleConfig


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ("linear", [1, 0.505, 0.01, 0.01]),
        ("exponential", [1, 0.1, 0.01, 0.01]),
        ("constant", [1] * 4),
    ],
)
def test_epsilon(shape, expected):
    schedule = ScheduleConfig(epsilon_decay=shape, epsilon_end=0.01, epsilon_decay_steps=100)
    epsilon = Schedules(Config(schedule=schedule)).epsilon
    assert [epsilon(step) for step in (0, 50, 100, 900)] == pytest.approx(expected)


def test_the_learning_rate_falls_to_its_floor_and_stays_there():
    schedule = ScheduleConfig(lr_end_factor=0.1, lr_decay_steps=100)
    schedules = Schedules(Config(agent=AgentConfig(lr=2), schedule=schedule))
    rates = [schedules.lr(schedules.progress(step)) for step in (0, 50, 100, 900)]
    assert rates == pytest.approx([2, 1.1, 0.2, 0.2])
