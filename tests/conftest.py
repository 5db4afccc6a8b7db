import os
import shutil
import sys

import pytest
from hypothesis import settings

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
os.environ["SDL_AUDIODRIVER"] = "dummy"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["rlrun"])
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture(scope="session")
def _finished_run(tmp_path_factory):
    from tests.running import SHORT, train

    return train(tmp_path_factory.mktemp("finished"), *SHORT)


@pytest.fixture
def finished_run(_finished_run, tmp_path):
    """A copy, so every test that uses it also shows that a moved folder works."""
    return shutil.copytree(_finished_run, tmp_path / "outputs" / "copy")
