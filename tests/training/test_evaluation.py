"""What is evaluated, when, and what is said of it."""

import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from rlrun.errors import UserError
from rlrun.policies.episodes import Episode
from rlrun.policies.evaluation import Evaluation, mean_interval, share_interval
from rlrun.training.diagnosis import was_improving
from tests.running import ROOT, case, evaluate, probe, record, results, rlrun, table, train

LAKE = ("env.id=FrozenLake-v1", "schedule.total_steps=3000")


def test_steps_and_episodes_follow_from_the_config_where_the_budget_allows():
    for seed in range(2):
        job = (*case("Sign"), "env.max_episode_steps=100", "schedule.total_steps=3000")
        rows = table(train(f"r{seed}", *job, f"seed={seed}"), "eval")
        assert rows.step.tolist() == list(range(300, 3001, 300))
        assert rows.episodes.tolist() == [5] * 9 + [30]


def test_a_lucky_evaluation_does_not_make_a_worse_policy_best(capsys):
    for seed in range(3):
        run = train(
            f"r{seed}",
            *LAKE,
            f"seed={seed}",
            "schedule.eval_episodes=1",
            "schedule.final_eval_episodes=30",
        )
        best, last = (
            evaluate(capsys, run, "--checkpoint", name, "--episodes", 300)["return_mean"]
            for name in ("best", "last")
        )
        assert best >= last - 0.08


def test_an_earlier_policy_that_really_is_better_stays_best():
    # The last thousand updates are at a learning rate of 20, and learn from one transition.
    wrecking = ("+recipe=plain", "agent.lr=0.01", "schedule.lr_end_factor=2000")
    wrecking += (
        "schedule.lr_decay_steps=100000",
        "agent.batch_size=1",
        "schedule.total_steps=6000",
    )
    run = train("run", *case("Sign"), *wrecking, "schedule.eval_every=150")
    best = torch.load(run / "checkpoints/best.pt", weights_only=True)
    assert best["step"] < 6000
    assert best["score"] > record(run)["final_return"] + 2


@pytest.mark.parametrize("other", ["schedule.total_steps=200", "env.action_repeat=3"])
def test_an_endless_environment_has_one_horizon_in_its_own_steps(other, capsys):
    once = ("schedule.total_steps=100", "schedule.eval_every=0", "schedule.eval_episodes=1")
    assert record(train("run", *probe("Constant"), *once, other))["final_return"] == 10_000
    assert "had not ended after 10,000 steps" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["GlobalNumpy", "GlobalTorch"])
def test_global_generators_are_seeded_and_kept_apart_from_evaluation(name, capsys):
    rarely, often = (
        results(train(f"r{n}", *case(name), "schedule.total_steps=200", f"schedule.eval_every={n}"))
        for n in (0, 30)
    )
    assert (rarely["episodes"], rarely["last"]) == (often["episodes"], often["last"])
    assert evaluate(capsys, "r0") == evaluate(capsys, "r0") != evaluate(capsys, "r0", "--seed", 1)


def test_puckworld_is_judged_against_its_controller_on_the_same_episodes(capsys):
    run = train("run", "schedule.total_steps=10", "schedule.eval_every=0")
    assert table(run, "eval").threshold.item() == pytest.approx(record(run)["threshold"])
    easy, hard = (evaluate(capsys, run, "--seed", seed)["threshold"] for seed in (10_000, 0))
    assert easy == pytest.approx(1.05 * -61.0, abs=0.1)
    assert hard < easy - 3


def test_atari_is_evaluated_with_a_little_randomness():
    pytest.importorskip("ale_py")
    game = (
        "env=atari",
        "env.id=ALE/Breakout-v5",
        "agent.replay_capacity=40",
        "schedule.total_steps=4",
    )
    small = ("network.conv=[{channels:1,kernel:8,stride:20}]", "network.hidden=[]")
    small += ("env.num_envs=1", "+recipe=nature")
    run = train("run", *game, *small, "schedule.eval_every=0", "schedule.eval_episodes=1")
    assert table(run, "eval").length_mean.item() < 10_000


def test_the_last_line_gives_the_score_its_interval_the_episodes_and_the_threshold(capsys):
    train("run", *case("Sign"), "schedule.total_steps=9", "env.solved_return=3")
    out, err = capsys.readouterr()
    score, (low, high) = record("run")["final_return"], record("run")["final_interval"]
    assert out.endswith(
        f"{score:.2f} (95% interval {low:.2f} to {high:.2f}) over 10 episodes; "
        "threshold 3.00, solved\n"
    )
    assert "random" not in err


@pytest.mark.parametrize(
    ("overrides", "said", "unsaid"),
    [
        (
            case("Paid", pay=0),
            ["No reward was ever seen", "better than chance"],
            ["Every training"],
        ),
        (
            ("env.id=MountainCar-v0", "schedule.eval_episodes=1"),
            [
                "threshold is -110, and a random policy scores -200",
                "ended only 3 episodes",
                "env=mountaincar.",
            ],
            ["No reward", "improving", "never changed"],
        ),
        (probe("Constant", length=5), ["The observation never changed"], ["tuned"]),
        (
            (*probe("Constant"), "env.max_episode_steps=5"),
            ["Every training episode scored 5"],
            ["exploration_hold"],
        ),
        ((*case("Paid", pay=0), "env.max_episode_steps=9"), [], ["in a loop"]),
        (
            (*probe("Door", "hazards", chance=0), "env.max_episode_steps=9"),
            ["went round in a loop"],
            [],
        ),
        (case("InTenths"), ["Not clearly better"], []),
        (case("Sign"), [], ["random", "Try"]),
    ],
)
def test_a_run_that_does_not_learn_says_what_is_known(overrides, said, unsaid, capsys):
    train("run", *overrides, "schedule.total_steps=600")
    err = capsys.readouterr().err
    assert [words for words in said + unsaid if words in err] == said


def test_still_improving_means_a_rise_to_the_end():
    assert was_improving([1, 2, 3, 4, 5], noise=1)
    assert not was_improving([1, 9, 3, 4, 5], noise=1)
    assert not was_improving([1, 2, 5, 5, 5], noise=0)
    assert not was_improving([1, 2, 3, 4, 5], noise=10)


def test_other_code_is_another_environment(capsys, monkeypatch):
    def write(pay, remark=""):
        Path("pay.py").write_text(f"PAY = {pay}  # {remark}")
        source = (ROOT / "tests/cases.py").read_text().replace("10, 1.0", "10, PAY")
        Path("edited.py").write_text(f"from pay import PAY\n{source}")
        for name in ("pay", "edited"):
            monkeypatch.delitem(sys.modules, name, raising=False)

    job = ("env.id=edited:Sign", "schedule.total_steps=100", "schedule.eval_every=0")
    write(1)
    train("outputs/old", *job)
    write(1, "a comment is no change")
    train("outputs/old", *job)
    write(100)
    train("outputs/new", *job)
    capsys.readouterr()
    rlrun("compare", "outputs")
    assert capsys.readouterr().out.count("edited:Sign code.env=") == 2
    rlrun("eval", "outputs/old", "--episodes", 1)
    assert "has changed since" in capsys.readouterr().err
    longer = ("resume", "outputs/old", "schedule.total_steps=200")
    for words in ((*job, "hydra.run.dir=outputs/old"), longer):
        with pytest.raises(UserError, match=r"has changed.*--accept-edits"):
            rlrun(*words)
    rlrun(*longer, "--accept-edits")
    (change,) = record("outputs/old")["code_changes"]
    assert (change["step"], change["fingerprint"]) == (
        100,
        record("outputs/new")["config"]["code"]["env"],
    )
    rlrun("resume", "outputs/old", "schedule.total_steps=300")


def test_the_interval_is_students():
    assert mean_interval([1, 3]) == pytest.approx((2 - 12.706, 2 + 12.706), abs=1e-3)
    assert mean_interval([1]) is None


def summary(*episodes, gamma):
    evaluation = Evaluation(gamma)
    for episode in episodes:
        evaluation.add(episode)
    return evaluation.summary()


def test_realised_values_are_the_discounted_returns_that_followed():
    found = summary(Episode(3, [1, 2], [5, 7], [1, 0], [0, 1]), gamma=0.5)
    assert (found["q_predicted"], found["q_realised"]) == (6, (2 + 2) / 2)


def test_a_cut_episode_counts_only_states_far_enough_from_the_cut():
    # 0.05 ** 2 < 0.01 <= 0.05 ** 1, so the last state is left out.
    found = summary(Episode(3, [1, 1, 1], [10, 20, 90], [1, 1, 1], [0, 1, 2]), gamma=0.05)
    assert found["q_predicted"] == 15
    assert found["q_realised"] == pytest.approx(np.mean([1.0525, 1.05]))


def test_with_no_state_to_count_the_realised_value_is_blank():
    found = summary(Episode(3, [1, 1, 1], [10, 20, 90], [1, 1, 1], [0, 1, 2]), gamma=1)
    assert (found["q_predicted"], found["q_realised"]) == (40, None)


def test_realised_values_end_where_the_agents_do_and_turn_with_the_players():
    lives = Episode(0, [1, 2, 4], [0, None, None], [1, 0, 0], [0, 1, 2])
    turns = Episode(0, [1, 2, 4], [0, None, None], [-1, -1, 0], [0, 1, 2])
    assert summary(lives, gamma=0.5)["q_realised"] == 1 + 0.5 * 2
    assert summary(turns, gamma=0.5)["q_realised"] == 1 - 0.5 * 2 + 0.25 * 4


def test_thirty_wins_of_thirty_are_no_certainty():
    wins = Evaluation(gamma=1)
    for state in range(30):
        wins.add(Episode(1, [1], [None], [0], [state]))
    assert wins.interval(return_range=(0, 1)) == pytest.approx((0.8843, 1), abs=1e-4)
    assert wins.interval(return_range=(1, 1)) is None
    assert share_interval(1, 30) == pytest.approx((0.8865, 1), abs=1e-4)
