import math

import numpy as np
import pytest

from rlrun.agent.agent import Agent
from rlrun.agent.architecture import Architecture
from rlrun.agent.dense import DenseApproximator
from rlrun.agent.network import QNetwork
from rlrun.agent.replay import TRANSITION, Replay
from rlrun.agent.td import td_loss
from rlrun.config import AgentConfig


def column(*values):
    return np.array(values, np.float32).reshape(len(values), -1)


# The online network prefers action 0 in the next state, and the target network action 1.
Q, NEXT_ONLINE, NEXT_TARGET = column(1, 2), column(5, 3), column(4, 10)


def rule(chooser, discount=0.5, delta=math.inf, weight=1.0):
    transitions = np.array([(0, 0, 1, 1.0, discount)], TRANSITION)
    errors, gradient = np.zeros(1, np.float32), np.ones((2, 1), np.float32)
    weights = np.full(1, weight, np.float32)
    loss, _ = td_loss(Q, chooser, NEXT_TARGET, transitions, weights, delta, errors, gradient)
    return errors.item(), loss, gradient.ravel().tolist()


def test_dqn_target_is_the_target_networks_maximum():
    assert rule(NEXT_TARGET) == (2 - (1 + 0.5 * 10), 8, [0, -4])


def test_double_dqn_target_values_the_online_networks_choice():
    assert rule(NEXT_ONLINE) == (2 - (1 + 0.5 * 4), 0.5, [0, -1])


def test_a_terminal_target_is_the_reward_alone():
    assert rule(NEXT_TARGET, discount=0) == (1, 0.5, [0, 1])


def test_huber_loss_is_linear_beyond_its_threshold():
    assert rule(NEXT_TARGET, delta=1.5) == (-4, 1.5 * (4 - 0.75), [0, -1.5])


def test_weights_scale_the_loss_and_the_gradient_but_not_the_error():
    assert rule(NEXT_TARGET, weight=0.25) == (-4, 2, [0, -1])


@pytest.mark.parametrize(("algorithm", "loss"), [("dqn", 8), ("ddqn", 0.5)])
def test_the_agent_hands_the_rule_the_right_networks(algorithm, loss):
    config = AgentConfig(algorithm=algorithm, gamma=0.5, n_step=1, batch_size=1, loss="mse")
    table = DenseApproximator(QNetwork(Architecture([2], 1.0, [], [], "relu", False, 2)), config)
    table.vectors()[:2] = [[1, 5, 2, 3, 0, 0], [0, 4, 0, 10, 0, 0]]
    replay = Replay(config, 2, np.float32, 1, 1)
    replay.begin(0, np.array([1, 0], np.float32))
    replay.add(0, 1, 1.0, np.array([0, 1], np.float32), False, False)
    assert Agent(config, table, replay, seed=0).learn(0.1, 0) == (loss, 2)
