"""Full runs on the shipped settings reach their scores."""

from statistics import median

import pytest

from rlrun import load_policy
from tests.running import evaluate, record, train

pytestmark = pytest.mark.slow

SCORES = {
    "env=puckworld": -64,
    "env=puckworld_book": -11,
    "env=puckworld network=cnn": -76,
    "env=cartpole": 475,
    "env=mountaincar": -110,
    "env=mountaincar_shaped": -120,
    "env=gym env.id=MountainCar-v0": -110,
    "env=gym env.id=LunarLander-v3": 200,
    "env=acrobot": -90,
    "env=lunarlander": 200,
    "env=hillclimb": 600,
    "env=gym env.id=Taxi-v4": 7,
}


def score(overrides, episodes, capsys):
    return evaluate(capsys, train("run", *overrides.split()), "--episodes", episodes)["return_mean"]


@pytest.mark.parametrize("overrides", SCORES)
def test_reaches_its_score(overrides, capsys):
    assert score(overrides, 100, capsys) >= SCORES[overrides]


def test_most_seeds_take_the_shortest_path_along_the_cliff():
    # Now and then a seed walks one row further from the edge. Which one depends on rounding.
    runs = (train(f"seed{s}", "env.id=CliffWalking-v1", f"seed={s}") for s in range(3))
    assert median(record(run)["final_return"] for run in runs) == -13


def test_blackjack_is_played_well(capsys):
    # The best play gets about -0.045, and the dealer's own rule about -0.08.
    assert score("env=gym env.id=Blackjack-v1", 100_000, capsys) > -0.06


def test_double_dqn_overestimates_less_on_maxbias():
    def value_of_going_to_b(agent):
        runs = (
            train(f"{agent}{s}", "env=maxbias", f"agent={agent}", f"seed={s}") for s in range(20)
        )
        return sum(load_policy(run).q_values(0)[0] for run in runs) / 20

    assert value_of_going_to_b("dqn") > max(-0.1, value_of_going_to_b("ddqn")) + 0.02
