from dataclasses import asdict

import numpy as np
import pytest

from rlrun.adapters.adapter import EnvAdapter
from rlrun.adapters.encoders import ImageEncoder
from rlrun.adapters.scaling import scaled
from rlrun.config import Config, EnvConfig
from rlrun.errors import StepError
from rlrun.training.spec import make_spec
from rlrun.validation import parse_config
from tests.probes import KINDS


def adapter(**settings):
    spec = make_spec(parse_config(asdict(Config(env=EnvConfig(**settings)))))
    interface = scaled(spec.interface, spec.config, None)
    return EnvAdapter(spec.blueprint.build(), spec.config, interface), interface.encoder


def encoded(kind, observation):
    env, encoder = adapter(id="tests.probes:Cue", kwargs={"kind": kind})
    env.frames.begin(observation)
    return env.frames.inputs * encoder.frame_scale


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "mixed" not in kind])
def test_inputs_are_scaled_once_to_about_one(kind):
    inputs = np.array([encoded(kind, KINDS[kind][1](cue)) for cue in (0, 1)])
    assert np.abs(inputs).max() <= 1 + 1e-6
    assert np.abs(inputs[0] - inputs[1]).max() > 0.2


def test_categories_are_one_hot_from_their_start():
    assert encoded("multi_discrete", [6, 0]).tolist() == [0, 1, 0, 1, 0]


@pytest.mark.parametrize("observation", [[4, 0], [8, 0], [5], [5, 0, 0], [5.5, 0], None])
def test_an_observation_outside_its_space_is_refused(observation):
    with pytest.raises(StepError, match="outside the observation space"):
        encoded("multi_discrete", observation)


def test_shrinking_averages_and_puts_channels_first():
    frame, encoder = np.zeros(2, np.uint8), ImageEncoder([2, 4, 2], "uint8", "last", size=1)
    encoder.writer(frame)(np.arange(16, dtype=np.uint8).reshape(2, 4, 2))
    assert frame.tolist() == [7, 8]


def test_repeated_actions_sum_their_rewards_and_stop_at_the_end():
    env, _ = adapter(id="tests.probes:Constant", max_episode_steps=5, action_repeat=3)
    env.reset()
    assert [env.step(0) for _ in range(2)] == [(3, False, False), (2, False, True)]


def test_a_lost_life_ends_the_value_but_not_the_game():
    pytest.importorskip("ale_py")
    env, _ = adapter(id="ALE/Breakout-v5", atari=True, kwargs={"episodic_life": True})
    env.reset(0)
    endings = [env.step(1)[1:]]
    while not endings[-1][1]:
        endings.append(env.step(1)[1:])
    assert [ending for ending in endings if any(ending)] == [(True, False)] * 4 + [(True, True)]
