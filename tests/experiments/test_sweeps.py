import os
import signal
import time
from contextlib import nullcontext, suppress
from pathlib import Path
from unittest.mock import Mock

import psutil
import pytest
import torch
import yaml

from rlrun.errors import UserError
from rlrun.experiments.cluster import Cluster, Requeued
from rlrun.experiments.launch import Launch
from rlrun.experiments.pool import gpu_places
from rlrun.experiments.runner import Runner
from rlrun.experiments.sweep import open_plan, plan_jobs, plan_run
from rlrun.training.observer import Observer
from rlrun.training.signals import StopRequest, handling_stops
from tests.running import (
    ENVIRONMENT,
    SHORT,
    case,
    contents,
    finish,
    has_trained,
    probe,
    record,
    results,
    rlrun,
    start,
    train,
    wait_until,
)  # fmt: skip

SWEEP = ("-m", "hydra.sweep.dir=sweep", "hydra.launcher.n_jobs=2")
BRIEF = ("schedule.total_steps=600", "schedule.eval_every=0")


def test_jobs_give_the_same_results_as_alone(capsys):
    # The convolution shows whether a worker's thread count reaches the results.
    common = (
        "env=puckworld",
        "schedule.total_steps=150",
        "schedule.eval_every=0",
        "schedule.eval_episodes=1",
    )
    # These go first, or two workers would each compile the kernels.
    alone = [train(kind, *common, f"network={kind}", "seed=1") for kind in ("mlp", "cnn")]
    rlrun(*SWEEP, *common, "network=mlp,cnn", "seed=0,1")
    out = capsys.readouterr().out
    assert "network=cnn" in out
    assert out.endswith("Sweep folder: sweep\n")
    assert Path("sweep/rewards.png").exists()
    assert [results("sweep/1"), results("sweep/3")] == list(map(results, alone))


def statuses(sweep="sweep"):
    return [record(job.parent)["status"] for job in sorted(Path(sweep).glob("*/run.json"))]


FAILING = """
from tests import cases, probes

def make(how):
    return cases.Breaks(how) if how in ("die", "exit") else probes.Faulty(fault=how)
"""


def test_jobs_that_fail_exit_or_die_are_listed_and_stop_no_other(tmp_path, monkeypatch):
    (too_long_for_a_socket := tmp_path / ("t" * 100)).mkdir()
    monkeypatch.setitem(ENVIRONMENT, "TMPDIR", str(too_long_for_a_socket))
    Path("my_module.py").write_text(FAILING)
    env = ("env.id=my_module:make", "+env.kwargs.how=raise,reward,die,exit,none")
    ended = finish(start(*SWEEP, *env, *BRIEF, "hydra.launcher.n_jobs=1"))
    assert (ended.returncode, statuses()) == (1, ["failed"] * 4 + ["finished"])
    assert ended.stderr.count("Traceback") == ended.stderr.count("sweep/0:\nTraceback") == 1
    assert "Sweep folder" in ended.stdout
    *_, raised, bad_reward, died, exited = ended.stderr.splitlines()
    assert "sweep/0: ZeroDivisionError" in raised
    assert "sweep/1: Stopped at step 300" in bad_reward
    assert died.startswith("  sweep/2: Its process was killed by signal 9")
    assert exited == "  sweep/3: The environment or network called sys.exit()."


def test_a_clusters_job_that_exits_or_dies_fails_by_name_and_the_rest_finish(monkeypatch, capfd):
    submitit = pytest.importorskip("submitit")
    monkeypatch.setattr(submitit.Job, "_results_timeout_s", 1)  # It waits 15 for the dead job's.
    monkeypatch.setenv("PYTHONPATH", ENVIRONMENT["PYTHONPATH"])
    jobs = ("hydra/launcher=submitit_local", *case("Breaks", how="die,exit,no"), *BRIEF)
    with pytest.raises(UserError) as raised:
        rlrun(*SWEEP[:2], *jobs)
    assert statuses() == ["failed", "failed", "finished"]
    out, err = capfd.readouterr()
    assert "Traceback" not in err
    assert "Sweep folder" in out
    _, died, exited = str(raised.value).splitlines()
    assert died.startswith("  sweep/0: ")
    assert exited == "  sweep/1: The environment or network called sys.exit()."


def test_a_single_run_that_exits_fails():
    with pytest.raises(UserError, match=r"called sys\.exit"):
        train("run", *case("Breaks", how="exit"), *BRIEF)
    assert record("run")["status"] == "failed"


def gone(processes):
    def is_running(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    deadline = time.monotonic() + 3
    while any(map(is_running, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)
    return not any(map(is_running, processes))


@pytest.mark.parametrize("blow", ["ctrl-c", "killed parent"])
def test_a_stopped_sweep_saves_leaves_no_process_and_resume_finishes_it(blow):
    job = (*probe("Constant", length=5, delay=0.001), "schedule.total_steps=600")
    job += ("schedule.log_every=50", "schedule.eval_every=0", "schedule.eval_episodes=1")
    process = start(*SWEEP, *job, "seed=0,1,2")
    wait_until(lambda: has_trained("sweep/0") or has_trained("sweep/1"), process)
    children = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, signal.SIGINT) if blow == "ctrl-c" else process.kill()
    ended = finish(process)
    assert ended.returncode != 0
    assert blow != "ctrl-c" or ended.stderr.endswith("rlrun resume sweep\n")
    assert "Traceback" not in ended.stderr
    assert gone(children)
    assert set(statuses()) == {"interrupted"}
    assert not Path("sweep/2/run.json").exists()

    rlrun("resume", "sweep", "hydra.launcher.n_jobs=3")
    assert statuses() == ["finished"] * 3
    assert results("sweep/0") == results(train("alone", *job))


@pytest.mark.parametrize("launch", [("hydra.run.dir=sweep/0",), SWEEP])
def test_a_second_signal_ends_a_job_that_hangs(launch):
    process = start(*launch, *case("Breaks", how="hang"), *BRIEF)
    wait_until(Path("hanging").exists, process)
    children = psutil.Process(process.pid).children(recursive=True)
    process.terminate()
    time.sleep(1.2)
    process.terminate()
    assert process.wait(10) > 128
    assert gone(children)


def test_launching_again_runs_only_the_new_jobs():
    sweep = (*SWEEP[:2], "hydra.launcher.n_jobs=1", *SHORT, "agent=dqn,ddqn")
    rlrun(*sweep, "seed=0")
    before = contents("sweep/1")
    rlrun(*sweep, "seed=0,1")
    configs = [record(f"sweep/{job}")["config"] for job in range(4)]
    jobs = [(config["agent"]["algorithm"], config["seed"]) for config in configs]
    assert jobs == [("dqn", 0), ("ddqn", 0), ("dqn", 1), ("ddqn", 1)]
    assert contents("sweep/1") == before


def planned(*words):
    launch = Launch(["hydra.sweep.dir=sweep", *words])
    runner = Runner(plan := open_plan(launch))
    return plan, plan_jobs(launch, plan, runner, launch.grid())


def test_swept_values_give_the_configs_that_each_would_alone():
    swept = ("env=cartpole,acrobot", "schedule.epsilon_end=0.2,0.3", "network.hidden=[4],[5,6]")
    _, jobs = planned("schedule=constant", *swept, "env.id=CartPole-v1,Acrobot-v1")
    assert len(jobs) == 16
    for job in jobs[::3]:
        assert job.config == plan_run(Launch(job.overrides)).config


DIRNAME = "hydra.job.config.override_dirname"


@pytest.mark.parametrize(
    ("subdir", "more", "name"),
    [
        ("s${seed}", [], "s6"),
        ("${hydra.job.override_dirname}", [], "agent=dqn,seed=6"),
        ("${hydra:job.override_dirname}", [f"{DIRNAME}.exclude_keys=[agent]"], "seed=6"),
        ("${hydra.job.override_dirname}", [f"{DIRNAME}.kv_sep=-"], "agent-dqn,seed-6"),
        ("${hydra.job.override_dirname}", [f"{DIRNAME}.item_sep=_"], "agent=dqn_seed=6"),
        ("${hydra:runtime.choices.agent}_${hydra:job.num}_${hydra.job.id}", [], "dqn_1_1"),
    ],
)
def test_folders_may_be_named_after_settings(subdir, more, name):
    _, (first, second) = planned(f"hydra.sweep.subdir={subdir}", "seed=5,6", "agent=dqn", *more)
    assert first.folder.path.name == name.replace("6", "5").replace("1", "0")
    assert second.folder.path.name == name


def test_settings_may_be_taken_from_hydras():
    _, jobs = planned("agent=dqn,ddqn", "name=${hydra:runtime.choices.agent}")
    assert [job.config["name"] for job in jobs] == ["dqn", "ddqn"]
    launch = Launch(["env.id=Taxi-v4", "hydra.run.dir=${hydra:job.override_dirname}"])
    assert launch.folder("run") == Path("env.id=Taxi-v4,env=gym")


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("+hydra.job.env_set.A=1", "env_set would have no effect. Set the variables in the shell"),
        ("hydra.job.env_copy=[PATH,NOT_SET]", "env_copy names 'NOT_SET'"),
        ("hydra.job.chdir=true", "chdir would have no effect"),
        ("hydra.output_subdir=null", "output_subdir would have no effect"),
        ("+hydra.callbacks.mine._target_=a.B", "callbacks would have no effect"),
        ("hydra.verbose=true", "verbose would have no effect"),
        ("seed=${hydra:job.num}", "seed cannot use hydra.job.num"),
    ],
)
def test_a_setting_of_hydras_that_rlrun_cannot_honour_is_refused(word, message):
    with pytest.raises(UserError, match=message):
        planned("hydra.job.env_copy=[PATH]", "hydra.job.chdir=false", word)


def test_a_large_sweep_keeps_within_slurms_limits(monkeypatch):
    submitit = pytest.importorskip("submitit")
    plan, (job,) = planned("hydra/launcher=slurm")
    executor, sizes, queue = Mock(), [], []

    def map_array(function, jobs):
        sizes.append(len(jobs))
        queue.extend(Submitted() for _ in jobs)
        assert len(queue) <= 5000
        return queue[-len(jobs) :]

    class Submitted:
        def done(self):
            return len(sizes) >= 5

        def result(self):
            return queue.pop()

    executor.map_array = map_array
    monkeypatch.setattr(submitit, "AutoExecutor", Mock(return_value=executor))
    monkeypatch.setattr("rlrun.experiments.cluster.memory_bytes", lambda spec: 0)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    ended = list(filter(None, Cluster(plan).run([job] * 6500, StopRequest())))
    assert (len(ended), sizes) == (6500, [1000] * 6 + [500])
    asked = [call.kwargs for call in executor.update_parameters.call_args_list]
    assert sum(each["slurm_array_parallelism"] for each in asked[:5]) == 255


@pytest.mark.parametrize("then", ["SIGUSR2", "nothing"])
def test_a_clusters_job_saves_at_sigterm_and_stays_to_be_requeued(monkeypatch, then):
    _, (job,) = planned(*SHORT)
    statuses_waiting = []

    def as_submitit_does(number, frame):
        if number == signal.SIGUSR2:
            raise SystemExit("requeued")

    def wait(seconds):
        statuses_waiting.extend(statuses())
        if then == "SIGUSR2":
            signal.raise_signal(signal.SIGUSR2)

    monkeypatch.setattr(Observer, "started", lambda *_: signal.raise_signal(signal.SIGTERM))
    monkeypatch.setattr("rlrun.experiments.worker.set_up_process", lambda: None)
    monkeypatch.setattr(time, "sleep", wait)
    ending = pytest.raises(SystemExit, match="requeued") if then == "SIGUSR2" else nullcontext()
    with handling_stops(as_submitit_does), ending:
        Requeued()(job)
    assert (statuses_waiting, record("sweep/0")["saved"]) == (["interrupted"], True)
    assert statuses() == ["interrupted" if then == "SIGUSR2" else "finished"]


ORPHANING = """
import os, signal
from tests.cases import Sign

class Orphaning(Sign):
    def pay(self, action):
        self.lifetime = getattr(self, "lifetime", 0) + 1
        if self.lifetime == 500:
            if not (simulator := os.fork()):
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                signal.pause()
            print(simulator, file=open("simulator", "w"), flush=True)
            os.kill(os.getpid(), signal.SIGKILL)
        return 0.0
"""


def test_a_worker_that_dies_is_noticed_though_its_simulator_lives_on():
    Path("orphaning.py").write_text(ORPHANING)
    try:
        with pytest.raises(UserError, match="killed by signal 9"):
            rlrun(*SWEEP, "env.id=orphaning:Orphaning", *BRIEF)
    finally:
        os.kill(int(Path("simulator").read_text()), signal.SIGKILL)


def test_a_clusters_job_asks_for_what_it_needs_whatever_this_machine_has():
    words = ("hydra/launcher=slurm", "device=cuda:7", "threads=3", "agent.replay_capacity=1e10")
    plan, (job,) = planned(*words)
    asked = Cluster(plan).parameters([job.spec])
    assert (asked["gpus_per_node"], asked["cpus_per_task"]) == (1, 3)
    assert 720 < asked["mem_gb"] < 1000  # 72 bytes for each observation.


def test_resume_takes_no_commands_from_a_folder():
    plan, _ = planned("hydra/launcher=slurm", "hydra.launcher.setup=[touch ran]")
    plan.write()
    with pytest.raises(UserError, match="give that override to resume"):
        rlrun("resume", "sweep")


def test_workers_spread_over_gpus_within_their_memory(monkeypatch):
    _, (job,) = planned("network=cnn")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda gpu: ([5, 1, 2][gpu] * 10**9, 0))
    assert gpu_places([job.spec]) == [0, 2, 0, 0]


def test_a_search_resumes_averages_seeds_and_confirms_its_best(capsys):
    pytest.importorskip("optuna")
    search = ("+search=optuna", "hydra.launcher.n_jobs=1", "hydra.sweeper.confirm_seeds=5")
    search += (*case("Paid"), "schedule.total_steps=20", "schedule.eval_every=0", "seed=0,1")
    search += ("+env.kwargs.pay=range(2,4)", "agent.lr=tag(log,interval(1e-4,1e-2))")
    rlrun(*SWEEP[:2], *search, "hydra.sweeper.n_trials=2")
    first = contents("sweep/0")
    capsys.readouterr()
    rlrun("resume", "sweep", "hydra.sweeper.n_trials=6")
    assert contents("sweep/0") == first
    runs = [record(f"sweep/{job}") for job in range(12)]
    assert {run["config"]["env"]["kwargs"]["pay"] for run in runs} == {2, 3}
    means = [
        (a["final_return"] + b["final_return"]) / 2
        for a, b in zip(runs[::2], runs[1::2], strict=True)
    ]
    best = yaml.safe_load(Path("sweep/optimization_results.yaml").read_text())
    assert best["best_value"] == max(means)
    fresh = {record(run)["config"]["seed"] for run in Path("sweep/confirm").iterdir()}
    assert fresh == set(range(1000, 1005))
    out = capsys.readouterr().out
    assert "beat the defaults, so use:\n  rlrun env=gym" in out
    assert f"agent.lr={best['best_params']['agent.lr']}" in out


def test_a_search_with_a_failed_trial_says_so():
    pytest.importorskip("optuna")
    search = ("+search=optuna", "hydra.sweeper.n_trials=6", "hydra.sweeper.confirm_seeds=0")
    with pytest.raises(UserError, match="of the jobs failed"):
        rlrun(*SWEEP, *search, "hydra.launcher.n_jobs=1", *case("Breaks", how="exit,no"), *BRIEF)
