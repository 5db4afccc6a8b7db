"""Real processes killed with SIGKILL, then resumed, against a run that was left alone."""

import random
import signal
import time
from pathlib import Path

import psutil
import pytest

from tests.running import finish, record, results, rlrun, start, table, train, wait_until

COMMON = (
    *("agent.replay_capacity=300", "agent.n_step=3", "agent.prioritized=true"),
    *("network.dueling=true", "env.num_envs=3", "schedule.log_every=10"),
    *("schedule.eval_every=130", "schedule.eval_episodes=1", "env.max_episode_steps=40"),
    "schedule.fewest_updates=0",
)
POOLED = "network.conv=[{channels:4,stride:2},{kind:max_pool}]"  # The kernels have no pools.
APPROXIMATORS = {  # The overrides, and how many steps to allow for each kill.
    "dense": (("env=cartpole", *COMMON), 4000),
    "threads": (("env=puckworld", "network=cnn", "threads=2", "agent.batch_size=8", *COMMON), 600),
    "torch": (("env=puckworld", "network=cnn", POOLED, "agent.batch_size=8", *COMMON), 200),
}


def rows_written(run):
    train_csv = run / "train.csv"
    return train_csv.read_text().count("\n") if train_csv.exists() else 0


def freeze_inside_a_save(process):
    open_files = psutil.Process(process.pid).open_files

    def caught():
        process.send_signal(signal.SIGSTOP)
        while psutil.Process(process.pid).status() != psutil.STATUS_STOPPED:
            assert process.poll() is None
        if any(file.path.endswith((".npz.partial", "resume.pt.partial")) for file in open_files()):
            return True
        process.send_signal(signal.SIGCONT)
        return False

    wait_until(caught, process)


@pytest.mark.parametrize(
    ("approximator", "kills"),
    [("dense", 3), *(pytest.param(name, 50, marks=pytest.mark.slow) for name in APPROXIMATORS)],
)
def test_kills_lose_nothing(approximator, kills):
    overrides, steps_a_kill = APPROXIMATORS[approximator]
    overrides += (f"schedule.total_steps={steps_a_kill * (kills + 2)}",)
    run, chance = Path("killed"), random.Random(kills)
    launch = (*overrides, "schedule.checkpoint_seconds=0.01", f"hydra.run.dir={run}")
    for kill in range(kills):
        # A requeued job launches again, and a person types resume.
        process = start(*launch) if kill % 3 == 0 else start("resume", run)
        rows = (kill + chance.random()) * steps_a_kill / 10
        wait_until(lambda rows=rows: rows_written(run) > rows + 2, process)
        time.sleep(chance.uniform(0, 0.02))
        if kill % 2:
            freeze_inside_a_save(process)
        process.kill()
        assert finish(process).returncode == -signal.SIGKILL
        assert record(run)["status"] == "running"
    rlrun("resume", run)
    assert results(run) == results(train("left_alone", *overrides))
    assert table(run, "episodes").seconds.is_monotonic_increasing
    assert not list(run.rglob("*.partial"))
