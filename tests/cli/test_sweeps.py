import os
import shutil
import signal
from pathlib import Path

import psutil
import pytest
import yaml

from tests.running import (
    ROOT,
    SHORT,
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


def test_jobs_give_the_same_results_as_alone():
    # The convolution shows whether a worker's thread count reaches the results.
    common = ("env=puckworld", "schedule.total_steps=150", "schedule.eval_every=0")
    ended = finish(start(*SWEEP, *common, "network=mlp,cnn", "seed=0,1"))
    assert ended.returncode == 0, ended.stderr
    assert "network=cnn" in ended.stdout
    assert ended.stdout.endswith("Sweep folder: sweep\n")
    assert Path("sweep/rewards.png").exists()
    assert results("sweep/1") == results(train("mlp", *common, "network=mlp", "seed=1"))
    assert results("sweep/3") == results(train("cnn", *common, "network=cnn", "seed=1"))


def test_failures_in_a_users_environment_are_listed_and_stop_no_other_job():
    shutil.copy(ROOT / "tests/probes.py", "my_module.py")
    env = ("env=gym", "env.id=my_module:Faulty", "+env.kwargs.fault=raise,reward,none")
    ended = finish(start(*SWEEP, *env, "schedule.total_steps=400"))
    assert ended.returncode == 1
    assert [record(f"sweep/{job}")["status"] for job in range(3)] == [
        "failed",
        "failed",
        "finished",
    ]
    assert "Traceback" in ended.stderr
    *_, first, second = ended.stderr.splitlines()
    assert "sweep/0: ZeroDivisionError" in first
    assert "sweep/1: Stopped at step 300" in second


@pytest.mark.parametrize("blow", ["ctrl-c", "killed worker"])
def test_a_stopped_sweep_leaves_no_process_and_resume_finishes_it(blow):
    job = (*probe("Constant", length=5, delay=0.001), "schedule.total_steps=1500")
    job += ("schedule.log_every=50", "schedule.eval_every=0")
    process = start(*SWEEP, *job, "seed=0,1,2,3")
    wait_until(lambda: has_trained("sweep/0") or has_trained("sweep/1"), process)
    children = psutil.Process(process.pid).children(recursive=True)
    if blow == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
    else:
        next(child for child in children if "LokyProcess" in str(child.cmdline())).kill()
    ended = finish(process)
    assert ended.returncode != 0
    assert ended.stderr.endswith("rlrun resume sweep\n")
    assert "Traceback" not in ended.stderr
    _, alive = psutil.wait_procs(children, timeout=2)
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in alive)
    assert not Path("sweep/3/run.json").exists()
    if blow == "ctrl-c":
        assert {record(job.parent)["status"] for job in Path().glob("sweep/*/run.json")} == {
            "interrupted"
        }

    assert finish(start("resume", "sweep")).returncode == 0
    assert [record(f"sweep/{job}")["status"] for job in range(4)] == ["finished"] * 4
    assert results("sweep/0") == results(train("alone", *job))


def test_folders_may_be_named_after_settings():
    rlrun(*SWEEP[:2], "hydra.launcher.n_jobs=1", "hydra.sweep.subdir=s${seed}", *SHORT, "seed=5,6")
    assert [record(f"sweep/s{seed}")["config"]["seed"] for seed in (5, 6)] == [5, 6]


def test_optuna_finds_the_job_with_the_best_final_score():
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    search = ("+search=optuna", "hydra.sweeper.n_trials=4", "agent.gamma=interval(0.5,1.0)")
    ended = finish(start(*SWEEP[:2], "hydra.launcher.n_jobs=1", *SHORT, *search))
    assert ended.returncode == 0, ended.stderr
    best = yaml.safe_load(Path("sweep/optimization_results.yaml").read_text())
    assert best["best_value"] == max(record(f"sweep/{job}")["final_return"] for job in range(4))
