import math

import numpy as np
import pytest

from rlrun.policies.evaluation import Episode, Tally
from rlrun.training.loop import TrainingLoop
from rlrun.training.spec import make_spec
from rlrun.validation import parse_config
from tests.running import SHORT, probe, record, results, table, train


@pytest.mark.parametrize("num_envs", [1, 4])
def test_syncs_and_updates_fall_on_their_steps_though_neither_divides_the_other(num_envs):
    schedule = {"train_every": 3, "target_sync_every": 7, "warmup_steps": 10, "gradient_steps": 2}
    env = {"id": "CartPole-v1", "num_envs": num_envs}
    config = parse_config({"env": env, "agent": {"n_step": 1}, "schedule": schedule})
    trainer = TrainingLoop(make_spec(config))
    trainer.start()
    approximator, syncs, updates = trainer.agent.approximator, [], []
    for step in range(1, 31):
        before, count = approximator.vectors().copy(), approximator.updates
        trainer.train(step, math.inf)
        online, target = approximator.vectors()[:2]
        updates += [step] * (approximator.updates - count)
        if (target != before[1]).any():
            syncs.append(step)
            assert (target == online).all()
    assert syncs == [14, 21, 28]
    assert updates == sorted([12, 15, 18, 21, 24, 27, 30] * 2)


def test_the_seed_decides_everything():
    first, again, other = (results(train(f"r{i}", *SHORT, f"seed={i // 2}")) for i in range(3))
    assert first == again
    assert first["episodes"] != other["episodes"]


def test_evaluating_never_changes_training():
    rarely, often = (results(train(f"r{n}", *SHORT, f"schedule.eval_every={n}")) for n in (0, 250))
    assert [rarely[name] for name in ("episodes", "train", "last")] == [
        often[name] for name in ("episodes", "train", "last")
    ]
    assert table("r0", "eval").step.tolist() == [600]
    assert table("r250", "eval").step.tolist() == [250, 500, 600]


def test_max_episodes_ends_a_run_early():
    run = train("run", *probe("Constant", length=7), "schedule.max_episodes=3")
    assert table(run, "episodes").step.tolist() == [7, 14, 21]
    assert table(run, "train").step.iloc[-1] == table(run, "eval").step.iloc[-1] == 21


def test_returns_are_the_environments_own_and_shaped_ones_have_their_own_column():
    episodes = table(train("run", "env=cartpole_shaped", "schedule.total_steps=300"), "episodes")
    assert (episodes.episode_return == episodes.episode_length).all()
    assert (episodes.shaped_return == episodes.episode_return - 11).all()


def test_evaluation_of_an_endless_environment_ends_says_so_and_stays_cheap(capsys):
    run = train("run", *probe("Constant"), "schedule.total_steps=10000")
    evaluations = table(run, "eval")
    assert (evaluations.capped == evaluations.episodes).all()
    assert (evaluations.episodes * evaluations.length_mean).sum() <= 1500
    assert "capped at schedule.eval_max_steps=500" in capsys.readouterr().err


def test_atari_trains_on_clipped_rewards_and_reports_true_scores():
    pytest.importorskip("ale_py")
    game = ("env=atari", "env.id=ALE/SpaceInvaders-v5", "env.max_episode_steps=200")
    small = ("agent.replay_capacity=500", "agent.batch_size=2", "schedule.train_every=100")
    run = train("run", *game, *small, "schedule.total_steps=200", "schedule.eval_every=0")
    (episode,) = table(run, "episodes").itertuples()
    assert episode.episode_return >= 5 * episode.shaped_return > 0
    assert record(run)["config"]["network"]["kind"] == "cnn"


def summary(*episodes, gamma):
    tally = Tally(gamma)
    for episode in episodes:
        tally.add(episode)
    return tally.summary()


def test_realised_values_are_the_discounted_returns_that_followed():
    found = summary(Episode(3, [1, 2], [5, 7], terminated=True), gamma=0.5)
    assert (found["q_predicted"], found["q_realised"]) == (6, (2 + 2) / 2)


def test_a_cut_episode_counts_only_states_far_enough_from_the_cut():
    # 0.05 ** 2 < 0.01 <= 0.05 ** 1, so the last state is left out.
    found = summary(Episode(3, [1, 1, 1], [10, 20, 90]), gamma=0.05)
    assert found["q_predicted"] == 15
    assert found["q_realised"] == pytest.approx(np.mean([1.0525, 1.05]))


def test_with_no_state_to_count_the_realised_value_is_blank():
    found = summary(Episode(3, [1, 1, 1], [10, 20, 90]), gamma=1)
    assert (found["q_predicted"], found["q_realised"]) == (40, None)
