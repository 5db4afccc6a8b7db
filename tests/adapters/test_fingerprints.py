"""What a script defines: an edit is noticed, seeds pool, and different data does not."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rlrun
from rlrun.errors import UserError
from tests.cases import Sign
from tests.running import case, train

BRIEF = ("schedule.total_steps=20", "schedule.eval_every=0", "schedule.eval_episodes=1")
SCRIPT = f"""
import rlrun
from tests.cases import Sign

LATE = 1

def helper():
    return 2

class Mine(Sign):
    @property
    def first(self):
        return 3

    @staticmethod
    def second():
        return 4

    def never_reached_early(self):
        return LATE + helper() + self.first + self.second()

unrelated = 5
rlrun.train(*{BRIEF}, env=Mine, folder="run")
"""


@pytest.mark.parametrize("line", ["LATE = 1", "return 2", "return 3", "return 4"])
def test_an_edit_to_a_script_is_noticed(line):
    def run(text):
        Path("script.py").write_text(text)
        runpy.run_path("script.py", run_name="__main__")

    run(SCRIPT)
    run(SCRIPT.replace("unrelated = 5", "unrelated = 666  # A remark."))
    with pytest.raises(UserError, match=r"has changed.*accept_edits=True"):
        run(SCRIPT.replace(line, line + "0"))


class Trader(Sign):
    def __init__(self, prices, seed):
        self.prices, self.seed, self.luck = prices, seed, np.random.default_rng(seed)

    def draw(self):
        return self.luck.uniform(-1, 1)


def test_seeds_pool_and_different_data_does_not():
    def code(seed, last_price):
        prices = pd.DataFrame({"day": "Monday", "close": [1.0] * 99 + [last_price]})
        run = rlrun.train(*BRIEF, f"seed={seed}", env=lambda: Trader(prices, seed))
        return run.record.config["code"]

    assert code(0, 1.0) == code(1, 1.0) != code(0, 2.0)


def test_a_run_from_a_retrained_folder_is_another_run():
    codes = []
    for steps in (20, 60):
        train("source", *case("Sign"), f"schedule.total_steps={steps}")
        codes.append(rlrun.train(*case("Sign"), *BRIEF, "init_from=source").record.config["code"])
    assert codes[0] != codes[1]
    with pytest.raises(UserError, match="not a policy"):
        rlrun.train(*case("Sign"), "init_from=source/checkpoints/resume.pt")
