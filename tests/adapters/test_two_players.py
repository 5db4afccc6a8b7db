"""Self-play."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from rlrun import load_policy
from rlrun.errors import UserError
from rlrun.viewer.terminal import board_text
from tests.games import lost_lines
from tests.running import evaluate, probe, record, results, rlrun, table, train

START = {"observation": 0, "action_mask": [1, 1]}


def game(**kwargs):
    return probe("Tree", "games", **kwargs)


@pytest.fixture(scope="module")
def beginner(tmp_path_factory):
    return train(tmp_path_factory.mktemp("game"), "env=tictactoe", "schedule.total_steps=3000")


@pytest.mark.parametrize(
    ("tree", "other", "values"),
    [
        ("turns", "agent=dqn", [-0.5, 0]),
        ("turns", "agent.n_step=3", [-0.5, 0]),
        ("turns", "agent=c51", [-0.5, 0]),
        ("twice", "agent=ddqn", [0.5, 0]),
        ("early", "agent=ddqn", [2 - 0.5, 1 + 0.5]),
        ("masked", "agent=ddqn", [0.5, 0]),
        ("chance", "agent=ddqn", [0.5 * (0.75 - 0.25), 0]),
    ],
)
def test_q_values_are_those_of_negamax(tree, other, values):
    brief = "schedule.total_steps=4000", "schedule.eval_every=0", "schedule.eval_episodes=2"
    policy = load_policy(train("run", *game(tree=tree), other, "agent.gamma=0.5", *brief))
    assert policy.q_values(START) == pytest.approx(values, abs=0.06)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (game(players=3), "lists 3 players"),
        (game(tax=1), "sum to zero"),
        (probe("AtOnce", "games"), "move at once"),
        ((*game(), "agent.memory=true"), "mix the two players"),
        ((*game(), "env.opponent=nobody"), "is not random"),
        (("env=cartpole", "env.opponent=random"), "only for a game of two"),
    ],
)
def test_what_self_play_cannot_do_is_refused(overrides, message):
    with pytest.raises(UserError, match=message):
        rlrun(*overrides)


def test_evaluation_plays_both_seats_and_reports_the_outcomes(capsys):
    Path("rival.py").write_text("def last(observation, mask): return int(mask.nonzero()[0][-1])")
    run = train("run", *game(tree="twice"), "env.opponent=rival:last", "schedule.total_steps=900")
    last, (out, err) = table(run, "eval").iloc[-1], capsys.readouterr()
    # From the first seat it wins. From the second, this rival draws at once.
    assert (last.wins, last.draws, last.losses) == (last.episodes / 2, last.episodes / 2, 0)
    assert "or 75.0% of the points\n" in out
    assert "every game was the same one" in err
    against_chance = evaluate(capsys, run, "env.opponent=random")
    assert against_chance["points_low"] < against_chance["points"] < against_chance["points_high"]


def test_two_runs_play_many_different_games_and_one_ties_with_itself(beginner, capsys):
    found = evaluate(capsys, beginner, f"env.opponent='{beginner}'")
    assert found["wins"] == found["losses"] > 0
    assert found["points_low"] < 0.5 < found["points_high"]


def test_a_game_resumes_exactly():
    job = (
        *game(tree="chance"),
        "env.num_envs=2",
        "schedule.eval_every=101",
        "schedule.log_every=101",
    )
    job += (
        "schedule.warmup_steps=9",
        "schedule.epsilon_decay_steps=99",
        "schedule.lr_decay_steps=99",
    )
    job += ("schedule.eval_episodes=4",)
    rlrun("resume", train("run", *job, "schedule.total_steps=101"), "schedule.total_steps=202")
    assert results("run") == results(train("long", *job, "schedule.total_steps=202"))


def test_a_person_plays_in_the_terminal_and_is_asked_again(beginner, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(["9", "x", *"012345678" * 5])))
    rlrun("play", beginner, "--second")
    out = capsys.readouterr().out
    assert out.startswith("The agent plays")
    assert "'x' is not a legal move" in out
    assert out.splitlines()[-1] in ("You win.", "The agent wins.", "It is a draw.")


def test_a_board_shows_the_numbers_of_its_moves():
    assert board_text(np.array([[1, 0], [0, -1]]), actions=4) == "X 1\n2 O"
    planes = np.stack([[[0, 0, 0], [1, 0, 0]], [[0, 0, 0], [0, 0, 1]]], -1)
    assert board_text({"observation": planes, "action_mask": [1]}, 3) == ". . .\nX . O\n0 1 2"


def test_a_game_is_plotted_by_its_evaluations_and_recorded(beginner):
    rlrun("plot", beginner, "--data", "drawn.csv", "--out", "p.png")
    assert set(table(".", "drawn").metric) == {"return_mean"}
    for run in (beginner, train("undrawn", *game(), "schedule.total_steps=50")):
        rlrun("watch", run, "--out", "game.gif", "--seconds", 3)
        assert Image.open("game.gif").n_frames > 1


@pytest.mark.slow
def test_tictactoe_never_loses():
    run = train("run", "env=tictactoe")
    assert lost_lines(load_policy(run)) == record(run)["final_games"]["losses"] == 0
