"""agent.memory=true"""

import gymnasium
import numpy as np
import pytest

import rlrun
from rlrun import load_policy
from rlrun.adapters.actions import Actions
from rlrun.adapters.interface import Frames, Interface
from rlrun.adapters.spaces import vector_encoder
from rlrun.errors import UserError
from tests.running import evaluate, probe, record, results, train
from tests.running import rlrun as command
from tests.simulators import Cue

MEMORY = ("agent.memory=true", "schedule.eval_every=0")


def features(space, observations, actions=None, rewards=None):
    interface = Interface(vector_encoder([([], space)], 1), Actions([2], [0]), remembers=True)
    frames = Frames(interface, interface.empty_rows(1)[0][0])
    for _ in range(2):  # The first episode must leave no trace.
        frames.begin(observations[0])
        for step, observation in enumerate(observations[1:]):
            frames.push(
                observation, actions[step] if actions else 0, rewards[step] if rewards else 0
            )
    return frames.inputs[interface.encoder.frame_size :]


def test_a_quantitys_features_by_hand():
    found = features(gymnasium.spaces.Box(-99, 99, (1,)), [[3], [5], [10]], [1, 1], [7, 2])
    started, clock, *reading = found[:11]
    assert (started, clock) == pytest.approx((1, 1 + 0.996 + 0.996**2))
    traces = [10 + 5 * kept + 3 * kept**2 for kept in (0.8, 0.96, 0.996)]
    assert reading == pytest.approx([10, 10 - 5, 5 - 3, 0, 0, 3, *traces])
    assert found[-2:] == pytest.approx([0, 2 + 7 * 0.996]), "what each action has earned"


def test_a_few_flags_are_counted_exactly():
    seen = [1, 0, 1, 1, 0]
    counts = features(gymnasium.spaces.Discrete(2), seen)[2:].reshape(-1)[9 : 9 + 28]
    assert counts.tolist() == [1, 1] + [0] * 26


@pytest.mark.parametrize("kind", ["flags", "numbers", "picture", "mixed"])
def test_a_cue_is_remembered_in_evaluation_in_python_and_in_onnx(kind, capsys):
    run = train(
        "run",
        *probe("Cue", "simulators", kind=kind),
        *MEMORY,
        "schedule.total_steps=2500",
        "env.num_envs=3",
    )
    assert record(run)["final_return"] == evaluate(capsys, run)["return_mean"] == 1
    runtime = pytest.importorskip("onnxruntime")
    command("export", run, "--out", "policy.onnx")
    session, policy, env = runtime.InferenceSession("policy.onnx"), load_policy(run), Cue(kind)
    for seed in range(3):
        policy.reset()
        observation, reward, over = env.reset(seed=seed)[0], 0.5, False
        memory = np.zeros((1, session.get_inputs()[-1].shape[1]), np.float32)
        while not over:
            given = {"observation": np.array([observation])}
            if kind == "mixed":
                given = {"picture": observation["picture"][None]}
                given["observation"] = np.float32([[observation["sign"]]])
            given |= {"action_mask": np.ones((1, 2), bool), "reward": np.float32([reward])}
            (q,), memory = session.run(None, given | {"memory": memory})
            assert q == pytest.approx(policy.q_values(observation, [1, 1], reward), abs=1e-3)
            observation, reward, over, _, _ = env.step(
                policy.act(observation, [1, 1], reward=reward)
            )
        assert reward == 1


def test_a_run_resumes_exactly_and_its_policy_asks_for_the_reward():
    job = (*probe("Cue", "simulators"), *MEMORY, "env.num_envs=2", "schedule.warmup_steps=9")
    job += ("schedule.epsilon_decay_steps=99", "schedule.lr_decay_steps=99", "schedule.log_every=5")
    job += ("schedule.eval_every=105", "schedule.eval_episodes=2")
    command("resume", train("run", *job, "schedule.total_steps=105"), "schedule.total_steps=210")
    assert results("run") == results(train("long", *job, "schedule.total_steps=210"))
    policy = load_policy("run")
    policy.act(1, [1, 1])
    with pytest.raises(UserError, match="reward=last_reward"):
        policy.act(0, [1, 1])


def test_a_memory_that_would_not_fit_is_refused():
    with pytest.raises(UserError, match=r"Lower agent\.replay_capacity"):
        command(*probe("Cue", "simulators"), *MEMORY, "agent.replay_capacity=1e10")


def positions_only():
    space = gymnasium.spaces.Box(-5, 5, (2,))
    env = gymnasium.make("CartPole-v1")
    return gymnasium.wrappers.TransformObservation(env, lambda seen: seen[::2], space)


@pytest.mark.parametrize(
    ("env", "is_hidden"),
    [
        (positions_only, True),
        (lambda: Cue(), True),
        (lambda: gymnasium.make("CartPole-v1"), False),
        (lambda: gymnasium.make("Taxi-v4"), False),
        (lambda: gymnasium.make("FrozenLake-v1"), False),
    ],
)
def test_the_hint_names_memory_only_where_the_past_matters(env, is_hidden):
    untrained = ("agent.lr=1e-9", "schedule.train_every=100", "schedule.eval_every=0")
    notes = rlrun.train("schedule.total_steps=6000", *untrained, env=env).record.notes
    assert any("agent.memory=true" in note for note in notes) == is_hidden
