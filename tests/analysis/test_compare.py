import csv
import re
import shutil
import subprocess
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import trim_mean

from rlrun.cli.main import dispatch
from rlrun.errors import UserError
from tests.analysis.synthetic import write_plan, write_run


@pytest.fixture
def compare(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def compare():
        dispatch(["compare", str(tmp_path), "--out", str(tmp_path / "table.csv")])
        with (tmp_path / "table.csv").open(encoding="utf-8") as file:
            return capsys.readouterr().out, list(csv.DictReader(file))

    return compare


def write_seeds(path, algorithm, finals):
    for seed, final in enumerate(finals):
        write_run(path / f"{algorithm}{seed}", seed, {"agent.algorithm": algorithm}, scores=[final])


def test_a_row_comes_from_the_last_evaluations_of_finished_runs(tmp_path, compare):
    write_run(tmp_path / "0", 0, scores=[500, 0, 500], q_predicted=[99, 99, 4.5])
    write_run(tmp_path / "1", 1, scores=[0, 475, 480], q_predicted=[99, 99, 5.5])
    write_run(tmp_path / "2", 2, scores=[0, 0, 10], q_realised=[1, 1, None], capped=[0, 0, 3])
    write_run(tmp_path / "3", 3, scores=[500], status="failed")
    write_run(tmp_path / "4", 4, scores=[500], status="running")
    write_plan(tmp_path, range(6))
    text, (row,) = compare()
    assert row == {
        "environment": "cartpole",
        "rank": "1",
        "configuration": "agent=ddqn network=mlp",
        "finished": "3",
        "failed": "1",
        "unfinished": "2",
        "score": "330.0",
        "score_low": "10.0",
        "score_high": "500.0",
        "solved_return": "475.0",
        "solved": "2",
        "steps_to_solve": "3000.0",
        "seconds_to_solve": "6.0",
        "overestimation": "1.5",
    }
    assert "3 330 10 to 500 2/3 3k 6 1.5 (1 failed, 2 unfinished)" in " ".join(text.split())
    assert "In 1 run, schedule.eval_max_steps cut" in text


def test_a_lucky_evaluation_along_the_way_is_not_solved(tmp_path, compare):
    write_run(tmp_path / "0", scores=[500, 500, 100], episodes=1)
    text, (row,) = compare()
    assert (row["solved"], row["steps_to_solve"]) == ("0", "")
    assert "rests on only 1 episode" in text


def test_a_table_has_the_format_that_its_name_says(tmp_path):
    write_run(tmp_path / "0", settings={"env.name": "a_b%&$|"}, scores=[7])
    for name in ("t.tex", "t.md"):
        dispatch(["compare", "0", "--out", name])
    assert (
        r"{a\_b\%\&\$\textbar{}} & {agent=ddqn network=mlp} & {1} & {7}"
        in Path("t.tex").read_text()
    )
    assert r"| a\_b%\&\$\| | agent=ddqn network=mlp | 1 | 7 |" in Path("t.md").read_text()
    with pytest.raises(UserError, match="End the name in"):
        dispatch(["compare", "0", "--out", "t.xlsx"])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_the_latex_compiles_whatever_a_label_holds(tmp_path):
    write_run(tmp_path / "0", settings={"env.name": "[a_b%&$#~^\\{<"})
    dispatch(["compare", "0", "--label", "agent=ddqn=_%&$}", "--out", "t.tex"])
    document = r"\documentclass{article}\begin{document}\input{t}\end{document}"
    subprocess.run(["pdflatex", "-halt-on-error", document], check=True, capture_output=True)


def test_a_table_that_is_piped_has_one_line_a_row(tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("COLUMNS", raising=False)
    monkeypatch.setattr("sys.__stdout__", None)
    for job in range(2):
        write_run(tmp_path / str(job), settings={"agent.algorithm": "long" * (40 + job)})
    write_run(tmp_path / "2", 1, {"agent.algorithm": "long" * 40}, status="failed")
    dispatch(["compare", str(tmp_path)])
    first, second = capsys.readouterr().out.splitlines()[3:5]
    assert re.fullmatch(r"1  agent=(long)+ +1 +20 .*\(1 failed\)", first)
    assert second.startswith("1  agent=long")


def test_the_aggregate_and_its_interval_are_those_worked_out_by_enumeration(tmp_path, capsys):
    normalised = {"a": [0.0, 0.5, 1.0], "b": [0.2, 0.9, 1.3]}  # From a random policy's 25.
    for (name, shares), goal in zip(normalised.items(), (125, 35), strict=True):
        for seed, share in enumerate(shares):
            settings = {"env.name": name, "env.solved_return": goal}
            write_run(
                tmp_path / f"{name}{seed}", seed, settings, scores=[25, 25 + share * (goal - 25)]
            )
    write_run(tmp_path / "c", settings={"env.name": "c", "env.solved_return": None})
    dispatch(["compare", str(tmp_path), "--aggregate", "--out", "t.csv"])
    dispatch(["plot", str(tmp_path), "--aggregate", "--data", "d.csv"])
    assert "Left out c" in capsys.readouterr().err
    every_resample = product(*[normalised["a"]] * 3, *[normalised["b"]] * 3)
    means = [trim_mean(resample, 0.25) for resample in every_resample]
    expected = [(0.2 + 0.5 + 0.9 + 1.0) / 4, *np.quantile(means, [0.025, 0.975])]
    (row,), points = pd.read_csv("t.csv").itertuples(), pd.read_csv("d.csv")
    assert [row.score, row.score_low, row.score_high] == pytest.approx(expected, abs=0.03)
    assert (row.score, row.solved, row.finished) == (pytest.approx(0.65), 2, 6)
    assert points[["x", "y", "low", "high"]][:2].to_numpy() == pytest.approx(
        np.array([[0.5, 0, np.nan, np.nan], [1, *expected]]), abs=0.03, nan_ok=True
    )


def test_one_solved_run_does_not_speak_for_two_unsolved(tmp_path, compare):
    write_seeds(tmp_path, "dqn", [500, 10, 10])
    text, (row,) = compare()
    assert (row["solved"], row["steps_to_solve"]) == ("1", "")
    assert "1/3  never" in text


@pytest.mark.parametrize(
    ("dqn", "ddqn", "ranks", "verdict"),
    [
        ([400, 401], [1, 2], "12", "Too few seeds to separate the top two: 2 and 2"),
        ([50, 51, 52, 53, 54], [1, 2, 3, 4, 5], "12", "agent=dqn beats agent=ddqn by 49"),
        ([1, 20, 41, 60, 80], [0, 20, 40, 60, 80], "12", "Too few seeds to separate the top two,"),
        ([500] * 5, [400] + [500] * 4, "11", "tie"),
    ],
)
def test_the_verdict_claims_no_more_than_the_seeds_show(
    tmp_path, compare, dqn, ddqn, ranks, verdict
):
    write_seeds(tmp_path, "dqn", dqn)
    write_seeds(tmp_path, "ddqn", ddqn)
    text, rows = compare()
    assert "".join(row["rank"] for row in rows) == ranks
    assert verdict in text
    assert bool(rows[0]["score_low"]) == (len(dqn) > 2)


def test_a_sweep_with_nothing_finished_still_has_a_table(tmp_path, compare):
    write_run(tmp_path / "0", status="failed").table("eval").unlink()
    write_plan(tmp_path, [1])
    text, (row,) = compare()
    assert (row["rank"], row["score"]) == ("", "")
    assert "(1 failed, 1 unfinished)" in text


@pytest.mark.parametrize("last_line", ["", "2000,50", "2000,50,,,,,\n"])
def test_a_cut_final_evaluation_is_never_taken_for_the_score(tmp_path, compare, last_line):
    path = write_run(tmp_path / "0", scores=[100, 500]).table("eval")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]) + last_line)
    with pytest.raises(UserError, match=r"eval\.csv.*Restore the file"):
        compare()


def test_long_labels_and_large_numbers_stay_whole_in_80_columns(tmp_path, compare):
    for job in range(6):
        side = job % 2
        keys = ("schedule.target_sync_every", "agent.replay_capacity", "schedule.gradient_steps")
        settings = dict.fromkeys(keys, 100_000 + side)
        write_run(tmp_path / str(job), job, settings, scores=[-123_456.7 * (job + 1)])
    text, rows = compare()
    assert max(map(len, text.splitlines())) <= 80
    assert all(row["configuration"] in " ".join(text.split()) for row in rows)
    assert "-370.4k  -617.3k to -123.5k" in text


def test_text_from_a_config_is_neither_markup_nor_a_formula(tmp_path, compare):
    write_run(tmp_path / "0", settings={"env.name": "gym", "env.id": "=SUM(1)[red]"}, scores=[-5])
    text, (row,) = compare()
    assert "=SUM(1)[red]" in text
    assert row["environment"].startswith("'")
    assert row["score"] == "-5.0"
