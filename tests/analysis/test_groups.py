import shutil

import pytest

from rlrun.analysis.groups import load_environments
from tests.analysis.synthetic import write_run


def load(path, *variants):
    for job, settings in enumerate(variants):
        write_run(path / str(job), settings=settings, chosen={})
    return load_environments([path], pytest.fail)


def test_seeds_pool_despite_keys_that_cannot_change_a_result(tmp_path):
    (environment,) = load(
        tmp_path, {}, {"seed": 1, "schedule.log_every": 5, "threads": 2, "device": "cpu"}
    )
    assert [len(group.runs) for group in environment.groups] == [2]


@pytest.mark.parametrize(
    ("variants", "labels", "unlabelled"),
    [
        (
            [{"agent.algorithm": "dqn", "agent.lr": 0.1}, {"agent.lr": 0.2}],
            ["agent=dqn agent.lr=0.1", "agent=ddqn agent.lr=0.2"],
            [],
        ),
        (
            [{"schedule.total_steps": n, "schedule.warmup_steps": n // 10} for n in (10, 20)],
            ["schedule.total_steps=10", "schedule.total_steps=20"],
            ["schedule.warmup_steps"],
        ),
        (
            [{}, {"network.kind": "cnn", "env.frame_size": 24}],
            ["network=mlp", "network=cnn"],
            ["env.frame_size"],
        ),
        (
            [{"agent.n_step": 5}, {}, {"network.kind": "cnn"}],
            [
                "network=mlp agent.n_step=5",
                "network=mlp agent.n_step=3",
                "network=cnn agent.n_step=3",
            ],
            [],
        ),
        ([{"network.hidden": [8]}, {}], ["network.hidden=[8]", "network.hidden=[64,64]"], []),
    ],
)
def test_labels_are_short_and_distinct(tmp_path, variants, labels, unlabelled):
    (environment,) = load(tmp_path, *variants)
    assert [group.label for group in environment.groups] == labels
    assert environment.unlabelled_keys == unlabelled


@pytest.mark.parametrize("chosen", [{"agent.lr": "1e-7"}, None])
def test_a_value_that_the_user_chose_is_never_put_down_to_the_network(tmp_path, chosen):
    write_run(tmp_path / "0", settings={"network.kind": "linear"}, chosen={})
    write_run(tmp_path / "1", settings={"agent.lr": 1e-7}, chosen=chosen)
    (environment,) = load_environments([tmp_path], pytest.fail)
    assert environment.groups[1].label == "network=mlp agent.lr=1e-07"


def test_runs_with_other_horizons_or_other_code_are_never_ranked_together(tmp_path):
    variants = {}, {"schedule.eval_max_steps": 50}, {"code.env": "abc"}, {"env.action_repeat": 4}
    environments = load(tmp_path, *variants)
    assert [len(environment.groups) for environment in environments] == [2, 1, 1]
    assert "horizon=50 " in environments[1].title


def test_environments_never_pool_and_their_titles_differ(tmp_path):
    lake = {"env.name": "gym", "env.id": "Lake-v1"}
    environments = load(
        tmp_path,
        {"env.max_episode_steps": 200},
        {"env.max_episode_steps": 500},
        lake,
        lake | {"env.kwargs": {"size": 8}},
        lake | {"env.kwargs": {"size": "8"}},
        {"env.name": "gym", "env.id": "Odd\x1b[2J"},
    )
    assert [environment.title for environment in environments] == [
        "cartpole env.max_episode_steps=200",
        "cartpole env.max_episode_steps=500",
        "Lake-v1 env.kwargs.size=unset",
        "Lake-v1 env.kwargs.size=8",
        'Lake-v1 env.kwargs.size="8"',
        r"Odd\x1b[2J",
    ]


def test_a_duplicate_counts_once_and_the_finished_or_furthest_wins(tmp_path):
    write_run(tmp_path / "a", scores=[1, 2, 3], status="interrupted")
    write_run(tmp_path / "b", scores=[1, 2])
    shutil.copytree(tmp_path / "b", tmp_path / "c")
    write_run(tmp_path / "d", seed=1, scores=[1], status="running")
    write_run(tmp_path / "e", seed=1, scores=[1, 2], status="running")
    warnings = []
    (environment,) = load_environments([tmp_path, tmp_path / "b"], warnings.append)
    assert [run.folder.path.name for run in environment.runs] == ["b", "e"]
    assert "4 duplicates" in warnings[0]
