"""Run folders that releases wrote. `expected.json` holds what the same release made of them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from rlrun import load_policy
from tests.running import record, rlrun

FORMAT_1 = Path(__file__).with_name("released") / "format_1"
EXPECTED = json.loads((FORMAT_1 / "expected.json").read_text())
PICTURE = (np.arange(240 * 240 * 3) // 700 % 256).astype("u1").reshape(240, 240, 3)


def q_values(run, name, checkpoint="last"):
    return load_policy(run, checkpoint).q_values(EXPECTED[name]["observation"] or PICTURE)


@pytest.mark.parametrize("checkpoint", ["last", "best"])
@pytest.mark.parametrize("name", EXPECTED)
def test_a_policy_gives_the_same_q_values(name, checkpoint):
    expected = EXPECTED[name][checkpoint]
    assert q_values(FORMAT_1 / name, name, checkpoint) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", EXPECTED)
def test_a_run_trains_on_as_its_release_would_have(name):
    run, steps = shutil.copytree(FORMAT_1 / name, "run"), EXPECTED[name]["extended_to"]
    rlrun("resume", run, f"schedule.total_steps={steps}")
    assert (record(run)["status"], record(run)["step"]) == ("finished", steps)
    assert q_values(run, name) == pytest.approx(EXPECTED[name]["extended"], abs=1e-4)
    rlrun("resume", run, f"schedule.total_steps={steps + 20}")
    assert record(run)["step"] == steps + 20


def test_a_sweep_starts_its_waiting_job_as_its_release_would_have():
    sweep = shutil.copytree(FORMAT_1 / "sweep", Path("sweep"))
    shutil.rmtree(sweep / "1")
    rlrun("resume", sweep)
    assert q_values(sweep / "1", "sweep/1") == pytest.approx(EXPECTED["sweep/1"]["last"], abs=1e-4)


def test_every_run_is_plotted_and_compared(capsys):
    rlrun("plot", FORMAT_1, "--out", "all.png")
    rlrun("compare", FORMAT_1)
    assert Path("all.png").exists()
    assert {"CartPole-v1", "FrozenLake-v1", "puckworld", "mountaincar"} <= set(
        capsys.readouterr().out.split()
    )
