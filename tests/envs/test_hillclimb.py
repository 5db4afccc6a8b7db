import gc
import subprocess
import sys
import weakref
from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from benchmarks.hillclimb import drive, hold_the_gas, scripted
from rlrun.envs.hillclimb import HillClimb
from rlrun.envs.hillclimb.car import BRAKE, COAST, GAS, HEAD, HEAD_RADIUS
from rlrun.envs.hillclimb.env import CAN, COIN_BONUS, CRASH_PENALTY, FULL_TANK, LOOK_AT, UNITS
from rlrun.envs.hillclimb.track import FINISH, FUEL_CANS, Track

ID = "rlrun/HillClimb-v0"


def play(env, act, seed):
    """Yield the observation, reward and info of each step of an episode."""
    observation, _ = env.reset(seed=seed)
    over = False
    while not over:
        observation, reward, over, _, info = env.step(act(observation))
        yield observation, reward, info


def random_driver(seed, odds=None, hold=1):
    rng = np.random.default_rng(seed)
    actions = iter(rng.choice(3, 2000, p=odds).repeat(hold).tolist())
    return lambda _: next(actions)


def record(env, seed):
    steps = play(env, random_driver(0, (0.2, 0.6, 0.2)), seed)
    return [(observation.tobytes(), reward, info) for observation, reward, info in steps]


def lifted(metres):
    env = HillClimb()
    env.reset(seed=0)
    for body in env.car.chassis, *env.car.wheels:
        body.position += (0, metres)
    env.step(COAST)
    return env


def test_passes_gymnasiums_checks(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    check_env(gymnasium.make(ID).unwrapped)


def test_playing_imports_neither_torch_nor_pygame():
    code = (
        f"import sys, gymnasium, rlrun.envs; env = gymnasium.make('{ID}'); env.reset(); "
        "env.step(1); assert not {'torch', 'pygame'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_an_episode_depends_only_on_the_generator_and_the_actions():
    used = HillClimb()
    list(play(used, hold_the_gas, seed=1))
    fresh = HillClimb()
    fresh.np_random.bit_generator.state = used.np_random.bit_generator.state
    episode = record(used, seed=None)
    assert episode == record(fresh, seed=None)
    assert episode != record(fresh, seed=None)


def test_a_reset_frees_the_last_episode_at_once():
    env = HillClimb()
    list(play(env, hold_the_gas, seed=0))
    space = weakref.ref(env.car.chassis.space)
    gc.disable()
    try:
        env.reset()
        assert space() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("tracks", [9, pytest.param(1000, marks=pytest.mark.slow)])
def test_random_play_stays_finite_and_above_ground(tracks):
    env = HillClimb()
    for seed in range(tracks):
        # Uniform play hardly leaves the start, so random play also takes over at speed, far out.
        late = random_driver(seed, (0.2, 0.6, 0.2), hold=4)
        handover = seed * 67 % 600

        def reckless(observation, late=late, handover=handover):
            return scripted(observation) if env.distance < handover else late(None)

        for driver in random_driver(seed), reckless:
            for observation, reward, _ in play(env, driver, seed):
                assert observation in env.observation_space
                assert np.isfinite(reward)
                for body in env.car.chassis, *env.car.wheels:
                    assert body.position.y > env.track.height(body.position.x)


def test_reward_is_metres_plus_coins_less_a_crash():
    env = HillClimb()
    _, rewards, infos = zip(*play(env, hold_the_gas, seed=0), strict=True)
    assert infos[-1]["ending"] == "crash"
    assert env.coins_taken
    bonus = COIN_BONUS * len(env.coins_taken)
    assert sum(rewards) == pytest.approx(infos[-1]["distance"] + bonus - CRASH_PENALTY)


def test_a_crash_is_the_head_on_the_ground():
    env = lifted(2)
    env.car.chassis.angle = np.pi
    for wheel in env.car.wheels:
        wheel.position = 2 * env.car.chassis.position - wheel.position
    while not env.step(COAST)[2]:
        pass
    assert env.ending == "crash"
    assert env.track.clearance(*env.car.chassis.local_to_world(HEAD)) < HEAD_RADIUS + 0.2


def test_coins_far_below_the_car_are_missed():
    env = lifted(20)
    for body in env.car.chassis, *env.car.wheels:
        body.velocity = 25, 0
    while env.distance < 32:
        env.step(COAST)
    assert not env.coins_taken


@pytest.mark.parametrize(("action", "direction"), [(GAS, 1), (COAST, 0), (BRAKE, -1)])
def test_the_pedals_pitch_a_flying_car(action, direction):
    env = lifted(20)
    for _ in range(8):
        observation = env.step(action)[0]
    assert not observation[7:9].any()
    assert np.sign(round(env.car.chassis.angle, 1)) == direction


def test_standing_still_lasts_one_tank():
    assert drive(lambda _: COAST, [0]) == [(pytest.approx(0, abs=0.1), "fuel", FULL_TANK)]


def test_a_bank_stops_the_car_reversing_off_the_track():
    assert -25 < min(info["distance"] for _, _, info in play(HillClimb(), lambda _: BRAKE, 0)) < -5


def test_each_can_adds_fuel_once():
    env = HillClimb()
    fuel, metres = np.array([(env.fuel, env.distance) for _ in play(env, scripted, seed=0)]).T
    change = np.diff(fuel)
    assert set(change) == {-1, CAN - 1}
    passed = [x for x in FUEL_CANS if x <= metres.max()]
    assert metres[1:][change > 0] == pytest.approx(passed, abs=2)


def test_the_tank_does_not_overfill():
    env = HillClimb()
    levels = []
    for _ in play(env, scripted, seed=0):
        levels.append(env.fuel)
        env.fuel = FULL_TANK - 10 if env.cans_taken == 0 else 0
    assert max(levels) == FULL_TANK


def test_fuel_runs_out_before_the_time_limit():
    assert FULL_TANK + CAN * len(FUEL_CANS) < gymnasium.spec(ID).max_episode_steps


def test_the_finish_ends_the_episode(monkeypatch):
    monkeypatch.setattr("rlrun.envs.hillclimb.env.FINISH", 50)
    [(distance, ending, _)] = drive(scripted, [0])
    assert ending == "finish"
    assert 50 <= distance < 52


def test_the_observation_shows_the_ground_ahead():
    env = HillClimb()
    for observation, _, _ in play(env, hold_the_gas, seed=0):
        seen = (observation * UNITS)[10:]
        true = np.array([env.track.height(env.distance + ahead) for ahead in LOOK_AT])
        np.testing.assert_allclose(seen - seen[0], true - true[0], atol=1e-4)


def test_tracks_grow_steeper_and_rougher():
    tracks = [Track(np.random.default_rng(seed)) for seed in range(5)]
    heights = np.array([track.heights(0, tuple(range(FINISH))) for track in tracks])
    for order in 1, 2:
        change = np.abs(np.diff(heights, order))
        assert change[:, -200:].mean() > 1.5 * change[:, :200].mean()


def test_holding_the_gas_crashes_but_seldom_on_the_first_hill():
    distances, endings, _ = zip(*drive(hold_the_gas, range(20)), strict=True)
    assert Counter(endings)["crash"] >= 16
    assert np.quantile(distances, 0.1) > 40


def test_timid_driving_runs_dry_where_brisk_driving_goes_on():
    timid = drive(lambda observation: scripted(observation, cruise=4, rush=0), range(3))
    brisk = drive(scripted, range(3))
    assert {ending for _, ending, _ in timid} == {"fuel"}
    assert 2 * max(timid)[0] < min(brisk)[0]


@pytest.mark.parametrize("size", [(640, 360), (84, 84), (90, 400), (1000, 120), (1, 1)])
def test_the_picture_covers_any_surface(size):
    import pygame

    env = HillClimb()
    list(play(env, hold_the_gas, seed=0))
    pictures = []
    for colour in "black", "white":
        surface = pygame.Surface(size, depth=24)
        surface.fill(colour)
        env.draw(surface)
        pictures.append(pygame.surfarray.array3d(surface))
    np.testing.assert_array_equal(*pictures)


def test_drawing_follows_the_episode_without_changing_it():
    env = HillClimb("rgb_array")
    pictures, rewards = set(), []
    for _, reward, _ in play(env, hold_the_gas, seed=0):
        rewards.append(reward)
        if len(rewards) % 25 == 0:
            pictures.add(env.render().tobytes())
    assert len(pictures) == len(rewards) // 25 > 1
    undrawn = HillClimb()
    assert rewards == [reward for _, reward, _ in play(undrawn, hold_the_gas, seed=0)]
    assert env.np_random.random() == undrawn.np_random.random()
