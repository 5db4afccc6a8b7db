"""Names, `rlrun ls` and TensorBoard."""

import json
import os
import shutil
from itertools import product
from pathlib import Path

import pytest

from rlrun import train as train_from_python
from tests.analysis.synthetic import write_plan, write_run
from tests.running import SHORT, record, results, rlrun, table, train


def test_ls_lists_runs_and_sweeps_newest_first(capsys):
    rlrun(*SHORT, "name='[red]first try/2'", "agent.lr=0.01")
    (run,) = Path("outputs").iterdir()
    assert "_red-first-try-2_" in run.name
    for seed in range(4):
        write_run(Path(f"outputs/sweep/{seed}"), seed, chosen={"seed": str(seed)}, status="running")
    write_plan(Path("outputs/sweep"), range(5))
    Path("outputs/broken").mkdir()
    Path("outputs/broken/run.json").write_text("{")
    os.utime("outputs/broken/run.json", (0, 0))
    capsys.readouterr()
    rlrun("ls")
    _, sweep, single, broken = (
        " ".join(line.split()) for line in capsys.readouterr().out.splitlines()
    )
    assert sweep == "cartpole seed=0,...,3 4 killed, 1 waiting outputs/sweep"
    assert single.startswith("[red]first try/2 cartpole schedule.total_steps=600")
    assert single.endswith(f"agent.lr=0.01 finished {record(run)['final_return']:.4g} {run}")
    assert broken == "damaged outputs/broken"


def test_a_running_tensorboard_follows_a_resumed_run_with_no_point_doubled():
    reading = pytest.importorskip("tensorboard.backend.event_processing.plugin_event_accumulator")
    run = train("run", *SHORT, "tensorboard=true", "schedule.log_every=100")
    shutil.copytree(run / "checkpoints", "earlier")
    rlrun("resume", run, "schedule.total_steps=900")
    running = reading.EventAccumulator(str(run / "tensorboard"), {"tensors": 0}).Reload()
    files = set(run.glob("tensorboard/*"))
    # As if it had been killed at step 900, with its last save at 600.
    shutil.copytree("earlier", run / "checkpoints", dirs_exist_ok=True)
    (run / "run.json").write_text(json.dumps(record(run) | {"status": "running"}))
    rlrun("resume", run)
    assert files < set(run.glob("tensorboard/*"))
    fresh = reading.EventAccumulator(str(run / "tensorboard"), {"tensors": 0})
    for events, tag in product(
        (running, fresh), ("episodes/episode_return", "train/loss", "eval/return_mean")
    ):
        name, column = tag.split("/")
        rows, points = table(run, name), events.Reload().Tensors(tag)
        assert [point.step for point in points] == rows.step.tolist()
        values = [point.tensor_proto.float_val[0] for point in points]
        assert values == pytest.approx(rows[column].tolist())


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("when", ["from the start", "part way"])
def test_a_run_outlives_events_that_cannot_be_written(finished_run, capsys, when):
    pytest.importorskip("tensorboard")

    def block(row=None):
        shutil.rmtree("run/tensorboard", ignore_errors=True)
        Path("run/tensorboard").touch()

    Path("run").mkdir()
    if when == "from the start":
        block()
    train_from_python(*SHORT, "tensorboard=true", folder="run", callback=block)
    assert capsys.readouterr().err.count("Cannot write run/tensorboard") == 1
    assert results("run") == results(finished_run)
