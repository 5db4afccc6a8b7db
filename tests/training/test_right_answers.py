"""With default settings, Q-values are expected returns and scaling throws nothing away."""

import numpy as np
import pytest

from rlrun import load_policy
from tests.running import evaluate, probe, record, train

START = np.zeros(1, np.float32)


def trained(name, steps, *overrides, **kwargs):
    once = "schedule.eval_every=0", "schedule.eval_episodes=20", f"schedule.total_steps={steps}"
    return load_policy(train("run", *probe(name, "hazards", **kwargs), *once, *overrides))


@pytest.mark.slow
def test_a_rare_fall_is_not_taken_as_certain():
    policy = trained("Wager", 30_000, sure=7, chance=0.1, sudden=0, late=10)
    assert policy.q_values(START) == pytest.approx([7, 0.9 * 10 * 0.99**5], abs=0.3)


def test_a_rare_prize_is_not_taken_as_certain():
    policy = trained("Wager", 30_000, sure=2, chance=0.05, sudden=20, late=0)
    assert policy.q_values(START) == pytest.approx([2, 0.05 * 20], abs=0.4)


@pytest.mark.slow
def test_a_rare_jump_to_later_costs_counts_and_standing_still_can_be_best():
    policy = trained("Fines", 30_000, "env.max_episode_steps=20")
    assert record("run")["final_return"] == 0
    assert [policy.act(START) for _ in range(20)] == [0] * 20


@pytest.mark.parametrize("chance", [0.5, pytest.param(0.03, marks=pytest.mark.slow)])
def test_a_move_that_only_sometimes_stays_has_its_exact_value(chance):
    policy = trained("Door", 30_000, "env.max_episode_steps=300", chance=chance)
    assert policy.q_values(START)[1] == pytest.approx(chance / (1 - 0.99 * (1 - chance)), abs=0.04)
    assert [policy.act(START) for _ in range(20)] == [1] * 20


def test_a_policy_gets_out_of_moves_that_no_network_could_foresee(capsys):
    policy = trained("Keypad", 5000, "env.max_episode_steps=200")
    assert record("run")["final_return"] == evaluate(capsys, "run")["return_mean"] == 5
    assert {policy.act([0.5]) for _ in range(18)} == set(range(6))


@pytest.mark.slow
def test_the_size_of_what_is_rare_is_kept():
    policy = trained("Bid", 100_000, "env.max_episode_steps=200")
    assert [policy.act([bid]) for bid in (5.5, 9.5)] == [0, 1]


def test_the_brightness_of_one_pixel_is_kept():
    trained("Star", 3000)
    assert record("run")["final_return"] == 1


@pytest.mark.slow
def test_a_number_beside_a_picture_may_grow_far_past_its_first_range():
    trained("Ladder", 20_000)
    assert record("run")["final_return"] == 20
