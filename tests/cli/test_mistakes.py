"""Each mistake gets a short message that names it, and leaves nothing behind."""

import re
from importlib.metadata import requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from rlrun import errors
from rlrun.errors import UserError
from tests.analysis.synthetic import write_run
from tests.running import ENVIRONMENT, case, finish, probe, record, rlrun, start, train

MISTAKES = {
    "agent.gamma=1.5": "agent.gamma must be a number from 0 to 1",
    "agent.lr=0": "agent.lr must be a number above 0",
    "agent.lr=nan": "agent.lr must be",
    "agent.lr=null": "agent.lr must be .* not null",
    "seed=true": "seed must be a whole number",
    "schedule.total_steps=1.5": "schedule.total_steps must be a whole number",
    "network.hidden=64": "network.hidden must be a list",
    "network.hidden=[64,0]": "network.hidden.1 must be",
    "network.dueling=maybe": "network.dueling must be true or false",
    "agent.loss=hubr": "Did you mean huber",
    "agent.gama=0.9": "no setting agent.gama. Did you mean agent.gamma",
    "+agent.gama=0.9": "no setting agent.gama. Did you mean agent.gamma",
    "agnet=dqn": "Did you mean agent",
    "env=cartpol": "Did you mean cartpole",
    "schedule=linaer": "Did you mean linear",
    "+recipe=textbok": "Did you mean textbook",
    "search=optuna": r"\+search=",
    "env.kwargs.size=3": r"\+env.kwargs.size",
    "seed=1,2": "add -m",
    "seed=${nothing}": "seed: .*nothing",
    "env.name=é": "quote",
    "plto": "Did you mean plot",
    "--multirn": "unrecognized arguments: --multirn",
    "-m --cfg job": "Leave out -m",
    "-cd nowhere": "nowhere",
    "schedule.warmup_steps=5000 schedule.total_steps=100": "warmup_steps=5000 outlasts",
    "agent.batch_size=64 agent.replay_capacity=10": "agent.batch_size=64 is more than",
    "device=cuda:99": "device=cuda:99 is not available",
    "agent.replay_capacity=1e12": r"needs [\d,.]+ GB .* [\d,.]+ GB is all .* agent.replay_capacity",
    "network.hidden=[1e6,1e6]": r"needs [\d,.]+ GB .* [\d,.]+ GB is all .* network.hidden",
    "network=linear network.hidden=[8]": "network=linear has no hidden",
    "network=cnn network.conv=[{channels:4,kernel:99}]": "network.conv.0 has a kernel of 99",
    "network=cnn network.conv=[{kernel:3}]": "network.conv.0: give channels",
    "network=cnn network.conv=[{kind:max_pool,bias:false}]": "a pool has no bias",
    "env=cartpole env.input_scale=[1,2]": "env.input_scale has 2 factors",
    "env=gym": "env.id is not set",
    "env=gym env.id=CartPol-v1": "Did you mean CartPole-v1",
    "env=gym env.id=Pendulum-v1": "DQN needs discrete actions. Add: .*DiscretizeAction",
    "env=gym env.id=no_such_module:Env": "no module no_such_module",
    "env=gym env.id=tests.probes:Chian": "Did you mean Chain",
    "env=gym env.id=tests.probes:NotAnEnv": "not a subclass of gymnasium.Env",
    "env=gym env.id=tests.probes:TextEnv": "Text, of no fixed size. .*ObservationWrapper",
    "env=gym env.id=tests.probes:Chain network=cnn": "draws no frames",
    "env=cartpole +env.kwargs.colour=red": "env.kwargs do not suit .* 'colour'",
    "-m agent.gamma=0.9,7": "agent.gamma must be .*\nNo job was started",
    "-m env=cartpole,cartpol": "Did you mean cartpole",
    "-m seed=0,-1": "seed must be",
    "-m seed=0,1 hydra.sweep.subdir=same": "Two jobs would share",
    "env=gym env.id=MiniGrid-Empty-5x5-v0": "write package:MiniGrid-Empty-5x5-v0",
    "agent.tau=0.1": "Did you mean agent.target_tau",
    "agent.colour=1": "no setting agent.colour. See them all",
    "agent=dqn agent.algorithm=ddqnn": "Did you mean ddqn",
    "agent.target_tau=0.1 schedule.target_sync_every=5": "Set one to null",
    "agent.huber_delta=soft": "must be auto or a number above 0",
    "env=cartpole network.conv=[{channels:4}]": "network.conv would have no effect",
    "env=cartpole network=cnn env.input_scale=[1,1,1,1]": "env.input_scale would have no effect",
    "env=cartpole env.frame_size=9": "env.frame_size would have no effect",
    "-m agent.priority_alpha=0.1,0.2": "agent.priority_alpha would have no effect",
    "schedule.warmup_steps=5 schedule.warmup_share=0.5": "warmup_share would have no effect",
    "env.max_episode_steps=1e9": "from 1 to 1,000,000",
    "-m seed=range(100000000)": "from 1 to 20,000 values",
    "-m seed=range(1000) agent.batch_size=range(1,1000)": "999,000 jobs, and the most",
    "-m agent.lr=interval(0,1)": r"needs \+search=optuna",
    "-m hydra/launcher=slurm hydra.launcher.mem_gb=1 agent.replay_capacity=1e8": "mem_gb asks for",
    "watch --seconds 1e6 --out a.gif": "at most 120",
    "env.id=tests.cases:OldStep": "breaks Gymnasium's API: step must return .* not 4 values",
    "env.id=tests.cases:NoSeed": r"breaks Gymnasium's API: it must define reset\(self, \*, seed",
    "env.id=tests.cases:NoInfo": "breaks Gymnasium's API: reset must return .* not ndarray",
    "env.wrappers=[tests.cases:Sign]": "not a subclass of gymnasium.Wrapper",
    "network.module=tests.cases:Sign": "not a subclass of torch.nn.Module",
    "init_from=nowhere": "init_from=nowhere is not a run's folder",
    "eval": "no runs under outputs",
    "eval nowhere": "nowhere is not a folder",
    "eval --checkpoint worst": "invalid choice",
    "export --out policy.pt": "End the name in .onnx",
    "watch --out clip.mp4": "End the name in .gif",
    "play hilclimb": "Did you mean hillclimb",
}


@pytest.mark.parametrize("words", MISTAKES)
def test_mistake(words):
    with pytest.raises(UserError, match=MISTAKES[words]) as raised:
        rlrun(*words.split())
    assert str(raised.value).count("\n") <= 1
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("words", "extra"),
    [("env=atari", "atari"), ("env=lunarlander", "box2d"), ("export --out policy.onnx", "onnx")],
)
def test_a_missing_extra_gives_the_install_command(words, extra, monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda module: None)
    with pytest.raises(UserError, match=re.escape(f'pip install -e ".[{extra}]"')):
        rlrun(*words.split())


def test_a_misspelt_atari_argument_is_named():
    pytest.importorskip("ale_py")
    with pytest.raises(UserError, match="Did you mean frameskip"):
        rlrun("env=atari", "+env.kwargs.frame_skip=2")


def test_floats_in_a_picture_of_bytes_are_refused():
    with pytest.raises(UserError, match="declared as uint8, but holds float64"):
        train("run", *case("FloatPicture"))


def test_the_real_command_prints_one_line_and_fails():
    ended = finish(start("env=cartpol"))
    assert (ended.returncode, ended.stdout) == (1, "")
    assert ended.stderr == "rlrun: env=cartpol is not a choice. Did you mean cartpole?\n"


@pytest.mark.slow
def test_the_real_export_prints_no_warnings(finished_run):
    pytest.importorskip("onnxscript")
    ended = finish(start("export", finished_run, "--out", "policy.onnx"))
    assert (ended.returncode, ended.stderr) == (0, "")


def test_text_that_the_terminal_cannot_show_is_escaped(monkeypatch):
    write_run(Path("run"), settings={"env.name": "学习"})
    monkeypatch.setitem(ENVIRONMENT, "PYTHONIOENCODING", "ascii")
    assert finish(start("compare", "run")).stdout.startswith(r"\u5b66\u4e60")


def test_all_can_be_installed_where_ale_and_onnx_runtime_have_no_builds():
    needs = [Requirement(line) for line in requires("rlrun")]
    for version, count in (("3.14", 2), ("3.15", 0)):
        here = {"extra": "all", "python_version": version, "python_full_version": f"{version}.0"}
        names = {need.name for need in needs if need.marker and need.marker.evaluate(here)}
        assert len(names & {"ale-py", "onnxruntime"}) == count


def test_a_fault_in_the_users_environment_stays_their_exception():
    with pytest.raises(ZeroDivisionError):
        train("run", *probe("Faulty", fault="raise"), "schedule.total_steps=400")
    assert record("run")["status"] == "failed"
    assert "the user's own bug" in record("run")["error"]
