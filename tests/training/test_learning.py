"""Probe environments, whose true Q-values the trained agent must reach."""

import itertools

import numpy as np
import pytest

from rlrun import load_policy
from tests.probes import KINDS
from tests.running import case, probe, record, table, train

QUICK = (
    "agent.gamma=0.5",
    "schedule.total_steps=3000",
    "schedule.train_every=2",
    "agent.target_tau=0.05",
    "schedule.eval_episodes=1",
)
ONE = np.ones(1, np.float32)


def test_the_value_of_a_last_step_is_its_reward():
    policy = load_policy(train("run", *probe("Constant", length=1), *QUICK))
    assert policy.q_values(ONE) == pytest.approx([1, 1], abs=0.01)


@pytest.mark.parametrize("extra", ["agent=dqn", "agent.n_step=3", "env.num_envs=3"])
def test_a_time_limit_is_not_a_termination(extra):
    run = train("run", *probe("Constant"), "env.max_episode_steps=2", *QUICK, extra)
    assert load_policy(run).q_values(ONE) == pytest.approx([1 / (1 - 0.5)] * 2, abs=0.01)


@pytest.mark.parametrize(
    ("dueling", "prioritized", "loss", "n_step"),
    list(itertools.product([False, True], [False, True], ["mse", "huber"], [1, 2])),
)
def test_every_mix_of_options_discounts_a_delayed_reward(dueling, prioritized, loss, n_step):
    options = f"network.dueling={dueling} agent.prioritized={prioritized} agent.loss={loss}"
    # Longer returns follow the exploring policy, so let that be greedy in what replay still holds.
    greedy = ("schedule.epsilon_end=0", "agent.replay_capacity=600")
    run = train("run", *probe("Chain"), *QUICK, *greedy, *options.split(), f"agent.n_step={n_step}")
    policy = load_policy(run)
    assert [policy.q_values(s).max() for s in range(3)] == pytest.approx([0.25, 0.5, 1], abs=0.02)
    assert policy.act(2) == 1


@pytest.mark.parametrize("pay", [1e-3, 1e6])
@pytest.mark.parametrize("network", [(), ("network.precision=bfloat16", "agent.batch_size=16")])
def test_every_action_reaches_its_true_value_in_any_units(pay, network):
    policy = load_policy(
        train("run", *probe("Chain", pay=pay), *QUICK, *network, "agent.replay_capacity=600")
    )
    found = np.array([policy.q_values(s) for s in range(3)]) / pay
    assert found == pytest.approx(np.array([[0.25, 0.25], [0.5, 0.5], [0, 1]]), abs=0.03)
    assert table("run", "train").q_mean.iloc[-1] == pytest.approx(0.5 * pay, rel=0.3)


def test_a_rare_large_loss_counts_in_full():
    run = train("run", *probe("Gamble"), "schedule.total_steps=12000", "schedule.eval_episodes=1")
    assert load_policy(run).q_values(ONE) == pytest.approx([0, 1 - 0.05 * 60], abs=0.7)


def test_a_table_of_features_is_scaled_feature_by_feature(capsys):
    run = train(
        "run", *case("Table"), "schedule.total_steps=4000", "schedule.final_eval_episodes=200"
    )
    assert "Observing 64 numbers." in capsys.readouterr().err
    assert record(run)["final_return"] > 0.9


def test_a_linear_network_on_discrete_states_is_a_table():
    options = ("network=linear", "agent.lr=0.02", "agent.n_step=1", "env.num_envs=4")
    policy = load_policy(train("run", *probe("Chain"), *QUICK, *options))
    assert [tuple(p.shape) for p in policy.network.parameters()] == [(2, 4), (2,)]
    expected = np.array([[0.25, 0.25], [0.5, 0.5], [0, 1]])
    assert np.array([policy.q_values(s) for s in range(3)]) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("kind", KINDS)
def test_default_settings_learn_from_every_kind_of_observation(kind):
    run = train(
        "run", *probe("Cue", kind=kind), "schedule.total_steps=800", "schedule.eval_every=0"
    )
    policy, show = load_policy(run), KINDS[kind][1]
    assert [policy.act(show(cue)) for cue in (0, 1)] == [-3, -2]
    assert table(run, "eval").return_mean.iloc[-1] == 4
    is_image = any(word in kind for word in ("image", "channels", "mixed"))
    assert record(run)["config"]["network"]["kind"] == ("cnn" if is_image else "mlp")


@pytest.mark.parametrize(
    "options",
    [
        ("+env.kwargs.kind=discrete", "network=cnn", "env.frame_size=10"),
        ("+env.kwargs.kind=channels_first", "network=mlp", "env.frame_stack=2"),
        ("+env.kwargs.kind=channels_first", "network.precision=bfloat16", "agent.batch_size=16"),
    ],
)
def test_learns_from_rendered_frames_flattened_images_and_in_bfloat16(options):
    run = train("run", *probe("Cue"), *options, "schedule.total_steps=800", "schedule.eval_every=0")
    assert table(run, "eval").return_mean.iloc[-1] == 4
