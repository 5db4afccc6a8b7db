"""load_policy and the ONNX export, held to the Q-values that training saw."""

import copy
import json
import pickle

import cloudpickle
import gymnasium
import numpy as np
import pytest

from rlrun import load_policy
from rlrun.adapters.making import make_gym_env
from rlrun.randomness import derive_seed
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
    "mixed": (*probe("Cue", kind="mixed"), "env.frame_stack=2"),
    "rendered": (*probe("Cue", kind="tuple"), "network=cnn", "env.frame_size=12"),
}


def numbers(observation):
    if isinstance(observation, dict) and "camera" in observation:
        return np.hstack([observation["camera"].ravel(), observation["far"], observation["mode"]])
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
    assert np.max(q, axis=1).mean() == pytest.approx(final.q_predicted, abs=1e-4)

    runtime = pytest.importorskip("onnxruntime")
    rlrun("export", run, "--out", "policy.onnx")
    session, stack = runtime.InferenceSession("policy.onnx"), policy.interface.encoder.stack
    stacks = [[seen[max(0, t - back)] for back in range(stack)][::-1] for t in range(len(seen))]
    batch = np.array(stacks if stack > 1 else seen)
    for size in (1, len(batch)):
        given = {"observation": batch[:size]}
        if case == "mixed":
            picture, rest = np.split(batch[:size], [81], -1)
            given = {
                "picture": picture.reshape(-1, 2, 9, 9).astype("u1"),
                "observation": rest.astype("f4"),
            }
        (exported,) = session.run(["q_values"], given)
        np.testing.assert_allclose(exported, q[:size], atol=1e-4)


def test_the_layout_of_a_dict_is_printed_and_in_the_model(capsys):
    runtime = pytest.importorskip("onnxruntime")
    rlrun("export", train("run", *CASES["nested"], "schedule.total_steps=20"), "--out", "p.onnx")
    parts = ["['noise']", "['inner']['pair'][0]", "['inner']['pair'][1]"]
    parts = [f"observation{part}" for part in parts]
    metadata = runtime.InferenceSession("p.onnx").get_modelmeta().custom_metadata_map
    assert json.loads(metadata["layout"]) == {"observation": parts}
    assert metadata["first_action"] == "-3"
    assert ", ".join(parts) in capsys.readouterr().out


@pytest.mark.parametrize("library", [copy, pickle, cloudpickle])
def test_a_copy_of_a_policy_works_and_remembers_its_frames(library):
    policy = load_policy(train("run", *CASES["stacked"], "schedule.total_steps=100"))
    policy.act([1, 2, 0, 0])
    other = copy.deepcopy(policy) if library is copy else library.loads(library.dumps(policy))
    ours, theirs = ([p.q_values([x, 0, 0, 1]).tolist() for x in (0, 1)] for p in (policy, other))
    assert ours == theirs
    assert theirs[0] != theirs[1]
