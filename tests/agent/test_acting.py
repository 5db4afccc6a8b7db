"""Agent.act, on a network whose best action is known."""

from itertools import groupby

import numpy as np
import pytest
import torch

from rlrun.agent.agent import CAUTION_FROM, Agent
from rlrun.agent.exploration import CYCLE
from rlrun.agent.replay import Replay
from rlrun.config import AgentConfig, Config
from rlrun.networks.architecture import Architecture
from rlrun.networks.devices import Backend
from rlrun.networks.network import QNetwork


def agent(actions=4, masks=None, rows=1, **settings):
    """In a state of 1 higher actions are better, and in one of -1 lower ones."""
    plain = {"exploration_hold": 1, "novelty_share": 0, "normalize_values": False}
    plain |= {"rewards_to_trust": 0, "cautious_share": 0, "stay_persistence": 0}
    plain |= {"novelty_from": 0}
    config = AgentConfig(**plain | settings, target_tau=None, replay_capacity=100)
    network = QNetwork(Architecture([1], 1.0, [], [], "relu", False, actions))
    network.head.weight.data[:, 0], network.head.bias.data[:] = torch.arange(actions), 0
    masks = np.ones((rows, 0), bool) if masks is None else np.array([masks], bool)
    replay = Replay(config, np.ones((rows, 1), np.float32), masks, 1)
    make = Backend(network, Config(device="cpu", agent=config)).approximator
    return Agent(config, network.architecture, make, replay, seed=0)


def taken(agent, epsilon, steps=20_000):
    return [agent.act(epsilon, step)[0][0] for step in range(steps)]


def test_each_environment_gets_its_own_greedy_action():
    two = agent(rows=2)
    two.replay.inputs[1] = -1
    assert two.act(0, 0) == ([3, 0], [3, 0])


def test_epsilon_is_the_chance_of_a_uniformly_random_action():
    shares = np.bincount(taken(agent(), 0.4)) / 20_000
    assert shares == pytest.approx([0.1, 0.1, 0.1, 0.7], abs=0.015)


def test_until_there_has_been_a_reward_every_action_explores():
    waiting = agent(normalize_values=True)
    assert set(taken(waiting, 0, 50)) == {0, 1, 2, 3}
    assert not waiting.can_learn
    waiting.begin(0)
    waiting.observe(0, 0, 0.5, True, True, False)
    assert set(taken(waiting, 0, 50)) == {3}
    assert waiting.can_learn


@pytest.mark.parametrize(
    ("hold", "chances"),
    [(4, [1 / 4, 3 / 16, 9 / 64]), ("zeta", np.array([1, 1 / 4, 1 / 9]) / 1.635)],
)
def test_a_random_action_is_held_for_as_long_as_its_law_says(hold, chances):
    runs = [len(list(run)) for _, run in groupby(taken(agent(300, exploration_hold=hold), 1))]
    assert np.bincount(runs)[1:4] / len(runs) == pytest.approx(chances, abs=0.02)


@pytest.mark.parametrize("novelty_share", [0, 1])
def test_no_illegal_action_is_taken_though_it_is_being_held(novelty_share):
    masked = agent(masks=[1, 1, 0, 0], exploration_hold=50, novelty_share=novelty_share)
    masked.begin(0)
    for step in range(300):
        (action,), (greedy,) = masked.act(0.5, step)
        assert masked.replay.masks[0, action]
        assert greedy == masked.replay.masks[0].nonzero()[0].max()
        masked.replay.masks[0] = np.roll(masked.replay.masks[0], 1)
        masked.observe(0, action, 0.0, False, False, False)


def test_seeking_novelty_tries_every_action_before_any_twice():
    seeking, tried = agent(9, novelty_share=1), []
    seeking.begin(0)
    for step in range(9):
        tried += seeking.act(1, step)[0]
        seeking.observe(0, tried[-1], 0.0, True, True, False)
        seeking.begin(0)
    assert sorted(tried) == list(range(9))
    # Each led to an ending, with a bonus of 1 out of the most there can be, 1 / (1 - 0.95).
    assert seeking.state()["explorer"]["novelty"]["values"] == pytest.approx([1 - 20] * 9)


def test_novelty_has_its_share_of_each_cycle():
    sharing = agent(300, novelty_share=0.25)
    sharing.begin(0)
    actions = taken(sharing, 1, CYCLE)  # Nothing is observed, so novelty's choice stays the same.
    assert len(list(next(groupby(actions))[1])) == pytest.approx(CYCLE / 4, abs=1)


def test_novelty_waits_for_its_first_step():
    waiting = agent(300, novelty_share=1, novelty_from=50)
    waiting.begin(0)
    actions = taken(waiting, 1, 100)
    assert len(set(actions[:50])) > 1
    assert len(set(actions[50:])) == 1


@pytest.mark.parametrize(("reward", "terminated"), [(0.0, False), (-1.0, True)])
def test_holds_are_long_until_something_happens(reward, terminated):
    def mean_hold():
        return 3000 / len(list(groupby(taken(searching, 1, 3000))))

    searching = agent(300, novelty_share=1, novelty_from=10_000)
    searching.begin(0)
    searching.observe(0, 0, -1.0, False, False, False)
    assert mean_hold() == pytest.approx(15, abs=3)
    searching.observe(0, 0, reward, terminated, terminated, False)
    assert mean_hold() == pytest.approx(1, abs=0.1)


def test_exploring_gives_way_as_rewards_are_seen():
    wary = agent(rewards_to_trust=4)
    wary.begin(0)
    wary.observe(0, 0, 0.5, False, False, False)
    assert taken(wary, 0).count(3) / 20_000 == pytest.approx(0.25 + 0.75 / 4, abs=0.015)
    for _ in range(3):
        wary.observe(0, 0, -1.0, False, False, False)
    assert set(taken(wary, 0, 50)) == {3}


def test_a_cautious_episode_keeps_an_action_less_often_the_worse_it_looks():
    cautious = agent(cautious_share=1)
    cautious.begin(0)
    assert np.bincount(taken(cautious, 1)) / 20_000 == pytest.approx([0.25] * 4, abs=0.015)
    cautious.approximator.updates = CAUTION_FROM
    kept = np.exp(-np.array([3, 2, 1]) / (0.3 * 2))  # The gaps, whose mean is 2.
    assert np.bincount(taken(cautious, 1))[:3] / 20_000 == pytest.approx(kept / 4, abs=0.006)
