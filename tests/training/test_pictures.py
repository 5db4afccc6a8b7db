"""The defaults for pictures, and learning in a second thread."""

import time
from pathlib import Path

import pytest

from rlrun.agent.agent import Agent
from rlrun.errors import UserError
from rlrun.experiments.composing import Composer
from rlrun.experiments.launch import Launch
from tests.running import probe, record, results, rlrun, table, train

GRID = probe("Cue", kind="channels_first")
TWO_THREADS = (*GRID, "threads=2", "schedule.train_every=3", "agent.prioritized=true")
TWO_THREADS += ("schedule.eval_every=100", "schedule.log_every=50", "schedule.warmup_steps=20")
TWO_THREADS += ("schedule.epsilon_decay_steps=99", "schedule.lr_decay_steps=300")
TWO_THREADS += ("schedule.eval_episodes=5",)


def config(*words, folders=()):
    launch = Launch(words, Composer(list(folders)))
    return launch.job(launch.single_picks(), Path("run")).spec.config


def test_pictures_get_their_own_defaults_unless_they_are_flattened_or_declined():
    picture, numbers = config(*GRID), config(*probe("Cue", kind="discrete"))
    assert (picture.network.conv, picture.schedule.total_steps) == ("lean", 500_000)
    for other in (config(*GRID, "network=mlp"), config(*GRID, "inputs=numbers")):
        assert (other.agent, other.schedule) == (numbers.agent, numbers.schedule)
        assert (other.network.conv, other.network.hidden) == (None, [64, 64])


@pytest.mark.parametrize(("steps", "every"), [(9000, 2), (300_000, 5), (10**7, 16)])
def test_a_shorter_run_from_pictures_learns_more_often(steps, every):
    assert config(*GRID, f"schedule.total_steps={steps}").schedule.train_every == every


def test_the_users_values_beat_those_defaults_even_where_they_equal_the_general_ones():
    Path("mine/env").mkdir(parents=True)
    Path("mine/env/own.yaml").write_text("# @package _global_\nschedule:\n  train_every: 2\n")
    found = config("env=own", *GRID[1:], "network.hidden=[64,64]", folders=[Path("mine")])
    assert (found.schedule.train_every, found.network.hidden) == (2, [64, 64])
    assert found.network.conv == "lean"


def test_values_are_held_against_those_defaults_and_not_the_general_ones():
    assert config(*GRID, "schedule.warmup_steps=200000").schedule.total_steps == 500_000
    with pytest.raises(UserError, match=r"outlasts schedule\.total_steps=500000"):
        config(*GRID, "schedule.warmup_steps=600000")


def test_the_nature_recipe_is_the_papers_network_on_any_game():
    pytest.importorskip("ale_py")
    launch = Launch(["env=atari", "+recipe=nature", "env.id=ALE/Breakout-v5"])
    spec = launch.job(launch.single_picks(), Path("run")).spec
    assert (spec.config.env.id, spec.architecture.input_shape) == ("ALE/Breakout-v5", [4, 84, 84])
    assert spec.architecture.parameter_count() == 1_686_180  # As Mnih et al.'s, for four actions.
    assert not spec.config.env.kwargs["episodic_life"]


def test_a_plus_may_set_an_argument_that_a_file_has_set():
    pytest.importorskip("ale_py")
    assert not config("env=atari", "+env.kwargs.episodic_life=false").env.kwargs["episodic_life"]


@pytest.mark.parametrize("target", [(), ("schedule.target_sync_every=7",)])
def test_two_threads_give_one_result_however_slow_the_learner_is(target, monkeypatch):
    job = (*TWO_THREADS, *target)
    expected = results(train("quick", *job, "schedule.total_steps=300"))
    assert table("quick", "eval").return_mean.iloc[-1] == 4
    rlrun("resume", train("parts", *job, "schedule.total_steps=200"), "schedule.total_steps=300")
    assert results("parts") == expected

    fit = Agent._fit_batch
    monkeypatch.setattr(Agent, "_fit_batch", lambda *given: time.sleep(0.003) or fit(*given))
    assert results(train("slow", *job, "schedule.total_steps=300")) == expected


def test_a_run_may_go_on_with_another_number_of_threads():
    run = train("run", *TWO_THREADS, "schedule.total_steps=100")
    for threads, steps in ((1, 200), (2, 300)):
        rlrun("resume", run, f"threads={threads}", f"schedule.total_steps={steps}")
    assert (record(run)["step"], record(run)["final_return"]) == (300, 4)


def test_a_failure_in_the_second_thread_fails_the_run():
    with pytest.raises(UserError, match=r"Stopped at step \d+: the loss is"):
        train("run", *TWO_THREADS, "+recipe=plain", "agent.lr=1e30", "schedule.total_steps=300")
    assert record("run")["status"] == "failed"
