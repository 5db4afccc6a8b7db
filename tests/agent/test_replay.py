import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlrun.agent.replay import Replay, replay_bytes
from rlrun.agent.samplers import PRIORITY_FLOOR, PrioritizedSampler, UniformSampler
from rlrun.agent.td import empty_batch
from rlrun.config import AgentConfig
from rlrun.networks.approximator import empty_passes

GAMMA = 0.5


class Numbered(Replay):
    """Each frame holds a number, in two bytes."""

    def __init__(self, config, stack=1, num_envs=1):
        super().__init__(config, np.zeros((num_envs, 2 * stack), "u1"), no_masks(num_envs), stack)

    def start(self, env, number):
        self.inputs[env, -2:] = divmod(number, 256)
        self.begin(env)

    def step(self, env, action, reward, number, ending="-", cut=False, passed=False):
        self.inputs[env, -2:] = divmod(number, 256)
        self.add(env, action, reward, ending == "T", ending == "L", cut, ending == "S", 1.0, passed)

    def batch(self, size):
        return empty_batch(empty_passes([0], size, self.inputs, 1), self.masks, actions=1)

    def held(self):
        """Every live transition, as (first frames, action, reward, discount, last frames)."""
        batch, stack = self.batch(len(self)), self.inputs.shape[1] // 2
        self.gatherer(self.live(), batch.transitions, batch.passes.inputs, batch.masks)()
        first, last = (batch.passes.inputs.reshape(2, -1, stack, 2) @ [256, 1]).tolist()
        rows = zip(first, batch.transitions, last, strict=True)
        return [(a, *row.tolist()[2:5], b) for a, row, b in rows]


def no_masks(rows):
    return np.ones((rows, 0), bool)


@pytest.mark.parametrize(("ending", "discounts"), [("T", [0.25, 0, 0]), ("L", [0.25, 0.5, 0.25])])
def test_two_step_returns_at_an_episodes_end(ending, discounts):
    replay = Numbered(AgentConfig(n_step=2, gamma=GAMMA))
    replay.start(0, 0)
    replay.step(0, 7, 1.0, 1)
    replay.step(0, 8, 2.0, 2)
    replay.step(0, 9, 4.0, 3, ending)
    assert replay.held() == [
        ([0], 7, 1 + 0.5 * 2, discounts[0], [2]),
        ([2], 9, 4, discounts[1], [3]),
        ([1], 8, 2 + 0.5 * 4, discounts[2], [3]),
    ]


def test_returns_are_cut_before_an_exploring_action():
    replay = Numbered(AgentConfig(n_step=3, gamma=GAMMA))
    replay.start(0, 0)
    replay.step(0, 7, 1.0, 1)
    replay.step(0, 8, 2.0, 2)
    replay.step(0, 9, -100.0, 3, "T", cut=True)
    assert replay.held() == [
        ([1], 8, 2, 0.5, [2]),
        ([0], 7, 1 + 0.5 * 2, 0.25, [2]),
        ([2], 9, -100, 0, [3]),
    ]


def test_a_stay_ends_the_returns_before_it_and_is_itself_repeated():
    replay = Numbered(AgentConfig(n_step=3, gamma=GAMMA, stay_persistence=0.5))
    replay.start(0, 0)
    replay.step(0, 7, 1.0, 1)
    replay.step(0, 8, 3.0, 1, "S")
    stay, before = replay.held()
    assert stay[2:4] == pytest.approx((3 / (1 - 0.25), (0.5 - 0.25) / (1 - 0.25)))
    assert before == ([0], 7, 1 + 0.5 * 3, 0.25, [1])


def test_what_follows_a_passed_turn_counts_against_the_player_who_passed_it():
    replay = Numbered(AgentConfig(n_step=3, gamma=GAMMA))
    replay.start(0, 0)
    replay.step(0, 7, 1.0, 1)
    replay.step(0, 8, 2.0, 2, passed=True)
    replay.step(0, 9, 4.0, 3)
    assert replay.held() == [([0], 7, 1 + 0.5 * 2 - 0.25 * 4, -0.125, [3])]


@settings(max_examples=150)
@given(
    capacity=st.integers(1, 30),
    n_step=st.integers(1, 5),
    stack=st.integers(1, 4),
    num_envs=st.integers(1, 3),
    endings=st.lists(
        st.tuples(st.sampled_from("------TL"), st.sampled_from([0, 0, 0, 1])),
        min_size=40,
        max_size=200,
    ),
)
def test_stacks_and_returns_match_whole_episodes_kept_in_lists(
    capacity, n_step, stack, num_envs, endings
):
    config = AgentConfig(replay_capacity=capacity, n_step=n_step, gamma=GAMMA)
    replay, count, expected = Numbered(config, stack, num_envs), num_envs, []
    episodes, waiting = [[env] for env in range(num_envs)], [[] for _ in range(num_envs)]

    def finish(env, starts, terminated):
        episode = episodes[env]
        padded = episode[:1] * (stack - 1) + episode
        for start in starts[::-1]:
            later = episode[start + 1 :]
            reward = sum(GAMMA**k * r for k, r in enumerate(later))
            outcome = later[0], reward, (not terminated) * GAMMA ** len(later)
            expected.append((padded[start : start + stack], *outcome, padded[-stack:]))
            waiting[env].remove(start)

    for env in range(num_envs):
        replay.start(env, env)
    for step, (ending, cut) in enumerate(endings):
        env = step % num_envs
        if cut:
            finish(env, waiting[env], False)
        waiting[env].append(len(episodes[env]) - 1)
        episodes[env].append(count)
        # A frame's number is also the action and the reward that led to it.
        replay.step(env, count, float(count), count, ending, cut)
        count += 1
        ready = waiting[env] if ending != "-" else waiting[env][: len(waiting[env]) // n_step]
        finish(env, ready, ending == "T")
        if ending != "-":
            episodes[env] = [count]
            replay.start(env, count)
            count += 1
        held = replay.held()
        assert held == expected[len(expected) - len(held) :]
        assert all(row in held for row in expected if row[-1][-1] >= count - capacity)
        assert all(row[-1][-1] >= count - capacity - 2 * num_envs for row in held)


def test_a_million_atari_steps_fit_in_seven_and_a_half_gigabytes():
    replay = Replay(
        AgentConfig(replay_capacity=10_000), np.zeros((1, 4 * 84**2), "u1"), no_masks(1), 4
    )
    allocated = 100 * sum(ring.nbytes for ring, _ in replay.rings().values())
    assert 10**6 * replay_bytes(84 * 84) == pytest.approx(allocated, rel=0.01)
    assert allocated < 7.5e9


def wrapped_replay(config):
    replay = Numbered(config)
    replay.start(0, 0)
    for number in range(1, 11):
        replay.step(0, 0, 0.0, number)
    return replay, replay.batch(config.batch_size), np.arange(6, 10) % replay.slots


def frequencies(sampler, slots):
    return np.bincount(sampler.indices, minlength=sampler.replay.slots)[slots] / len(
        sampler.indices
    )


def test_uniform_sampling_covers_the_live_transitions_evenly():
    config = AgentConfig(replay_capacity=4, n_step=1, batch_size=40_000)
    replay, batch, slots = wrapped_replay(config)
    sampler = UniformSampler(replay, batch, config, seed=0)
    sampler.draw(0)
    assert frequencies(sampler, slots) == pytest.approx([0.25] * 4, abs=0.01)
    assert (batch.weights == 1).all()


@pytest.mark.parametrize(("progress", "beta"), [(0, 0.4), (0.5, 0.7), (1, 1)])
def test_prioritized_frequencies_and_weights_follow_the_formula(progress, beta):
    config = AgentConfig(replay_capacity=4, n_step=1, batch_size=40_000)
    replay, batch, slots = wrapped_replay(config)
    sampler, errors = (
        PrioritizedSampler(replay, batch, config, seed=0),
        np.zeros(replay.slots, "f4"),
    )
    errors[slots] = [0.5, -8, 2, 0.1]
    sampler.draw(0)
    batch.errors[:] = errors[sampler.indices]
    sampler.update()
    # The oldest leaves, and the newcomer takes the highest priority so far.
    replay.step(0, 0, 0.0, 11)
    slots = (slots + 1) % replay.slots
    sampler.draw(progress)

    chances = (np.array([8, 2, 0.1, 8]) + PRIORITY_FLOOR) ** config.priority_alpha
    chances /= chances.sum()
    assert set(sampler.indices) == set(slots)
    assert frequencies(sampler, slots) == pytest.approx(chances, abs=0.01)
    weights = (4 * chances) ** -beta
    for slot, weight in zip(slots, weights / weights.max(), strict=True):
        np.testing.assert_allclose(batch.weights[sampler.indices == slot], weight, rtol=1e-5)
