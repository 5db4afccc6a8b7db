"""Run folders that releases wrote. `expected.json` holds what the same release made of them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from rlrun import load_policy
from tests.running import record, rlrun

RELEASED = Path(__file__).with_name("released")
FORMATS = ["format_1", "format_2"]
EXPECTED = {
    f"{folder}/{name}": expected
    for folder in FORMATS
    for name, expected in json.loads((RELEASED / folder / "expected.json").read_text()).items()
}
PICTURE = (np.arange(240 * 240 * 3) // 700 % 256).astype("u1").reshape(240, 240, 3)


def q_values(run, name, checkpoint="last"):
    observation, mask = EXPECTED[name]["observation"], EXPECTED[name].get("mask")
    return load_policy(run, checkpoint).q_values(observation or PICTURE, mask)


@pytest.mark.parametrize("checkpoint", ["last", "best"])
@pytest.mark.parametrize("name", EXPECTED)
def test_a_policy_gives_the_same_q_values(name, checkpoint):
    expected = EXPECTED[name][checkpoint]
    assert q_values(RELEASED / name, name, checkpoint) == pytest.approx(
        expected, rel=1e-5, abs=1e-6
    )


@pytest.mark.parametrize("name", EXPECTED)
def test_a_run_trains_on_as_its_release_would_have(name):
    run, steps = shutil.copytree(RELEASED / name, "run"), EXPECTED[name]["extended_to"]
    rlrun("resume", run, f"schedule.total_steps={steps}")
    assert (record(run)["status"], record(run)["step"]) == ("finished", steps)
    assert q_values(run, name) == pytest.approx(EXPECTED[name]["extended"], abs=1e-4)
    rlrun("resume", run, f"schedule.total_steps={steps + 20}")
    assert record(run)["step"] == steps + 20


@pytest.mark.parametrize("folder", FORMATS)
def test_a_sweep_starts_its_waiting_job_as_its_release_would_have(folder):
    sweep = shutil.copytree(RELEASED / folder / "sweep", Path("sweep"))
    shutil.rmtree(sweep / "1")
    rlrun("resume", sweep)
    name = f"{folder}/sweep/1"
    assert q_values(sweep / "1", name) == pytest.approx(EXPECTED[name]["last"], abs=1e-4)


def test_every_run_is_plotted_and_compared(capsys):
    rlrun("plot", RELEASED, "--out", "all.png")
    rlrun("compare", RELEASED)
    assert Path("all.png").exists()
    assert {"Taxi-v4", "CartPole-v1", "FrozenLake-v1", "puckworld", "mountaincar"} <= set(
        capsys.readouterr().out.split()
    )
