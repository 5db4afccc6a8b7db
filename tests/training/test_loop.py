import math

import pytest

from rlrun.training import starting
from rlrun.training.loop import TrainingLoop
from rlrun.training.spec import make_spec
from rlrun.validation import parse_config
from tests.running import SHORT, probe, record, results, table, train


@pytest.mark.parametrize("num_envs", [1, 4])
def test_syncs_and_updates_fall_on_their_steps_though_neither_divides_the_other(num_envs):
    schedule = {"train_every": 3, "target_sync_every": 7, "warmup_steps": 10, "gradient_steps": 2}
    env = {"id": "CartPole-v1", "num_envs": num_envs}
    config = parse_config(
        {"env": env, "agent": {"n_step": 1, "normalize_values": False}, "schedule": schedule}
    )
    loop = TrainingLoop(*starting.begin(make_spec(config)))
    loop.start()
    approximator, syncs, updates = loop.agent.approximator, [], []
    for step in range(1, 31):
        before, count = approximator.vectors().copy(), approximator.updates
        loop.train(step, math.inf)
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


def test_atari_trains_on_clipped_rewards_and_reports_true_scores():
    pytest.importorskip("ale_py")
    game = ("env=atari", "env.id=ALE/SpaceInvaders-v5", "env.max_episode_steps=200")
    small = ("agent.replay_capacity=500", "agent.batch_size=2", "schedule.train_every=100")
    small += ("env.num_envs=1",)
    run = train(
        "run",
        *game,
        *small,
        "schedule.total_steps=200",
        "schedule.eval_every=0",
        "schedule.eval_episodes=1",
    )
    (episode,) = table(run, "episodes").itertuples()
    assert episode.episode_return >= 5 * episode.shaped_return > 0
    assert record(run)["config"]["network"]["kind"] == "cnn"
