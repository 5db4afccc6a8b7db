import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from rlrun.adapters import shaping

LEFT, RIGHT, UP, DOWN, COAST = range(5)


def make(name, **kwargs):
    return gymnasium.make(f"rlrun.envs:rlrun/{name}-v0", **kwargs)


def puck_at(x, y, vx=0.0, name="PuckWorld"):
    env = make(name).unwrapped
    env.reset(seed=0)
    env.x, env.y, env.vx, env.target = x, y, vx, [0.5, 0.9]
    return env


@pytest.mark.parametrize("name", ["PuckWorld", "PuckWorldBook", "MaxBias"])
def test_passes_gymnasiums_checker(name, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    check_env(make(name, render_mode="rgb_array").unwrapped)


def test_making_one_loads_neither_torch_nor_pygame():
    code = (
        "import sys, gymnasium\n"
        "for name in 'PuckWorld', 'MaxBias':\n"
        "    gymnasium.make(f'rlrun.envs:rlrun/{name}-v0').reset()\n"
        "assert not {'torch', 'pygame'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_step_moves_then_damps_then_thrusts():
    observation, reward, *_ = puck_at(0.19, 0.5, vx=0.01).step(UP)
    assert observation == pytest.approx([0.2, 0.5, 0.0095, 0.002, 0.5, 0.9])
    assert reward == pytest.approx(-0.5)


def test_a_wall_halves_the_velocity_and_turns_it_inward():
    observation, *_ = puck_at(0.94, 0.5, vx=0.02).step(COAST)
    assert observation[[0, 2]] == pytest.approx([0.95, -0.0095])


def test_a_puck_that_thrusts_away_from_the_wall_is_not_pinned():
    env = puck_at(0.05, 0.5, vx=-0.001)
    assert env.step(RIGHT)[0][2] == pytest.approx((0.002 - 0.00095) / 2)
    assert env.step(RIGHT)[0][0] > 0.05


def test_the_target_jumps_every_hundredth_step_and_the_episode_is_cut_at_500():
    env = make("PuckWorld")
    targets, ends = [tuple(env.reset(seed=0)[0][4:])], []
    for _ in range(500):
        observation, _, *end, _ = env.step(LEFT)
        targets.append(tuple(observation[4:]))
        ends.append(end)
        assert observation in env.observation_space
    assert [i for i in range(1, 501) if targets[i] != targets[i - 1]] == [100, 200, 300, 400, 500]
    assert ends == [[False, False]] * 499 + [[False, True]]


@pytest.mark.parametrize(("y", "reward", "ends"), [(0.86, 0.01, True), (0.8, -0.05, False)])
def test_the_books_version_ends_at_the_target(y, reward, ends):
    assert puck_at(0.5, y, name="PuckWorldBook").step(COAST)[1:3] == (pytest.approx(reward), ends)


@pytest.mark.parametrize(("name", "expected"), [("PuckWorld", -62), ("PuckWorldBook", -9.3)])
def test_the_reference_controller_gets_its_published_score(name, expected):
    env, total = make(name), 0
    for seed in range(200, 500):
        env.reset(seed=seed)
        over = False
        while not over:
            _, reward, terminated, truncated, _ = env.step(env.unwrapped.reference_action())
            total, over = total + reward, terminated or truncated
    assert total / 300 == pytest.approx(expected, rel=0.1)


def test_maxbias_pays_nothing_at_a_and_slightly_less_at_b():
    env, rewards = make("MaxBias").unwrapped, []
    env.reset(seed=0)
    assert env.step(3)[1:3] == (0, True)
    for _ in range(10_000):
        env.reset()
        assert env.step(0)[:3] == (1, 0, False)
        _, reward, terminated, *_ = env.step(0)
        rewards.append(reward)
    assert terminated
    assert (np.mean(rewards), np.std(rewards)) == pytest.approx((-0.1, 1), abs=0.03)


def shaped(name, reward=-1, before=0, after=0, terminated=False):
    return shaping.SHAPINGS[name](shaping.Step([before], [after], reward, terminated, gamma=0.5))


def test_shaped_rewards():
    assert [shaped("cartpole", 1, terminated=fell) for fell in (False, True)] == [1, -10]
    assert [shaped("mountaincar", after=x) for x in (-0.5, 0.25, 0.5)] == [0, 1.5625, 10]
    assert [shaped("clip", reward) for reward in (-7, 0.5, 7)] == [-1, 0.5, 1]


def test_the_potential_of_mountain_cars_bonus_pays_nothing_for_lingering():
    assert shaped("mountaincar_potential", before=-0.5) == -1 + 0.5 * 1
    assert shaped("mountaincar_potential") == -1 + 0.5 * 1 - 1
    assert shaped("mountaincar_potential", after=0.5, terminated=True) == -1 - 1
