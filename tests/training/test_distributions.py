"""Whole runs of agent=c51 and agent=qrdqn."""

import numpy as np
import pytest
import torch
from PIL import Image

from rlrun import load_policy
from rlrun.agent.values import distributions
from rlrun.networks import devices
from rlrun.viewer.drawing import PANEL_WIDTH
from tests.running import case, evaluate, probe, record, results, rlrun, train

pytestmark = pytest.mark.parametrize("agent", ["agent=c51", "agent=qrdqn"])


@pytest.fixture(autouse=True)
def compiled_only(monkeypatch):
    monkeypatch.setattr(devices, "TorchApproximator", None)


def test_the_distribution_of_a_wager_is_learnt_with_no_range_given(agent):
    wager = probe("Wager", "hazards", sure=100, chance=0.25, sudden=4000, late=0)
    policy = load_policy(
        train("run", *wager, agent, "schedule.total_steps=8000", "schedule.eval_every=0")
    )
    assert policy.q_values([0]) == pytest.approx([100, 1000], abs=200)
    inputs = policy.interface.empty_rows(1)[0]
    policy.interface.encoder.writer(inputs[0])([0])
    returns, chances = torch.broadcast_tensors(*distributions(policy.network, torch.tensor(inputs)))
    assert chances[0, 1][returns[0, 1] > 2000].sum().item() == pytest.approx(0.25, abs=0.07)


def test_it_takes_masks_and_priorities_resumes_exactly_and_exports(agent, capsys):
    job = (*case("Nim"), agent, "agent.prioritized=true", "schedule.eval_every=1000")
    job += ("schedule.warmup_steps=50", "schedule.epsilon_decay_steps=999")
    job += ("schedule.lr_decay_steps=2000", "schedule.eval_episodes=4")
    rlrun("resume", train("run", *job, "schedule.total_steps=1000"), "schedule.total_steps=2000")
    assert results("run") == results(train("long", *job, "schedule.total_steps=2000"))
    assert evaluate(capsys, "run")["return_mean"] > 0.8
    runtime, mask = pytest.importorskip("onnxruntime"), np.array([[True, True, False]])
    rlrun("export", "run", "--out", "policy.onnx")
    given = {"observation": np.array([7]), "action_mask": mask}
    (q,) = runtime.InferenceSession("policy.onnx").run(None, given)[0]
    assert q == pytest.approx(load_policy("run").q_values(7, mask[0]), abs=1e-4)


def test_it_learns_from_pictures_and_watch_draws_its_distributions(agent):
    job = (*probe("Cue", kind="channels_first"), "device=cpu", "schedule.total_steps=800")
    assert record(train("run", *job, agent, "schedule.eval_every=0"))["final_return"] == 4
    rlrun("watch", "run", "--out", "clip.gif", "--seconds", 0.2)
    assert Image.open("clip.gif").width == 600 + 2 * PANEL_WIDTH
