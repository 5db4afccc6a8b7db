"""`rlrun.train`, from a script, a thread and a notebook."""

import inspect
import os
import random
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import hydra
import numpy as np
import pytest
import torch
from jupyter_client.manager import run_kernel

import rlrun
from rlrun.errors import UserError
from tests import cases
from tests.modules import Regularised
from tests.running import ENVIRONMENT, SHORT, case, record, results, table, train

OVERRIDES = ("agent=dqn", "seed=3", "schedule.total_steps=300")


def process_state():
    generators = (
        random.getstate(),
        np.random.get_state()[1].tobytes(),
        torch.get_rng_state().tolist(),
    )
    handlers = signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)
    return generators, handlers, torch.get_num_threads(), list(sys.path), dict(os.environ)


def test_it_gives_the_command_lines_run_and_leaves_the_process_as_it_was():
    expected = results(train("typed", *case("GlobalNumpy"), *OVERRIDES, "threads=2"))
    sys.path.remove(os.getcwd())  # noqa: PTH109
    before = process_state()
    with hydra.initialize():  # The caller's own, which must still be there.
        run = rlrun.train(*OVERRIDES, "threads=2", env=cases.GlobalNumpy, folder="called")
        assert hydra.compose(overrides=["+mine=1"]) == {"mine": 1}
    assert process_state() == before
    assert results(run.path) == expected
    assert record(run.path)["config"] == record("typed")["config"]
    assert run.score == run.table("eval").return_mean.iloc[-1]
    assert run.policy().act([0.9]) == 1


def test_it_works_from_several_threads(finished_run):
    with ThreadPoolExecutor(2) as threads:
        runs = list(threads.map(lambda _: rlrun.train(*SHORT), range(2)))
    assert results(runs[0].path) == results(runs[1].path) == results(finished_run)


def test_the_callback_sees_each_evaluation_and_can_end_the_run():
    seen = []

    def callback(row):
        seen.append(row["step"])
        return row["step"] >= 90

    run = rlrun.train(*OVERRIDES, env=cases.Sign, network=Regularised, callback=callback)
    assert seen == [30, 60, 90, 90]
    assert table(run.path, "eval").episodes.tolist() == [1, 1, 10]
    assert (run.record.status, run.record.stopped_by, run.record.step) == (
        "finished",
        "callback",
        90,
    )
    assert isinstance(run.policy().network.body, Regularised)


def test_a_factory_that_closes_over_another_value_is_another_environment():
    def trained(pay):
        return rlrun.train(*OVERRIDES, env=lambda: cases.Paid(pay), folder="run")

    assert trained(1).score == trained(1).score
    with pytest.raises(UserError, match="has changed"):
        trained(2)


def test_an_environment_defined_in_a_notebook():
    cell = "import gymnasium, numpy as np, rlrun\nfrom gymnasium import spaces\n"
    cell += inspect.getsource(cases.Sign)
    calls = f"for _ in range(2): rlrun.train(*{OVERRIDES}, env=Sign, folder='notebook')"
    with run_kernel(env=ENVIRONMENT | {"IPYTHONDIR": "ipython"}) as kernel:
        for code in (cell, calls):
            reply = kernel.execute_interactive(code, timeout=120)["content"]
            assert reply["status"] == "ok", reply
    assert results("notebook") == results(train("typed", *case("Sign"), *OVERRIDES))
