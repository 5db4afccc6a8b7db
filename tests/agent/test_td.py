"""Each rule on values worked out by hand."""

import numpy as np
import pytest

from rlrun.agent import rules, td
from rlrun.agent.agent import passes_needed
from rlrun.compiling import bind
from rlrun.config import AgentConfig
from rlrun.networks.approximator import empty_passes
from rlrun.networks.architecture import Architecture

# In the next state, the online network prefers action 0, and the target network action 1.
Q = rules.QValues(*np.array([[1, 2], [3, 2.5], [5, 3], [4, 10]], np.float32), action=1)


def test_dqn_takes_the_target_networks_maximum():
    assert rules.dqn(Q) == 10


def test_double_dqn_values_the_online_networks_choice():
    assert rules.ddqn(Q) == 4


def test_the_losses_and_their_slopes():
    assert rules.mse(-4, 1.5) == (8, -4)
    assert rules.huber(-4, 1.5) == (1.5 * (4 - 0.75), -1.5)
    assert rules.huber(1, 1.5) == (0.5, 1)


def test_each_rule_costs_only_the_passes_that_it_needs():
    assert passes_needed(AgentConfig("dqn", advantage_learning=0)) == [0, 3]
    assert passes_needed(AgentConfig("ddqn", advantage_learning=0)) == [0, 2, 3]
    assert passes_needed(AgentConfig("dqn", advantage_learning=0.5)) == [0, 1, 3]


def learn(rule="dqn", discount=0.5, weight=1, scaling=(1, 0), legal=None, **settings):
    """One transition, by action 1, with a reward of 1: its error, loss, mean Q and gradient."""
    passes = empty_passes([0, 1, 2, 3], 1, np.zeros((1, 1)), outputs=2)
    batch = td.empty_batch(passes, np.ones((1, 2 if legal else 0)), actions=2)
    batch.transitions[0] = 0, 0, 1, 1.0, discount, 1.0
    passes.outputs[..., 0], batch.weights[:], batch.masks[:, 0] = Q[:4], weight, legal or True
    settings = {
        "moments": np.zeros(td.MOMENTS),
        "huber_delta": np.inf,
        "advantage_learning": 0.0,
    } | settings
    kernel = td.td_kernel(rules.TARGET_RULES[rule][0], rules.huber)
    loss, q = bind(kernel, batch, td.Settings(np.array(scaling, float), **settings))()
    return batch.errors.item(), loss, q, passes.gradient.ravel().tolist()


def test_the_target_is_the_reward_plus_the_discounted_rule():
    assert learn("dqn") == (2 - (1 + 0.5 * 10), 8, 2, [0, -4])
    assert learn("ddqn") == (2 - (1 + 0.5 * 4), 0.5, 2, [0, -1])


def test_a_terminal_target_is_the_reward_alone():
    assert learn(discount=0) == (1, 0.5, 2, [0, 1])


def test_weights_scale_the_loss_and_the_gradient_but_not_the_error():
    assert learn(weight=0.25) == (-4, 2, 2, [0, -1])


def test_errors_are_normalised_and_what_is_logged_is_not():
    # Q is 2 x 2 + 10 = 14, and the target 1 + 0.5 x (2 x 10 + 10) = 16.
    assert learn(scaling=(2, 10)) == ((14 - 16) / 2, 2, 14, [0, -1])


def test_a_given_huber_threshold_is_in_the_rewards_units():
    assert learn(scaling=(2, 10), huber_delta=0.5)[1:] == (0.5 * (2 - 0.25), 14, [0, -0.25])


def test_advantage_learning_lowers_the_target_by_a_share_of_the_gap(monkeypatch):
    # By the target network, action 1 is 0.5 short of the best.
    assert learn(advantage_learning=0.6)[0] == pytest.approx(2 - (6 - 0.6 * 0.5))
    assert learn(advantage_learning=0.6, legal=[[False, True], [True, True]])[0] == 2 - 6
    monkeypatch.setitem(globals(), "Q", Q._replace(target=np.float32([9, 2.5])))
    assert learn(advantage_learning=0.6)[0] == 2 - (6 - 1), "by one scale at most"


def test_the_gaps_are_taken_out_again_for_users():
    architecture = Architecture([1], 1.0, [], [], "relu", False, 3, advantage_learning=0.6)
    # True gaps of 1 and 8 settle at 1 / (1 - 0.6) and, with a scale of 2, at 8 + 2.
    assert architecture.true_values(np.array([10, 7.5, 0]), 10, 2.0).tolist() == [10, 9, 2]


@pytest.mark.parametrize(
    ("reward_mean", "discount", "slope"),
    [(1, 0.5, -4 * 0.1), (0, 0.5, -(4 * 0.1 + 1 - 2 * 0.25)), (1, 0, 1)],
    ids=["a usual step", "an unusual reward", "a termination"],
)
def test_hubers_own_threshold_clips_only_what_is_usual(reward_mean, discount, slope):
    moments = np.zeros(td.MOMENTS)
    moments[[td.REWARD_MEAN, td.REWARD_SQUARE]] = reward_mean, reward_mean**2 + 0.25**2
    moments[td.ERROR_SIZE] = 0.1
    found = learn(discount=discount, moments=moments, huber_delta=0.0)
    assert found[3] == pytest.approx([0, slope])


def test_a_wild_error_hardly_moves_hubers_threshold_and_flags_need_none():
    moments = np.zeros(td.MOMENTS)
    moments[[td.REWARD_MEAN, td.REWARD_SQUARE, td.ERROR_SIZE, td.UPDATES]] = 1, 1, 0.1, 1
    learn(moments=moments, huber_delta=0.0)
    assert moments[td.ERROR_SIZE] == pytest.approx((0.1 + 4 * 0.1) / 2)
    moments[td.FLAGS] = True
    assert learn(moments=moments, huber_delta=0.0)[3] == [0, -4]


def test_the_moments_are_means_over_updates_in_the_rewards_units():
    moments = np.zeros(td.MOMENTS)
    learn(scaling=(2, 10), moments=moments)  # The target is 16, and the error -2.
    learn(discount=0, moments=moments)  # They are 1 and 1.
    assert moments[:7].tolist() == [(16 + 1) / 2, (256 + 1) / 2, 1, 1, (2 + 1) / 2, 2, 0]


def test_illegal_actions_are_never_bootstrapped_from():
    assert learn("dqn", legal=[[True, True], [True, False]])[0] == 2 - (1 + 0.5 * 4)
    assert learn("ddqn", legal=[[True, True], [False, True]])[0] == 2 - (1 + 0.5 * 10)
    assert learn(discount=0, legal=[[True, True], [False, False]])[0] == 1


@rules.target_rule("next_target")
def paid_by_action(q):
    return q.next_target[0], 10.0 * q.action


def test_a_rule_may_add_a_bonus_that_depends_on_the_action_taken():
    assert learn("paid_by_action")[0] == 2 - (1 + 10 + 0.5 * 4)
    assert learn("paid_by_action", discount=0)[0] == 2 - (1 + 10)
