"""Whole runs on a GPU."""

import pytest
import torch

from rlrun import load_policy
from tests.networks.building import needs_cuda
from tests.running import case, finish, probe, record, results, rlrun, start, train

pytestmark = needs_cuda

FIXED = ("device=cuda", "schedule.warmup_steps=20", "schedule.epsilon_decay_steps=100")
FIXED += ("schedule.lr_decay_steps=400", "schedule.log_every=200", "schedule.eval_every=200")
FIXED += ("schedule.eval_episodes=1", "env.max_episode_steps=50")
POOLED = "network.conv=[{channels:16,padding:1},{kind:max_pool,kernel:3,stride:2},{channels:16}]"


@pytest.mark.parametrize(
    "overrides",
    [
        ("env=puckworld", "network=cnn", POOLED, "agent.max_grad_norm=1", "env.num_envs=3"),
        ("env=puckworld", "network=cnn", "network.precision=bfloat16", "+recipe=plain"),
        (*probe("Cue", kind="mixed"), "agent.prioritized=true"),
        case("Nim"),
        ("env=puckworld", "network=cnn", "agent=c51"),
        ("env=cartpole", "agent=qrdqn"),
        (*probe("Cue", kind="channels_first"), "agent.memory=true"),
        ("env=cartpole", "env.num_envs=2", "env.processes=true"),
        ("env=tictactoe",),
        (*case("Sign"), "network.module=tests.modules:Regularised"),
    ],
    ids=lambda overrides: overrides[-1],
)
def test_the_seed_decides_a_run_and_resuming_is_exact(overrides):
    rlrun(
        "resume",
        train("run", *overrides, *FIXED, "schedule.total_steps=200"),
        "schedule.total_steps=400",
    )
    assert results("run") == results(train("long", *overrides, *FIXED, "schedule.total_steps=400"))
    assert record("run")["device"] == "cuda:0"


def test_it_learns_and_its_policy_and_its_run_move_to_the_cpu():
    run = train("run", *probe("Cue", kind="channels_first"), "schedule.total_steps=800")
    assert (record(run)["device"], record(run)["final_return"]) == ("cuda:0", 4)
    assert not load_policy(run).network.value_scaling.is_cuda
    rlrun("resume", run, "device=cpu", "schedule.total_steps=900")
    assert (record(run)["device"], record(run)["final_return"]) == ("cpu", 4)
    assert not torch.backends.cudnn.deterministic, "the setting is put back"


def test_a_sweeps_workers_share_the_gpu_and_give_the_same_results():
    job = ("env=puckworld", "network=cnn", *FIXED, "schedule.total_steps=200")
    ended = finish(start("-m", "hydra.sweep.dir=sweep", *job, "seed=0,1"))
    assert ended.returncode == 0, ended.stderr
    assert results("sweep/1") == results(train("alone", *job, "seed=1"))
