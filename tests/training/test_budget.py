"""How a run spends its steps, and what ends it."""

import re
from pathlib import Path

import numpy as np
import pytest

import rlrun
from rlrun.adapters.survey import Habits
from rlrun.errors import UserError
from rlrun.experiments.launch import Launch
from rlrun.experiments.sweep import plan_run
from rlrun.training import timing
from tests.cases import Sign
from tests.running import case, evaluate, probe, record, results, table, train
from tests.running import rlrun as command
from tests.simulators import steps_played

RULES = "def good(seen): return int(seen[0] > 0)\ndef bad(seen): return int(seen[0] < 0)"


@pytest.mark.parametrize("length", [5, 40, 200])
@pytest.mark.parametrize("more", [(), ("env.num_envs=4",)])
def test_all_the_steps_played_are_at_most_twice_those_of_training(length, more):
    run = train(
        "run", *probe("Slow", "simulators", length=length), "schedule.total_steps=4000", *more
    )
    assert sum(steps_played().values()) <= 2 * 4000
    assert record(run)["final_episodes"] >= 10


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ("schedule.total_steps=15000", (1, 2)),
        ("schedule.total_steps=30000", (1, 1)),
        ("schedule.total_steps=40000", (2, 1)),
        ("schedule.total_steps=15000 +recipe=plain", (2, 1)),
        ("schedule.total_steps=15000 schedule.train_every=4", (4, 1)),
    ],
)
def test_a_short_run_learns_more_often(overrides, expected):
    schedule = plan_run(Launch([*case("Sign"), *overrides.split()])).spec.config.schedule
    assert (schedule.train_every, schedule.gradient_steps) == expected


def test_added_steps_get_their_share_of_the_schedules_from_a_script_too():
    def trained(steps):
        return rlrun.train(
            f"schedule.total_steps={steps}",
            "schedule.log_every=100",
            env=lambda: Sign(),
            folder="run",
        )

    trained(200)
    rows = trained(1000).table("train").set_index("step")
    assert rows.epsilon[300] == pytest.approx(1 - 0.95 * 300 / (200 + 0.5 * 800))
    assert rows.lr[500] == pytest.approx(2e-3 * (1 - 0.98 * 500 / 1000))
    with pytest.raises(UserError, match="has reached step 1000"):
        trained(200)


def test_a_timed_run_prints_the_steps_that_repeat_it(capsys, monkeypatch):
    monkeypatch.setattr(timing, "_measure", lambda *_: timing.Pace(0.01, 0.01, False, 10))
    run = train("timed", *case("Sign"), "schedule.minutes=0.5")
    (steps,) = re.findall(r"schedule.total_steps=\d+", capsys.readouterr().err)
    # A step and two updates take 0.03 s, and evaluation plays up to 0.65 steps more.
    assert 700 < record(run)["step"] < 800
    assert results(run) == results(train("counted", *case("Sign"), steps))
    with pytest.raises(UserError, match="Give one of them"):
        command(*case("Sign"), "schedule.minutes=1", steps)


def test_the_trial_of_a_timed_run_steps_and_learns_and_leaves_nothing():
    pace = timing._measure(plan_run(Launch(probe("Constant", length=2))).spec, 0.01)
    assert pace.step > 0 and pace.update > 0
    assert (pace.overlaps, pace.episode) == (False, 2)
    assert not list(Path().iterdir())


def test_a_run_of_hours_is_announced_with_the_remedy():
    spec = plan_run(Launch(case("Sign"))).spec
    assert timing.forecast(spec, 300_000) is None
    spec.habits = Habits(step_seconds=0.05)
    assert re.search(r"6 hours.*schedule.minutes=10", timing.forecast(spec, 300_000))


def test_a_run_stops_once_fresh_episodes_confirm_that_it_is_solved():
    job = (*case("Sign"), "schedule.stop_when_solved=true", "schedule.total_steps=6000")
    saved = record(train("run", *job, "env.solved_return=8"))
    assert (saved["stopped_by"], saved["final_episodes"] >= 30) == ("solved", True)
    assert saved["step"] < 6000
    assert saved["final_interval"][0] > 8
    with pytest.raises(UserError, match="a threshold"):
        command(*job)


def test_a_lucky_evaluation_does_not_stop_a_run():
    lucky = ("schedule.eval_episodes=1", "schedule.final_eval_episodes=30", "env.solved_return=6")
    job = (*case("Sign"), *lucky, "schedule.stop_when_solved=true", "schedule.eval_epsilon=1")
    runs = [
        train(f"r{seed}", *job, f"seed={seed}", "schedule.total_steps=400") for seed in range(4)
    ]
    assert any((table(run, "eval").return_mean >= 6).any() for run in runs)
    assert {record(run)["stopped_by"] for run in runs} == {"steps"}


@pytest.mark.parametrize(
    ("answer", "reason"), [(1, "steps"), ("x", "steps"), (np.True_, "callback")]
)
def test_only_true_from_a_callback_ends_a_run(answer, reason):
    run = rlrun.train(*case("Sign"), "schedule.total_steps=300", callback=lambda row: answer)
    assert run.record.stopped_by == reason


def test_a_run_that_a_callback_cut_short_is_not_pooled_with_whole_ones(capsys):
    for seed in range(2):
        rlrun.train(
            *case("Sign"),
            "schedule.total_steps=300",
            f"seed={seed}",
            callback=lambda row, seed=seed: seed == 0,
        )
    command("compare", "outputs", "--out", "both.csv")
    assert table(".", "both").finished.tolist() == [1, 1]


@pytest.mark.parametrize("step", [150, 300])
def test_a_callback_that_raises_loses_nothing(step):
    job = (*case("Sign"), "schedule.total_steps=300", "schedule.eval_every=150")
    with pytest.raises(ZeroDivisionError):
        rlrun.train(*job, folder="run", callback=lambda row: 1 / (row["step"] - step))
    assert Path("run/checkpoints/resume.pt").exists()
    command("resume", "run")
    assert results("run") == results(train("left_alone", *job))


def test_a_guide_plays_early_episodes_which_are_marked_and_is_scored(capsys):
    Path("rules.py").write_text(RULES)
    run = train("run", *case("Sign"), "agent.guide=rules:good", "schedule.total_steps=2000")
    episodes = table(run, "episodes")
    guided = episodes[episodes.guided == 1]
    assert guided.step.max() <= 0.6 * 2000 + 10
    assert guided.episode_return.mean() > 8.5 > episodes.episode_return[:30].min()
    assert "The guide, rules:good, on the same episodes: 10.00" in capsys.readouterr().out
    command("plot", run, "--data", "drawn.csv")
    assert (table(".", "drawn").label == "guided episodes").sum() == len(guided)


def test_a_bad_guide_is_soon_left_out_and_a_guided_run_resumes_exactly():
    Path("bad_rules.py").write_text(RULES)
    job = (*case("Sign"), "agent.guide=bad_rules:bad", "schedule.total_steps=3000")
    with pytest.raises(ZeroDivisionError):
        rlrun.train(*job, folder="run", callback=lambda row: 1 / 0)
    command("resume", "run")
    assert results("run") == results(train("left_alone", *job))
    assert table("run", "episodes").guided.sum() < 30  # Of 72, had it kept its share.
    assert record("run")["final_return"] > 9.5


def test_one_episode_learnt_by_heart_is_named_and_data_set_aside_shows_the_gap(capsys):
    job = (*probe("Recorded", "simulators"), "schedule.total_steps=1500", "agent.gamma=0")
    saved = record(train("by_heart", *job))
    assert (saved["final_return"], saved["final_interval"]) == (10, None)
    assert "Training saw that episode too" in saved["notes"][0]
    saved = record(train("run", *job, "+env.eval_kwargs.year=1"))
    assert (saved["final_return"], saved["training_return"]) == (0, 10)
    assert "trained on: 10.00. The final score is 10.00 lower" in capsys.readouterr().out
    assert evaluate(capsys, "run")["return_mean"] == 0
    assert evaluate(capsys, "run", "env.kwargs.year=0")["return_mean"] == 10
    command("plot", "run", "--data", "drawn.csv")
    assert "training_return" in set(table(".", "drawn").metric)
