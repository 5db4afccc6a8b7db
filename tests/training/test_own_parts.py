"""Masks, other action spaces, wrappers, metrics and networks that users bring."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from rlrun import load_policy
from rlrun.adapters.actions import Actions
from rlrun.agent import rules
from rlrun.errors import StepError, UserError
from tests.modules import Regularised
from tests.running import case, evaluate, probe, record, results, rlrun, table, train

ONCE = "schedule.eval_every=0"
OWN = "network.module=tests.modules:Regularised"


def exported(run, **inputs):
    runtime = pytest.importorskip("onnxruntime")
    rlrun("export", run, "--out", "policy.onnx")
    return runtime.InferenceSession("policy.onnx").run(None, inputs)[0]


@pytest.mark.parametrize("masks", ["info", "method", "observation"])
def test_nim_is_won_with_masks_from_each_convention(masks, capsys):
    run = train("run", *case("Nim", masks=masks), "schedule.total_steps=12000", "env.num_envs=2")
    assert evaluate(capsys, run)["info_is_success"] == 1
    assert evaluate(capsys, run, "--policy", "random")["info_is_success"] < 0.7
    assert evaluate(capsys, run, "--policy", "tests.cases:take_most")["info_is_success"] < 1


def test_a_policy_trained_with_masks_needs_one_in_python_and_in_onnx():
    policy = load_policy(train("run", *case("Nim"), "schedule.total_steps=2000", ONCE))
    assert policy.act(7, [1, 1, 1]) == 3
    assert policy.act(7, np.int8([1, 1, 0])) in (1, 2)
    for mask, message in [
        (None, "trained with action masks"),
        ([1], "3 flags"),
    ]:
        with pytest.raises(UserError, match=message):
            policy.act(7, mask)
    mask = np.array([[True, True, False]])
    (q,) = exported("run", observation=np.array([7]), action_mask=mask)
    assert q == pytest.approx(policy.q_values(7, mask[0]), abs=1e-5)
    assert q[2] == -np.inf
    assert policy.act(7, [0, 0, 0]) == 3
    (q,) = exported("run", observation=np.array([7]), action_mask=np.zeros((1, 3), bool))
    assert q == pytest.approx(policy.q_values(7, [1, 1, 1]), abs=1e-5)


def test_a_repeated_action_stops_once_it_is_illegal():
    assert (
        record(train("run", *case("Nim"), "env.action_repeat=3", "schedule.total_steps=300"))[
            "step"
        ]
        == 300
    )


def test_an_empty_mask_allows_any_action_and_masks_can_be_ignored(capsys):
    run = train("stuck", *case("Nim", stuck_at=9), "schedule.total_steps=3000")
    assert capsys.readouterr().err.count("any action is allowed") == 1
    assert record(run)["final_return"] == 1
    with pytest.raises(AssertionError, match="not that many sticks"):
        train("ignored", *case("Nim"), "env.action_mask=none", "schedule.total_steps=300")


@pytest.mark.parametrize(("name", "best"), [("Dials", [6, 1]), ("Switches", [1, 1])])
def test_actions_with_parts_are_learnt_as_their_combinations(name, best):
    policy = load_policy(train("run", *case(name), "schedule.total_steps=2000", ONCE))
    assert policy.act([0.5], [1, 1, 1, 1, 0] if name == "Dials" else None)[-2:].tolist() == best


def test_too_many_combinations_are_refused():
    with pytest.raises(UserError, match="more than 10,000 combinations"):
        rlrun(*case("Switches", count=200))


@pytest.mark.parametrize(
    "mask", [([0, 1], [1, 0, 1]), [0, 1, 1, 0, 1], [[0, 0, 0], [1, 0, 1]], [0, 0, 0, 1, 0, 1]]
)
def test_a_mask_may_be_for_each_part_or_for_each_combination(mask):
    actions, legal = Actions([2, 3], [5, 0], [2]), np.zeros(6, bool)
    actions.write_mask(np.array(mask) if isinstance(mask, list) else mask, legal)
    assert [actions.decode(index).tolist() for index in legal.nonzero()[0]] == [[6, 0], [6, 2]]
    assert actions.encode([6, 2]) == 5
    with pytest.raises(StepError):
        actions.encode([7, 0])


def test_the_line_that_the_error_gives_makes_continuous_actions_discrete():
    with pytest.raises(UserError) as raised:
        rlrun("env.id=Pendulum-v1")
    line = str(raised.value).partition("Add: ")[2].strip("'")
    run = train(
        "run",
        "env.id=Pendulum-v1",
        line,
        "schedule.total_steps=10",
        ONCE,
        "schedule.eval_episodes=1",
    )
    assert len(load_policy(run).q_values([1, 0, 0])) == 5


def test_a_wrappers_reward_is_trained_on_and_the_score_stays_the_environments():
    bonus = "env.wrappers=[{id: tests.cases:Bonus, kwargs: {size: 2}}, "
    bonus += "gymnasium.wrappers:FlattenObservation]"
    run = train("run", *probe("Constant", length=1), bonus, "schedule.total_steps=2000")
    episodes = table(run, "episodes")
    assert (set(episodes.episode_return), set(episodes.shaped_return)) == ({1}, {3})
    assert record(run)["final_return"] == 1
    assert load_policy(run).q_values([1]) == pytest.approx([3, 3], abs=0.03)


def test_info_is_logged_plotted_and_compared(capsys):
    run = train("run", *case("Paid"), "env.log_info=[Steps]", "schedule.total_steps=500")
    episodes, last = table(run, "episodes"), table(run, "eval").iloc[-1]
    assert (set(episodes.info_Steps), set(episodes.info_is_success)) == ({10}, {0, 1})
    assert (last.info_Steps, evaluate(capsys, run)["info_Steps"]) == (10, 10)
    rlrun("plot", run, "--metric", "info_Steps")
    rlrun("compare", run, "--metric", "info_is_success", "--out", "t.csv")
    assert Path("run/info_Steps.png").exists()
    assert table(".", "t").score.item() == pytest.approx(last.info_is_success)


def test_a_simulator_that_opens_once_trains_evaluates_and_resumes():
    with pytest.raises(UserError, match=r"schedule\.eval_every=0"):
        train("twice", *case("OpensOnce"), "schedule.total_steps=100")
    run = train("run", *case("OpensOnce"), "schedule.total_steps=100", ONCE)
    rlrun("resume", run, "schedule.total_steps=200")
    rlrun("eval", run)
    assert table(run, "eval").step.tolist() == [100, 200]


def test_a_reward_in_an_array_of_one_is_that_number():
    plain, boxed = (
        train(name, *case(name), "schedule.total_steps=50") for name in ("Sign", "ArrayReward")
    )
    assert results(plain) == results(boxed)


def test_an_own_network_learns_resumes_exactly_loads_and_exports():
    common = (
        *case("Sign"),
        OWN,
        "+network.kwargs.width=8",
        "schedule.eval_every=300",
        "schedule.log_every=300",
    )
    common += (
        "schedule.warmup_steps=50",
        "schedule.epsilon_decay_steps=99",
        "schedule.lr_decay_steps=900",
    )
    common += ("schedule.eval_episodes=3", "agent.gamma=0")
    start = load_policy(train("run", *common, "schedule.total_steps=300"), network=Regularised)
    rlrun("resume", "run", "schedule.total_steps=900")
    assert results("run") == results(train("long", *common, "schedule.total_steps=900"))
    policy = load_policy("run", network=Regularised)
    assert [policy.act([x]) for x in (-0.5, 0.5)] == [0, 1]
    before, after = start.network.body, policy.network.body
    assert torch.equal(before.frozen.weight, after.frozen.weight)
    assert not torch.equal(before.rest[0].running_mean, after.rest[0].running_mean)
    (q,) = exported("run", observation=np.float32([[0.5]]))
    assert q == pytest.approx(policy.q_values([0.5]), abs=1e-5)
    with pytest.raises(UserError, match="network=Class"):
        load_policy("run")


def test_an_own_network_gets_a_picture_in_its_shape_and_must_give_q_values():
    run = train("run", *probe("Cue", kind="channels_last"), OWN, "schedule.total_steps=20", ONCE)
    assert load_policy(run, network=Regularised).network.architecture.input_shape == [2, 12, 10]
    with pytest.raises(UserError, match=r"shape \(batch, 2\)"):
        train("wrong", *case("Sign"), "network.module=tests.modules:OneValue")


@pytest.mark.parametrize("source", [(), ("+recipe=plain",)])
def test_a_run_starts_from_anothers_policy_with_a_fresh_replay(source):
    first = train("first", *case("Paid"), *source, "network.hidden=[9]", "schedule.total_steps=600")
    still = ("agent.lr=1e-9", "schedule.total_steps=300", "agent.advantage_learning=0")
    second = train("second", *case("Paid", pay=50), "init_from=first", *still)
    before, after = (load_policy(run).q_values([0.3]).max() for run in (first, second))
    assert after == pytest.approx(before, rel=1e-3)
    assert table(second, "episodes").episode.iloc[0] == 1
    for other, message in [("network.hidden=[5]", "must stay so"), ("env.id=CartPole-v1", "has 4")]:
        with pytest.raises(UserError, match=message):
            train("third", *case("Paid"), "init_from=first", other)
    shutil.rmtree(first)
    rlrun("resume", second, "schedule.total_steps=400")


FACTORIES = """
from os import makedirs
from tests.cases import Sign
def make(): return Sign()
"""


def test_a_folder_can_name_only_the_users_own_functions(finished_run):
    Path("own_factories.py").write_text(FACTORIES)
    assert record(train("own", "env.id=own_factories:make", "schedule.total_steps=9"))["step"] == 9
    (finished_run / "planted.py").write_text("open('ran', 'w')")
    saved = record(finished_run)
    for changes, message in [
        ({"id": "os:makedirs", "kwargs": {"name": "ran"}}, "not a subclass"),
        ({"id": "own_factories:makedirs", "kwargs": {"name": "ran"}}, "not a subclass"),
        ({"id": "outputs.copy.planted:make"}, "inside the run folder"),
        ({"wrappers": ["own_factories:make"]}, "not a subclass of gymnasium.Wrapper"),
    ]:
        config = saved["config"] | {"env": saved["config"]["env"] | changes}
        (finished_run / "run.json").write_text(json.dumps(saved | {"config": config}))
        for command in (["eval"], ["resume", "schedule.total_steps=900"]):
            with pytest.raises(UserError, match=message):
                rlrun(*command, finished_run)
        rlrun("compare", finished_run)
        assert load_policy(finished_run).act([0, 0, 0, 0]) in (0, 1)
    assert not Path("ran").exists()


@pytest.mark.parametrize("named", [False, True])
def test_a_tuple_or_a_dict_of_actions_is_learnt(named):
    hands = probe("Hands", "simulators", named=named)
    policy = load_policy(train("run", *hands, "schedule.total_steps=2000", "agent.gamma=0", ONCE))
    action, actions = policy.act([0.5]), policy.interface.actions
    foot, hand = action.values() if named else action
    assert (foot, hand.tolist(), actions.encode(action)) == (6, [1, 2], 11)
    parts, legal = ([0, 1], ([1, 0], [0, 0, 1])), np.zeros(12, bool)
    actions.write_mask(dict(zip(actions.keys, parts, strict=True)) if named else parts, legal)
    assert legal.nonzero()[0].tolist() == [8]


def test_the_old_gym_api_gets_its_remedy():
    with pytest.raises(UserError, match=r"reset\(self, \*, seed=None.*Shimmy"):
        rlrun(*probe("OldStyle", "simulators"))


def test_a_users_convolutions_are_left_in_their_own_layout():
    run = train(
        "run",
        *probe("Cue", kind="channels_first"),
        "network.module=tests.modules:Tutorial",
        "schedule.total_steps=60",
        ONCE,
    )
    assert record(run)["status"] == "finished"


def test_a_rule_that_cannot_be_compiled_is_named_with_its_line():
    @rules.target_rule("next_target")
    def through_torch(q):
        return torch.tensor(q.next_target).max()

    with pytest.raises(UserError, match=r"cannot compile.*through_torch.*test_own_parts.py, line"):
        train("run", *case("Sign"), "agent.algorithm=through_torch")


def test_annotations_may_name_what_is_never_imported():
    Path("typed.py").write_text(
        "from tests.cases import Sign\n"
        "class Typed(Sign):\n"
        "    def __init__(self, size: Absent = 1): pass\n"
        "def rule(observation: Absent): return 0\n"
    )
    train("run", "env.id=typed:Typed", "agent.guide=typed:rule", "schedule.total_steps=300")
    assert record("run")["guide_return"] is not None
