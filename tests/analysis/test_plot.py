import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from rlrun.analysis.figures import Plot, compose_figure
from rlrun.cli.main import dispatch
from rlrun.cli.plot import save_default_figure
from rlrun.errors import UserError
from rlrun.runs.folder import FIGURE_NAME
from tests.analysis.synthetic import write_plan, write_run


def panels(path, metric="episode_return", x="step"):
    return compose_figure([path], Plot(metric, x), pytest.fail)[0].axes


def points(axes):
    return [line.get_xydata().tolist() for line in axes.lines]


def legend(axes):
    return [text.get_text() for text in axes.figure.legends[0].get_texts()]


def test_one_run_shows_raw_smoothed_and_greedy_returns(tmp_path):
    write_run(tmp_path, scores=[7, 9], returns=[0, 10] * 50)
    raw, smooth, greedy, solved = points(*panels(tmp_path))
    assert raw[:2] == [[20, 0], [40, 10]]
    assert (smooth[0], smooth[3]) == ([50, 4], [80, 6])
    assert greedy == [[1000, 7], [2000, 9]]
    assert solved[0][1] == 475


@pytest.mark.parametrize(("x", "positions"), [("episode", [3, 6]), ("seconds", [2, 4])])
def test_a_training_column_goes_along_any_axis(tmp_path, x, positions):
    write_run(tmp_path, returns=range(6))
    assert points(*panels(tmp_path, "loss", x)) == [[[positions[0], 1], [positions[1], 0.5]]]


def test_each_environment_has_a_panel_and_bands_take_three_seeds(tmp_path):
    for seed, score in enumerate([0, 10, 20, 900]):
        write_run(tmp_path / f"a{seed}", seed, scores=[score, score + 1])
    for seed in range(2):
        write_run(tmp_path / f"b{seed}", seed, {"env.name": "acrobot"})
    cartpole, acrobot = panels(tmp_path, "return_mean")
    assert (cartpole.get_title(), acrobot.get_title()) == ("cartpole", "acrobot")
    assert points(cartpole)[0] == [[1000, 15], [2000, 16]]
    assert (len(cartpole.collections), len(acrobot.collections)) == (1, 0)
    assert legend(cartpole) == ["agent=ddqn network=mlp", "solved"]
    assert cartpole.lines[0].get_marker() == "o", "where evaluations were made"


def test_overestimation_sets_predicted_against_realised_for_each_group(tmp_path):
    write_run(tmp_path / "0", settings={"agent.algorithm": "dqn"}, q_predicted=9)
    write_run(tmp_path / "1")
    (axes,) = panels(tmp_path, "overestimation")
    assert [line[-1][1] for line in points(axes)] == [9, 3.5, 5, 3.5]
    assert [line.is_dashed() for line in axes.lines] == [False, True, False, True]
    colours = [line.get_color() for line in axes.lines]
    assert colours[0] == colours[1] != colours[2] == colours[3]


def test_of_many_groups_the_highest_are_named_(tmp_path):
    for job in range(16):
        write_run(tmp_path / str(job), settings={"agent.n_step": job}, returns=[job] * 50)
    (axes,) = panels(tmp_path)
    assert legend(axes)[1] == "n_step=2"
    assert legend(axes)[0] == "others, ending lower"
    named = axes.figure.legends[0].legend_handles[1:15]
    assert len({(line.get_color(), line.get_marker()) for line in named}) == 7


def test_runs_with_nothing_to_show_still_get_a_figure(tmp_path):
    write_run(tmp_path / "0", scores=[], returns=[], status="running").table("eval").unlink()
    write_plan(tmp_path, [1])
    for path in (tmp_path / "0", tmp_path):
        assert panels(path)[0].texts[0].get_text() == "No episode_return recorded"
        assert save_default_figure(path) == path / FIGURE_NAME
        assert np.asarray(Image.open(path / FIGURE_NAME)).std() > 0


def test_a_run_that_finished_no_episode_shows_its_one_evaluation(tmp_path):
    write_run(tmp_path, scores=[42], returns=[])
    dot = panels(tmp_path)[0].lines[0]
    assert (dot.get_xydata().tolist(), dot.get_marker()) == ([[1000, 42]], "o")


def test_text_from_a_config_stays_text(tmp_path):
    for job in range(2):
        write_run(tmp_path / str(job), settings={"env.name": "a$^$", "_key": f"b${job}^$"})
    dispatch(["plot", str(tmp_path), "--out", str(tmp_path / "figure.svg")])
    svg = (tmp_path / "figure.svg").read_text()
    assert ">a$^$<" in svg
    assert ">_key=b$1^$<" in svg


def test_a_figure_for_a_paper_and_its_numbers(tmp_path, capsys):
    for seed, algorithm in product(range(3), ("dqn", "ddqn")):
        settings = {"agent.algorithm": algorithm}
        write_run(
            tmp_path / f"{algorithm}{seed}", seed, settings, scores=[seed, 3 * len(algorithm)]
        )
    options = ["--metric", "return_mean", "--title", "50% $x$", "--size", "3.3x2.5"]
    options += ["--label", "agent=dqn=DQN, n=1", "--baseline", "a rule=7", "--data", "numbers.csv"]
    for out in ("f.png", "f.svg"):
        dispatch(["plot", str(tmp_path), *options, "--out", out])
    assert "3 seeds a line" in capsys.readouterr().err
    assert Image.open("f.png").size == pytest.approx((990, 750), abs=1)
    assert all(
        f">{text}<" in Path("f.svg").read_text() for text in ("50% $x$", "DQN, n=1", "a rule")
    )

    plot = Plot("return_mean", labels=["agent=dqn=DQN, n=1"], baselines={"a rule": 7})
    (axes,) = compose_figure([tmp_path], plot, pytest.fail)[0].axes
    numbers = pd.read_csv("numbers.csv")
    lines = [rows for _, rows in numbers.groupby("label", sort=False)]
    assert [rows[["x", "y"]].to_numpy().tolist() for rows in lines[:2]] == points(axes)[:2]
    assert (
        [rows.y.item() for rows in lines[2:]]
        == [line[0][1] for line in points(axes)[2:]]
        == [475, 7]
    )
    assert lines[1][["label", "low", "high", "seeds"]].iloc[0].tolist() == ["DQN, n=1", 0, 2, 3]
    assert [line.is_dashed() for line in axes.lines[:2]] == [False, True], (
        "they differ in greyscale"
    )
    with pytest.raises(UserError, match="OLD from: agent=ddqn; agent=dqn"):
        dispatch(["plot", str(tmp_path), "--label", "agent=ppo=PPO"])


@pytest.mark.parametrize(
    ("options", "name", "start"),
    [
        ([], f"run/{FIGURE_NAME}", b"\x89PNG"),
        (["--metric", "loss", "--x", "seconds"], "run/loss_by_seconds.png", b"\x89PNG"),
        (["--out", "new/figure.PDF"], "new/figure.PDF", b"%PDF"),
    ],
)
def test_plot_prints_the_file_that_it_wrote(tmp_path, monkeypatch, capsys, options, name, start):
    write_run(tmp_path / "run")
    monkeypatch.chdir(tmp_path)
    dispatch(["plot", "run", *options])
    assert capsys.readouterr().out == f"{name}\n"
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("options", "suggestion"),
    [
        (["--metric", "los"], "loss"),
        (["--metric", "overestimate"], "overestimation"),
        (["--out", "figure.pgn"], ".png"),
    ],
)
def test_a_misspelling_gets_a_suggestion(tmp_path, options, suggestion):
    write_run(tmp_path)
    with pytest.raises(UserError, match=f"Did you mean {suggestion}"):
        dispatch(["plot", str(tmp_path), *options])


def test_one_run_needs_no_heavy_import_nor_any_that_its_folder_names(tmp_path):
    write_run(tmp_path, settings={"env.name": "gym", "env.id": "this:Env"})
    script = (
        "import sys; from rlrun.cli.main import dispatch;"
        "[dispatch([command, sys.argv[1]]) for command in ('plot', 'compare')]; print(*sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True)
    unwanted = {"torch", "gymnasium", "hydra", "numba", "scipy", "matplotlib.pyplot", "this"}
    assert not unwanted & set(output.splitlines()[-1].split())
