"""Running a program on chosen cores, and measuring it."""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RLRUN = [sys.executable, "-m", "rlrun"]
ENVIRONMENT = os.environ | {
    "PYTHONPATH": os.pathsep.join([str(ROOT), *filter(None, [os.getenv("PYTHONPATH")])])
}


@dataclass
class Measured:
    seconds: float
    peak_mb: float
    output: str


def measure(command, cores=1, cwd=None, expect=0):
    """With 0 cores, it may use any."""
    chosen = sorted(os.sched_getaffinity(0))[-cores:]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        process = subprocess.Popen(
            [str(word) for word in command],
            cwd=cwd,
            stdout=out,
            stderr=err,
            env=ENVIRONMENT,
            preexec_fn=lambda: os.sched_setaffinity(0, chosen),
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0), err.seek(0)
        if process.returncode != expect:
            raise RuntimeError(f"{command} ended with {process.returncode}:\n{err.read()}")
        return Measured(seconds, usage.ru_maxrss / 1000, out.read())


def training_speed(*overrides, cores=1, from_row=None):
    """Steps a second through the real command line, up to the last row of train.csv."""
    with tempfile.TemporaryDirectory() as folder:
        measure([*RLRUN, *overrides, f"hydra.run.dir={folder}"], cores)
        rows = list(csv.DictReader(Path(folder, "train.csv").read_text().splitlines()))
    first, last = {"step": 0, "seconds": 0} if from_row is None else rows[from_row], rows[-1]
    return (int(last["step"]) - int(first["step"])) / (
        float(last["seconds"]) - float(first["seconds"])
    )


def peer(script, settings, python=sys.executable, cores=1):
    """What one of the peers' scripts prints last, as JSON, and its measurements."""
    measured = measure([python, Path(__file__).parent / script, json.dumps(settings)], cores)
    return measured, json.loads(measured.output.splitlines()[-1])


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(title, *cells):
    print(f"\n{title}\n")
    print_row(*cells)
    print_row(*["---"] * len(cells))
