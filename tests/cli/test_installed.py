"""The wheel, installed away from the checkout, with kernels that have never been compiled."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from tests.running import ROOT, record, results, train


def run(*command, **options):
    ended = subprocess.run(command, capture_output=True, text=True, **options)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


@pytest.fixture
def installed(tmp_path):
    site, work = tmp_path / "site", tmp_path / "work"
    work.mkdir()
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)

    def command(*words):
        return run(
            site / "bin/rlrun",
            *words,
            cwd=work,
            env=os.environ
            | {"PYTHONPATH": str(site), "NUMBA_CACHE_DIR": str(tmp_path / "kernels")},
        )

    return command


def test_it_brings_its_configs(installed):
    assert "loss: huber" in installed("env=puckworld", "+recipe=default", "--cfg", "job")


@pytest.mark.slow
def test_it_trains_plots_and_evaluates_from_any_folder(installed, tmp_path):
    site, work = tmp_path / "site", tmp_path / "work"
    overrides = ("schedule.total_steps=3000", "network.activation=tanh", "agent.prioritized=true")
    output = installed(*overrides)
    assert list(site.rglob("forward*.pyc"))
    assert list(tmp_path.glob("kernels/predict-*"))
    (folder,) = (work / "outputs").iterdir()
    assert f"Run folder: outputs/{folder.name}\n" in output
    assert (record(folder)["status"], record(folder)["step"]) == ("finished", 3000)

    installed(*overrides, f"hydra.run.dir={tmp_path / 'cached'}")
    assert results(folder) == results(tmp_path / "cached") == results(train("here", *overrides))

    installed("plot", "--out", "curve.png")
    assert Image.open(work / "curve.png").size == Image.open(Path(folder, "rewards.png")).size
    score = json.loads(installed("eval", "--episodes", "3", "--json"))
    assert (score["episodes"], score["length_mean"]) == (3, 500)
