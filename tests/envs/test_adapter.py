import numpy as np
import pytest

from rlrun.adapters.adapter import EnvAdapter
from rlrun.adapters.encoders import FrameStack, ImageEncoder
from rlrun.adapters.making import make_gym_env
from rlrun.adapters.scaling import scaled
from rlrun.adapters.spaces import choose_encoder
from rlrun.config import EnvConfig
from rlrun.errors import StepError
from tests.probes import KINDS


def encoder_for(config):
    space = make_gym_env(config).observation_space
    return scaled(choose_encoder(config, space, wants_images=False), config, 2000)


def encoded(kind, observation):
    encoder = encoder_for(EnvConfig(id="tests.probes:Cue", kwargs={"kind": kind}))
    frames = FrameStack(encoder)
    frames.begin(observation)
    return frames.inputs * encoder.frame_scale


@pytest.mark.parametrize("kind", KINDS)
def test_inputs_are_scaled_once_to_about_one(kind):
    inputs = np.array([encoded(kind, KINDS[kind][1](cue)) for cue in (0, 1)])
    assert np.abs(inputs).max() <= 1 + 1e-6
    assert np.abs(inputs[0] - inputs[1]).max() > 0.2


def test_categories_are_one_hot_from_their_start():
    assert encoded("multi_discrete", [6, 0]).tolist() == [0, 1, 0, 1, 0]


@pytest.mark.parametrize("observation", [[4, 0], [8, 0], [5], [5, 0, 0]])
def test_an_observation_outside_its_space_is_refused(observation):
    with pytest.raises(StepError, match="outside the observation space"):
        encoded("multi_discrete", observation)


def test_shrinking_averages_and_puts_channels_first():
    frames = FrameStack(ImageEncoder([2, 4, 2], "uint8", "last", size=1))
    frames.begin(np.arange(16, dtype=np.uint8).reshape(2, 4, 2))
    assert frames.inputs.tolist() == [7, 8]


def test_repeated_actions_sum_their_rewards_and_stop_at_the_end():
    env = make_gym_env(EnvConfig(id="tests.probes:Constant", max_episode_steps=5, action_repeat=3))
    env.reset()
    assert [env.step(0)[1:4] for _ in range(2)] == [(3, False, False), (2, False, True)]


@pytest.mark.parametrize(
    ("module", "config"),
    [
        ("ale_py", EnvConfig(id="ALE/Breakout-v5", atari=True, frame_stack=4)),
        ("Box2D", EnvConfig(id="LunarLander-v3")),
        ("pymunk", EnvConfig(id="rlrun/HillClimb-v0")),
    ],
)
def test_an_episode_in_progress_is_rebuilt_in_a_new_simulator(module, config):
    pytest.importorskip(module)
    encoder = encoder_for(config)
    first, second = EnvAdapter(config, encoder), EnvAdapter(config, encoder)
    first.reset(seed=1)
    for step in range(330):
        if any(first.step(step % 3)[1:]) or step == 299:
            first.reset()
    assert second.restore(first.state())
    assert first.step(1) == second.step(1)
    assert (first.frames.inputs == second.frames.inputs).all()
