"""What clusters, network file systems and other operating systems do differently."""

import errno
import os
import signal
from pathlib import Path

import pytest
import torch

from rlrun.adapters.importing import load_function
from rlrun.errors import UserError
from rlrun.networks.devices import reproducibly
from rlrun.runs.folder import FolderBusy, RunFolder
from rlrun.training.signals import deferring_stops, handling_stops
from tests.running import SHORT, record, results, rlrun, train


def failing(number):
    def fail(*arguments, **options):
        raise OSError(number, os.strerror(number))

    return fail


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.EINVAL])
def test_a_file_system_with_no_locks_or_sync_still_has_one_writer(
    finished_run, monkeypatch, number
):
    monkeypatch.setattr("fcntl.flock", failing(number))
    monkeypatch.setattr(os, "fsync", failing(number))
    with RunFolder(Path("run")).locked(), pytest.raises(FolderBusy, match=r"delete run/\.writer"):
        train("run", *SHORT)
    assert results(train("run", *SHORT)) == results(finished_run)


def test_a_disk_that_fails_to_sync_is_not_passed_over(monkeypatch):
    monkeypatch.setattr(os, "fsync", failing(errno.EIO))
    with pytest.raises(UserError, match=r"Cannot write run.*Input/output error"):
        train("run", *SHORT)


def test_a_piece_of_the_replay_that_is_held_open_goes_later(finished_run, monkeypatch):
    stale, unlink = finished_run / "checkpoints/replay/steps-7-8.npz", Path.unlink
    stale.touch()
    with monkeypatch.context() as windows:
        refuse = failing(errno.EACCES)
        windows.setattr(Path, "unlink", lambda p, **k: (refuse if p == stale else unlink)(p, **k))
        rlrun("resume", finished_run, "schedule.total_steps=610")
    assert (record(finished_run)["status"], stale.exists()) == ("finished", True)
    rlrun("resume", finished_run, "schedule.total_steps=620")
    assert not stale.exists()


def test_own_functions_are_found_in_a_working_directory_that_is_a_link(tmp_path, monkeypatch):
    Path("real").mkdir()
    Path("link").symlink_to("real")
    Path("real/linked_rule.py").write_text("def rule(): return 7")
    monkeypatch.setattr(Path, "cwd", lambda: tmp_path / "link")
    assert load_function("linked_rule:rule", "agent.guide", own_only=True)() == 7


@pytest.mark.parametrize("names", [("SIGTERM", "SIGUSR2"), ("SIGUSR2", "SIGTERM")])
def test_each_signal_that_was_held_back_reaches_its_own_handler(names):
    sent, heard = [signal.Signals[name] for name in names], []
    with handling_stops(lambda number, frame: heard.append(number)), deferring_stops() as stop:
        for number in sent * 2:
            signal.raise_signal(number)
        assert (stop.number, heard) == (sent[0], [])
    assert heard == sent


@pytest.mark.parametrize(
    ("part", "precision"),
    [("", "none"), ("", "ieee"), ("", "tf32"), (".cudnn", "ieee"), (".cudnn.conv", "ieee")],
)
def test_a_users_own_choice_of_precision_is_set_aside_and_put_back(part, precision):
    cudnn = torch.backends.cudnn
    owner = {"": torch.backends, ".cudnn": cudnn, ".cudnn.conv": cudnn.conv}[part]

    def settings():
        return cudnn.conv.fp32_precision, cudnn.rnn.fp32_precision, cudnn.deterministic

    try:
        cudnn.conv.fp32_precision = cudnn.rnn.fp32_precision = "none"  # They follow their owner.
        owner.fp32_precision = precision
        before = settings()
        with reproducibly(1):
            assert (*settings(), cudnn.allow_tf32) == ("ieee", "ieee", True, False)
        assert settings() == before
    finally:
        owner.fp32_precision, cudnn.allow_tf32 = "none", True
