import json
import resource
import shutil
import signal
import sys
from pathlib import Path

import pytest
import torch

from rlrun import load_policy
from rlrun.errors import UserError, command_line
from rlrun.networks import devices
from rlrun.runs import resume_state
from rlrun.runs.folder import RunFolder
from tests.running import (
    SHORT,
    case,
    contents,
    finish,
    has_trained,
    probe,
    record,
    results,
    rlrun,
    start,
    table,
    train,
    wait_until,
)  # fmt: skip

TINY_ATARI = ("agent.replay_capacity=300", "agent.batch_size=2", "schedule.train_every=60")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_says_how_to_go_on(number):
    overrides = (*probe("Constant", length=5, delay=0.001), "schedule.total_steps=1200")
    overrides += ("schedule.log_every=50", "schedule.eval_every=0", "schedule.eval_episodes=1")
    process = start(*overrides, "hydra.run.dir='my run'")
    wait_until(lambda: has_trained("my run"), process)
    process.send_signal(number)
    ended = finish(process)
    assert ended.returncode == 128 + number
    assert ended.stderr.endswith("Interrupted. Continue with: rlrun resume 'my run'\n")
    assert record("my run")["status"] == "interrupted"
    saved = torch.load("my run/checkpoints/resume.pt", weights_only=True)
    assert saved["trainer"]["step"] == record("my run")["step"] > 0
    rlrun("resume", "my run")
    assert results("my run") == results(train("left_alone", *overrides))


@pytest.mark.parametrize("loss", ["mse", "huber"])
def test_an_extended_run_is_the_longer_run_with_the_same_decays(loss, monkeypatch):
    monkeypatch.setattr(resume_state, "PIECE_BYTES", 1000)
    common = ("env=cartpole", f"agent.loss={loss}", "agent.replay_capacity=400")
    common += ("agent.prioritized=true", "network.dueling=true", "schedule.warmup_steps=20")
    common += ("schedule.epsilon_decay_steps=100", "schedule.lr_decay_steps=600")
    common += ("schedule.log_every=300", "schedule.eval_every=300", "schedule.eval_episodes=2")
    short = results(train("run", *common, "schedule.total_steps=600"))
    rlrun("resume", "run", "schedule.total_steps=1.2e3")
    assert results("run") == results(train("long", *common, "schedule.total_steps=1200"))
    assert results("run")["last"] != short["last"]
    assert not list(Path("run/checkpoints/replay").glob("*-0-*"))


def test_a_run_that_never_saved_starts_over(finished_run):
    expected = results(finished_run)
    shutil.rmtree(finished_run / "checkpoints")
    edit_record(finished_run, status="running", saved=False)
    rlrun("resume")
    assert results(finished_run) == expected


def test_a_run_that_has_lost_its_saved_state_is_refused(finished_run):
    (finished_run / "checkpoints/resume.pt").unlink()
    edit_record(finished_run, status="interrupted")
    refused(finished_run, "resume.pt is missing", "resume")
    refused(finished_run, "resume.pt is missing", *SHORT, f"hydra.run.dir={finished_run}")


def test_only_what_rlrun_wrote_is_deleted():
    own = Path("run/checkpoints/replay/2024-01-02.npz")
    own.parent.mkdir(parents=True)
    own.write_text("precious")
    train("run", *SHORT)
    assert own.read_text() == "precious"


@pytest.mark.parametrize(
    ("module", "overrides"),
    [
        ("gymnasium", case("Curriculum", every=3)),
        ("gymnasium", (*case("GlobalNumpy"), "env.num_envs=2")),
        ("gymnasium", case("GlobalTorch")),
        ("gymnasium", case("OldGenerator")),
        ("gymnasium", case("Nim")),
        ("Box2D", ("env=lunarlander",)),
        ("pymunk", ("env=hillclimb",)),
        ("ale_py", ("env=atari", "env.id=ALE/Breakout-v5", "env.num_envs=1", *TINY_ATARI)),
        ("ale_py", ("env=atari", *TINY_ATARI, "env.max_episode_steps=20", "env.num_envs=3")),
        ("ale_py", ("env=atari", *TINY_ATARI, "env.num_envs=3", "threads=2")),
    ],
    ids=lambda value: value if isinstance(value, str) else value[-1][-20:],
)
def test_an_environment_comes_back_exactly(module, overrides, capsys):
    pytest.importorskip(module)
    common = (*overrides, "schedule.eval_every=67", "schedule.eval_episodes=1")
    common += (
        "schedule.warmup_steps=9",
        "schedule.epsilon_decay_steps=99",
        "schedule.log_every=67",
    )
    common += ("schedule.lr_decay_steps=99", "schedule.eval_max_steps=20")
    rlrun("resume", train("run", *common, "schedule.total_steps=134"), "schedule.total_steps=268")
    assert "not exact" not in capsys.readouterr().err
    assert results("run") == results(train("long", *common, "schedule.total_steps=268"))


def test_an_unrepeatable_environment_starts_a_new_episode_and_says_so(capsys):
    train("run", *probe("Unrepeatable", length=70), "schedule.total_steps=100")
    rlrun("resume", "run", "schedule.total_steps=200")
    assert "a new episode starts" in capsys.readouterr().err
    assert table("run", "episodes").step.tolist() == [70, 170]


def test_a_table_saved_again_by_a_spreadsheet_resumes_the_same(finished_run):
    clean = shutil.copytree(finished_run, "clean")
    for name in ("episodes", "train", "eval"):
        rows = [line.split(",") for line in (finished_run / f"{name}.csv").read_text().split()]
        text = "".join(";".join(row[::-1]) + "\r\n" for row in rows)
        (finished_run / f"{name}.csv").write_bytes(text.encode("utf-8-sig"))
    for run in (clean, finished_run):
        rlrun("resume", run, "schedule.total_steps=900")
    assert results(finished_run) == results(clean)


def test_launching_the_same_config_again_says_that_it_is_finished(finished_run, capsys):
    before = results(finished_run), record(finished_run)
    train(finished_run, *SHORT)
    assert "already finished" in capsys.readouterr().err
    assert (results(finished_run), record(finished_run)) == before


def refused(run, message, *words):
    before = contents(run)
    with pytest.raises(UserError, match=message):
        rlrun(*words)
    assert contents(run) == before


def edit_record(run, **changes):
    (run / "run.json").write_text(json.dumps(record(run) | changes))


def test_another_config_is_refused_with_the_differences(finished_run):
    words = (*SHORT, "seed=4", "agent=dqn", f"hydra.run.dir={finished_run}")
    refused(finished_run, "seed is 0, not 4; agent.algorithm is ddqn, not dqn", *words)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("agent.lr=0.1", "Changing agent.lr"),
        ("env=acrobot", "Changing env"),
        ("schedule.total_step=900", "Did you mean schedule.total_steps"),
        ("schedule.total_steps=500", "has reached step 600"),
        ("schedule.total_steps=lots", "schedule.total_steps must be a whole number"),
    ],
)
def test_resume_refuses_by_name(finished_run, change, message):
    refused(finished_run, message, "resume", finished_run, change)


def test_a_folder_with_someone_elses_train_csv_is_refused():
    Path("data").mkdir()
    Path("data/train.csv").write_text("precious")
    with pytest.raises(UserError, match=r"train\.csv would be overwritten"):
        train("data", *SHORT)
    assert Path("data/train.csv").read_text() == "precious"


def test_a_second_writer_is_refused(finished_run):
    with RunFolder(finished_run).locked():
        refused(finished_run, "Another process", *SHORT, f"hydra.run.dir={finished_run}")
        refused(finished_run, "Another process", "resume", "schedule.total_steps=900")


@pytest.mark.parametrize("damage", ["cut", "flip"])
@pytest.mark.parametrize("name", ["last.pt", "resume.pt", "replay/frames-*"])
def test_a_damaged_checkpoint_is_named(finished_run, name, damage):
    (path,) = (finished_run / "checkpoints").glob(name)
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data[: len(data) // 2] if damage == "cut" else data)
    command = ["eval"] if name == "last.pt" else ["resume", "schedule.total_steps=900"]
    refused(finished_run, f"{path.name} is damaged", *command)


@pytest.mark.parametrize("field", ["actions", "latest"])
def test_a_saved_index_that_is_out_of_range_never_reaches_a_kernel(finished_run, field):
    path = finished_run / "checkpoints/resume.pt"
    state = torch.load(path, weights_only=True)
    holder = state["trainer"] if field == "actions" else state["trainer"]["agent"]["replay"]
    holder[field] = [10**9]
    torch.save(state, path)
    refused(finished_run, "resume.pt is damaged", "resume", "schedule.total_steps=900")


def test_a_newer_format_is_named(finished_run):
    torch.save({"format_version": 99}, finished_run / "checkpoints/last.pt")
    refused(finished_run, "last.pt has format version 99", "eval")
    edit_record(finished_run, format_version=99)
    refused(finished_run, "run.json has format version 99", "resume")


def test_a_file_size_limit_keeps_the_previous_state_and_leaves_no_litter(finished_run):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    clean = shutil.copytree(finished_run, "clean")
    state = finished_run / "checkpoints/resume.pt"
    size, before, files = (
        state.stat().st_size - 2000,
        state.read_bytes(),
        set(contents(finished_run)),
    )
    ended = finish(start("resume", finished_run, "schedule.total_steps=900", preexec_fn=limit))
    assert ended.returncode == 1
    assert ended.stderr.endswith(f"Cannot write {state}: File too large.\n")
    assert (state.read_bytes(), set(contents(finished_run))) == (before, files)
    rlrun("resume", finished_run)
    rlrun("resume", clean, "schedule.total_steps=900")
    assert results(finished_run) == results(clean)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("reward", "at step 300: the environment's reward is nan"),
        ("observation", "at step 300: the environment's observation is NaN or infinite"),
        ("shape", "at step 300: the observation should have shape \\(1,\\), not \\(2,\\)"),
        ("loss", r"at step 3\d\d: the loss is"),
    ],
)
def test_a_bad_value_fails_the_run_and_keeps_the_last_good_checkpoint(fault, message):
    options = ("schedule.total_steps=600", "schedule.eval_every=0")
    with pytest.raises(UserError, match=message) as raised:
        train("run", *probe("Faulty", fault=fault), *options)
    assert (record("run")["status"], record("run")["error"]) == ("failed", str(raised.value))
    assert abs(load_policy("run").q_values([1])).max() < 10


def test_the_latest_policy_is_kept_when_the_environment_raises():
    with pytest.raises(ZeroDivisionError):
        train(
            "run",
            *probe("Faulty", fault="raise"),
            "schedule.total_steps=600",
            "schedule.eval_every=0",
        )
    assert torch.load("run/checkpoints/last.pt", weights_only=True)["step"] == 300


def test_training_outlives_a_closed_pipe():
    process = start(*case("Chatty"), "schedule.total_steps=3000", "hydra.run.dir=run")
    process.stdout.close(), process.stderr.close()
    assert process.wait(60) == 0
    assert record("run")["status"] == "finished"
    process = start("compare", "run")
    process.stdout.close()
    assert (process.stderr.read(), process.wait(60)) == ("", 0)


def test_files_that_windows_holds_for_a_while_lose_nothing(finished_run, monkeypatch):
    def locked(method, name, times):
        real, refusals = getattr(Path, method), iter(range(times))

        def attempt(path, *arguments, **options):
            if (
                path.name == name
                and arguments[:1] in (("ab",), (path.with_suffix(""),))
                and next(refusals, None) is not None
            ):
                raise PermissionError(13, "The file is being used by another process")
            return real(path, *arguments, **options)

        monkeypatch.setattr(Path, method, attempt)

    locked("replace", "run.json.partial", 2)
    locked("open", "episodes.csv", 12)
    assert results(train("run", *SHORT)) == results(finished_run)


def test_commands_are_quoted_for_windows_there(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert command_line("resume", r"my runs\a") == r'rlrun resume "my runs\a"'


class Payload:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def test_someone_elses_folder_is_only_data(finished_run):
    config = record(finished_run)["config"]
    config["env"] |= {"id": "${oc.env:HOME}"}
    edit_record(finished_run, config=config)
    refused(finished_run, r"\$\{oc.env is not a module", "eval")
    config["env"] |= {"id": "tests.probes:NotAnEnv"}
    edit_record(finished_run, config=config)
    refused(finished_run, "not a subclass of gymnasium.Env", "eval")
    torch.save({"format_version": 1, "weights": Payload()}, finished_run / "checkpoints/last.pt")
    refused(finished_run, "damaged", "eval")
    assert not Path("ran").exists()


def test_the_precision_that_auto_chose_is_recorded_and_kept(finished_run, monkeypatch):
    assert record(finished_run)["precision"] == "float32"
    monkeypatch.setattr(devices, "LARGE_NETWORK", 0)
    monkeypatch.setattr(devices, "has_quick_bfloat16", lambda device: True)
    job = (*probe("Cue", kind="channels_first"), "device=cpu", "schedule.total_steps=10")
    assert record(train("run", *job))["precision"] == "bfloat16"
    monkeypatch.setattr(devices, "has_quick_bfloat16", lambda device: False)
    rlrun("resume", "run", "schedule.total_steps=20")
    assert record("run")["precision"] == "bfloat16"
    assert record(train("elsewhere", *job))["precision"] == "float32"
