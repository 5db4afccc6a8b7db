"""Ways to run rlrun from a test, and to read what it wrote."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import torch

from rlrun.cli.main import dispatch

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if name not in ("DISPLAY", "WAYLAND_DISPLAY")
} | {"PYTHONPATH": os.pathsep.join([str(ROOT), *filter(None, [os.getenv("PYTHONPATH")])])}
CLOCK_COLUMNS = ["seconds", "steps_per_second"]
SHORT = ("env=cartpole", "schedule.total_steps=600", "schedule.eval_episodes=2")


def rlrun(*words):
    """In this process, which spares the seconds that imports take."""
    dispatch([str(word) for word in words])


def train(folder, *overrides):
    rlrun(*overrides, f"hydra.run.dir='{folder}'")
    return Path(folder)


def probe(name, module="probes", **kwargs):
    arguments = [f"+env.kwargs.{key}={value}" for key, value in kwargs.items()]
    return "env=gym", f"env.id=tests.{module}:{name}", *arguments


def case(name, **kwargs):
    return probe(name, "cases", **kwargs)


def start(*words, **options):
    """As a real process, leading a process group of its own."""
    command = [sys.executable, "-m", "rlrun", *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=ENVIRONMENT, start_new_session=True, **pipes, **options)


def finish(process):
    out, err = process.communicate(timeout=170)
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def wait_until(condition, process):
    deadline = time.monotonic() + 60
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.005)


def evaluate(capsys, *words):
    capsys.readouterr()
    rlrun("eval", *words, "--json")
    return json.loads(capsys.readouterr().out)


def record(folder):
    return json.loads(Path(folder, "run.json").read_text())


def table(folder, name):
    return pd.read_csv(Path(folder, f"{name}.csv"))


def has_trained(folder):
    train_csv = Path(folder, "train.csv")
    return train_csv.exists() and train_csv.read_text().count("\n") > 1


def results(folder):
    """Everything about a run that does not depend on the clock."""
    found = {
        name: table(folder, name).drop(columns=CLOCK_COLUMNS, errors="ignore").to_csv()
        for name in ("episodes", "train", "eval")
    }
    for name in ("last", "best"):
        weights = torch.load(Path(folder, f"checkpoints/{name}.pt"), weights_only=True)["weights"]
        found[name] = [tensor.numpy().tobytes() for tensor in weights.values()]
    return found


def contents(folder):
    """Every byte of a run, but for Hydra's record of the last launch."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if ".hydra" not in path.parts}
