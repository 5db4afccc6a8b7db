"""Copies in processes."""

import os
import signal
from pathlib import Path

import psutil
import pytest

from rlrun.adapters.survey import Habits
from rlrun.driver.driver import count_hosts
from rlrun.errors import UserError
from rlrun.training.spec import make_spec
from rlrun.validation import parse_config
from tests.running import finish, probe, record, results, rlrun, start, train, wait_until
from tests.simulators import steps_played

FIXED = ("env.num_envs=3", "schedule.eval_every=100", "schedule.eval_episodes=4")
FIXED += ("schedule.warmup_steps=9", "schedule.epsilon_decay_steps=99", "schedule.log_every=100")
FIXED += ("schedule.lr_decay_steps=99",)


def slow(**kwargs):
    return *probe("Slow", "simulators", **kwargs), *FIXED


def is_running(pid):
    return psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("shares_generator", [False, True])
def test_slow_copies_run_in_processes_with_the_same_results_and_resume_exactly(shares_generator):
    quick = slow(shares_generator=shares_generator)
    expected = results(train("quick", *quick, "schedule.total_steps=200"))
    assert steps_played().keys() == {os.getpid()}
    run = train("run", *quick, "+env.kwargs.seconds=0.001", "schedule.total_steps=100")
    rlrun("resume", run, "schedule.total_steps=200")
    assert results(run) == expected
    hosts = steps_played().keys() - {os.getpid()}
    assert len(hosts) >= 3
    assert not any(map(is_running, hosts))


def test_a_limit_on_episodes_leaves_no_copy_ahead_of_the_save(capsys):
    run = train("run", *slow(), "env.processes=true", "schedule.max_episodes=4")
    rlrun("resume", run, "schedule.max_episodes=7", "env.processes=false")
    assert record(run)["stopped_by"] == "episodes"
    assert "not exact" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("seconds", "waits", "cores", "hosts"),
    [(1e-5, True, 2, 0), (2e-3, True, 1, 8), (2e-3, False, 1, 0), (2e-3, False, 2, 2)],
)
def test_steps_that_compute_get_no_more_processes_than_there_are_cores(
    seconds, waits, cores, hosts, monkeypatch
):
    monkeypatch.setattr("joblib.cpu_count", lambda: cores)
    blueprint = make_spec(parse_config({"env": {"id": "CartPole-v1", "num_envs": 8}})).blueprint
    blueprint.habits = Habits(seconds, waits)
    assert count_hosts(blueprint, 8) == hosts


@pytest.mark.parametrize(
    ("fault", "message"), [("die", "killed by signal 9"), ("raise", "ZeroDivisionError")]
)
def test_a_copy_that_crashes_is_named_and_the_run_resumes(fault, message):
    job = (*slow(fault=fault), "env.processes=true", "schedule.total_steps=500")
    with pytest.raises(UserError, match=message):
        train("run", *job, "schedule.checkpoint_seconds=0.01")
    assert not any(map(is_running, steps_played().keys() - {os.getpid()}))
    Path("mended").touch()
    rlrun("resume", "run")
    assert results("run") == results(train("left_alone", *job))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_stopped_while_a_copy_hangs_leaves_no_process(number):
    process = start(*slow(fault="hang"), "env.processes=true", "schedule.total_steps=900")
    wait_until(Path("faulted").exists, process)
    os.killpg(process.pid, number)
    assert finish(process).returncode == (130 if number == signal.SIGINT else -number)
    _, alive = psutil.wait_procs([psutil.Process(p) for p in steps_played() if is_running(p)], 5)
    assert not any(is_running(each.pid) for each in alive)
