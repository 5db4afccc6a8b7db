"""Grids of codes."""

from functools import partial

import numpy as np
import pytest

from rlrun import load_policy
from rlrun.adapters.boards import find_codes
from rlrun.adapters.encoders import BoardEncoder
from rlrun.config import Config, EnvConfig
from rlrun.errors import UserError
from rlrun.training.spec import Factories, SpecMaker
from tests.hazards import Grid
from tests.running import case, probe, record, rlrun, train

BRIEF = "schedule.total_steps=9", "schedule.eval_every=0"


def grid(**kwargs):
    return probe("Grid", "hazards", **{k: str(v).replace(" ", "") for k, v in kwargs.items()})


@pytest.mark.parametrize(
    ("low", "high", "seen", "codes"),
    [
        (0, 3, [0, 1], [2, 3]),
        (-1, 1, [0, 1], [-1]),
        (0, 255, [1, 2, 8], [1, 2, 8]),
        (0, 64, [0, 2, 4, 8], [2, 4, 8, 16, 32, 64]),
        (0, 255, [0, 255], None),
    ],
)
def test_codes_come_from_narrow_bounds_or_else_from_play(low, high, seen, codes):
    found = find_codes(np.reshape([low, high], (2, 1, 1, 1)), np.reshape(seen, (-1, 1, 1, 1)))
    assert found == (codes and [codes])


def test_a_code_with_no_plane_of_its_own_is_not_lost():
    frame, encoder = np.zeros(12), BoardEncoder([1, 4], "int64", "absent", codes=[[-1, 2]])
    encoder.writer(frame)(np.array([[2, 0, 7, -1]]))
    assert frame.reshape(3, 4).tolist() == [[0, 0, 0, 1], [1, 0, 0, 0], [0, 0, 7, 0]]


@pytest.mark.parametrize(
    "kwargs",
    [
        {"codes": [0, -1, 1], "dtype": "float32"},
        {"high": 255, "dtype": "uint8", "shape": [7, 7, 3]},
    ],
)
def test_a_board_is_learnt_and_is_given_raw_to_the_policy_and_to_onnx(kwargs, capsys):
    run = train("run", *grid(**kwargs), "schedule.total_steps=600", "schedule.eval_every=0")
    assert "Observing a board of" in capsys.readouterr().err
    assert record(run)["final_return"] == 1
    board = Grid(**kwargs).reset(seed=0)[0]
    runtime = pytest.importorskip("onnxruntime")
    rlrun("export", run, "--out", "policy.onnx")
    (q,) = runtime.InferenceSession("policy.onnx").run(None, {"observation": board[None]})[0]
    assert q == pytest.approx(load_policy(run).q_values(board), abs=1e-5)


@pytest.mark.parametrize("otherwise", ["env.board=false", "network=mlp"])
def test_the_user_can_say_that_it_is_no_board(otherwise, capsys):
    train("run", *grid(), otherwise, *BRIEF)
    assert "Observing 20 numbers" in capsys.readouterr().err


def test_a_board_that_is_asked_for_must_be_there():
    with pytest.raises(UserError, match=r"env\.board=true needs a grid"):
        rlrun(*case("Table"), "env.board=true")


class Paying(Grid):
    def __init__(self, every):
        super().__init__()
        self.every, self.lifetime = every, 0

    def step(self, action):
        observation, _, *rest = super().step(action)
        self.lifetime += 1
        return observation, float(self.lifetime % self.every == 0), *rest


@pytest.mark.parametrize(
    ("every", "inputs"), [(1000, "sparse_board"), (10, "board"), (2, "scoring_board")]
)
def test_a_boards_defaults_follow_how_often_random_play_scores(every, inputs):
    maker = SpecMaker(Factories(env=partial(Paying, every)))
    assert maker.inputs(Config(env=EnvConfig(id="__main__:Paying"))) == inputs
