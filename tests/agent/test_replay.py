import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlrun.agent.replay import ADDED, DROPPED, TRANSITION, Replay, replay_bytes
from rlrun.agent.samplers import PRIORITY_FLOOR, PrioritizedSampler, UniformSampler
from rlrun.config import AgentConfig

GAMMA = 0.5


def frame(number):
    return np.array([number // 256, number % 256], np.uint8)


def held(replay, stack=1):
    """Every live transition, as (first frames, action, reward, discount, last frames)."""
    indices = np.arange(replay.counts[DROPPED], replay.counts[ADDED]) % replay.slots
    chosen, inputs = (
        np.zeros(len(indices), TRANSITION),
        np.zeros((2, len(indices), 2 * stack), "u1"),
    )
    replay.gather(indices, chosen, inputs)
    first, last = (inputs.reshape(2, -1, stack, 2) @ [256, 1]).tolist()
    return [(a, *row.tolist()[2:], b) for a, row, b in zip(first, chosen, last, strict=True)]


@pytest.mark.parametrize(
    ("terminated", "discounts"), [(True, [0.25, 0, 0]), (False, [0.25, 0.5, 0.25])]
)
def test_two_step_returns_at_an_episodes_end(terminated, discounts):
    replay = Replay(AgentConfig(n_step=2, gamma=GAMMA), 2, np.uint8, 1, 1)
    replay.begin(0, frame(0))
    replay.add(0, 7, 1.0, frame(1), False, False)
    replay.add(0, 8, 2.0, frame(2), False, False)
    replay.add(0, 9, 4.0, frame(3), terminated, not terminated)
    assert held(replay) == [
        ([0], 7, 1 + 0.5 * 2, discounts[0], [2]),
        ([2], 9, 4, discounts[1], [3]),
        ([1], 8, 2 + 0.5 * 4, discounts[2], [3]),
    ]


@settings(max_examples=150)
@given(
    capacity=st.integers(1, 30),
    n_step=st.integers(1, 5),
    stack=st.integers(1, 4),
    num_envs=st.integers(1, 3),
    endings=st.lists(st.sampled_from("------TL"), min_size=40, max_size=200),
)
def test_stacks_and_returns_match_whole_episodes_kept_in_lists(
    capacity, n_step, stack, num_envs, endings
):
    config = AgentConfig(replay_capacity=capacity, n_step=n_step, gamma=GAMMA)
    replay, count, expected = Replay(config, 2, np.uint8, stack, num_envs), num_envs, []
    episodes = [[env] for env in range(num_envs)]
    for env in range(num_envs):
        replay.begin(env, frame(env))
    for step, ending in enumerate(endings):
        env = step % num_envs
        episode = episodes[env]
        episode.append(count)
        # A frame's number is also the action and the reward that led to it.
        replay.add(env, count, float(count), frame(count), ending == "T", ending == "L")
        count += 1
        padded, now = episode[:1] * (stack - 1) + episode, len(episode) - 1
        for length in range(1, min(n_step, now) + 1):
            if length == n_step or ending != "-":
                start = now - length
                reward = sum(GAMMA**k * r for k, r in enumerate(episode[start + 1 :]))
                outcome = episode[start + 1], reward, (ending != "T") * GAMMA**length
                expected.append((padded[start : start + stack], *outcome, padded[-stack:]))
        if ending != "-":
            episodes[env] = [count]
            replay.begin(env, frame(count))
            count += 1
        assert held(replay, stack) == [row for row in expected if row[-1][-1] >= count - capacity]


def test_a_million_atari_steps_fit_in_seven_and_a_half_gigabytes():
    replay = Replay(AgentConfig(replay_capacity=10_000), 84 * 84, np.uint8, 4, 1)
    allocated = 100 * sum(ring.array.nbytes for ring in replay.rings().values())
    assert replay_bytes(10**6, (1, 84, 84), np.uint8) == pytest.approx(allocated, rel=0.01)
    assert allocated < 7.5e9


def wrapped_replay(config):
    replay = Replay(config, 2, np.uint8, 1, 1)
    replay.begin(0, frame(0))
    for number in range(1, 11):
        replay.add(0, 0, 0.0, frame(number), False, False)
    return replay, np.arange(6, 10) % replay.slots


def frequencies(sampler, slots):
    return np.bincount(sampler.indices, minlength=sampler.replay.slots)[slots] / len(
        sampler.indices
    )


def test_uniform_sampling_covers_the_live_transitions_evenly():
    config = AgentConfig(replay_capacity=4, n_step=1, batch_size=40_000)
    replay, slots = wrapped_replay(config)
    sampler = UniformSampler(replay, config, seed=0)
    sampler.draw(0)
    assert frequencies(sampler, slots) == pytest.approx([0.25] * 4, abs=0.01)
    assert (sampler.weights == 1).all()


@pytest.mark.parametrize(("progress", "beta"), [(0, 0.4), (0.5, 0.7), (1, 1)])
def test_prioritized_frequencies_and_weights_follow_the_formula(progress, beta):
    config = AgentConfig(replay_capacity=4, n_step=1, batch_size=40_000)
    replay, slots = wrapped_replay(config)
    sampler, errors = PrioritizedSampler(replay, config, seed=0), np.zeros(replay.slots, "f4")
    errors[slots] = [0.5, -8, 2, 0.1]
    sampler.draw(0)
    sampler.update(errors[sampler.indices])
    # The oldest leaves, and the newcomer takes the highest priority so far.
    replay.add(0, 0, 0.0, frame(11), False, False)
    slots = (slots + 1) % replay.slots
    sampler.draw(progress)

    chances = (np.array([8, 2, 0.1, 8]) + PRIORITY_FLOOR) ** config.priority_alpha
    chances /= chances.sum()
    assert set(sampler.indices) == set(slots)
    assert frequencies(sampler, slots) == pytest.approx(chances, abs=0.01)
    weights = (4 * chances) ** -beta
    for slot, weight in zip(slots, weights / weights.max(), strict=True):
        np.testing.assert_allclose(sampler.weights[sampler.indices == slot], weight, rtol=1e-5)
