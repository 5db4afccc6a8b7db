"""load_policy and the ONNX export, held to the Q-values that training saw."""

import gymnasium
import numpy as np
import pytest

from rlrun import load_policy
from rlrun.adapters.making import make_gym_env
from rlrun.training.seeds import derive_seed
from rlrun.validation import parse_config
from tests.running import probe, record, rlrun, table, train

LENET = "[{channels:3,padding:1},{kind:avg_pool,kernel:2},{channels:4},{kind:max_pool,kernel:2}]"
CASES = {
    "scaled": ("env=cartpole", "network.activation=tanh", "network.dueling=true"),
    "stacked": ("env=cartpole", "network=linear", "env.frame_stack=3"),
    "far_off": probe("Cue", kind="far_off"),
    "discrete": probe("Cue", kind="discrete"),
    "multi_discrete": probe("Cue", kind="multi_discrete"),
    "nested": probe("Cue", kind="nested"),
    "lenet": (*probe("Cue", kind="channels_last"), f"network.conv={LENET}"),
    "flat_image": (*probe("Cue", kind="channels_first"), "network=mlp"),
    "bool_image": (*probe("Cue", kind="bool_image"), "env.frame_stack=2"),
    "rendered": (*probe("Cue", kind="tuple"), "network=cnn", "env.frame_size=12"),
}


def numbers(observation):
    if isinstance(observation, dict):  # Gymnasium keeps keyword arguments in their order.
        return np.hstack([observation["noise"], *observation["inner"]["pair"]]).astype("f4")
    return np.array(observation)


@pytest.mark.parametrize("case", CASES)
def test_policy_and_onnx_give_the_q_values_that_training_saw(case, monkeypatch):
    run = train("run", *CASES[case], "schedule.total_steps=100", "schedule.eval_episodes=1")
    config = parse_config(record(run)["config"])
    env = make_gym_env(config.env, render=case == "rendered")
    monkeypatch.setattr(gymnasium, "make", None)  # Loading a policy builds no environment.
    policy, seen, q, over = load_policy(run), [], [], False
    policy.act(env.render() if env.reset() and case == "rendered" else env.reset()[0])
    policy.reset()
    observation, _ = env.reset(seed=derive_seed(0, "evaluation"))
    while not over:
        observation = env.render() if case == "rendered" else observation
        seen.append(numbers(observation))
        q.append(policy.q_values(observation))
        observation, _, terminated, truncated, _ = env.step(policy.act(observation))
        over = terminated or truncated
    final = table(run, "eval").iloc[-1]
    assert len(q) == final.length_mean
    assert np.max(q, axis=1).mean() == pytest.approx(final.q_predicted, abs=1e-5)

    runtime = pytest.importorskip("onnxruntime")
    rlrun("export", run, "--out", "policy.onnx")
    session, stack = runtime.InferenceSession("policy.onnx"), policy.encoder.stack
    stacks = [[seen[max(0, t - back)] for back in range(stack)][::-1] for t in range(len(seen))]
    batch = np.array(stacks if stack > 1 else seen)
    for size in (1, len(batch)):
        (exported,) = session.run(["q_values"], {"observation": batch[:size]})
        np.testing.assert_allclose(exported, q[:size], atol=1e-5)
