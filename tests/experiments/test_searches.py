"""Searches, with a formula in place of training. `test_sweeps.py` has ones that train."""

import shutil
from pathlib import Path

import pytest
import yaml

from rlrun.cli import reporting
from rlrun.errors import UserError
from rlrun.experiments.pool import Pool
from rlrun.experiments.worker import Outcome
from rlrun.runs.folder import Record
from rlrun.runs.plan import Plan
from tests.running import record, rlrun

pytest.importorskip("optuna")

RATES = "agent.lr=interval(0.001,0.1)"
ROOT_CONFIG = """\
defaults: [rlrun_defaults, env: cartpole, _self_]
agent: {gamma: 0.5, lr: 0.03}
hydra: {sweep: {dir: ''}}
"""


@pytest.fixture(autouse=True)
def trained(monkeypatch):
    """The folders that were trained in. A run scores its learning rate."""
    folders = []

    def run(pool, jobs, stop):
        for job in jobs:
            score = job.spec.config.agent.lr
            job.folder.write_record(Record(job.config, "finished", final_return=score))
            folders.append(job.folder.path.as_posix())
            yield job, Outcome(score)

    monkeypatch.setattr(Pool, "run", run)
    monkeypatch.setattr(reporting, "print_table", lambda paths: None)
    monkeypatch.setattr(reporting, "save_default_figure", lambda path: None)
    return folders


def search(*words, trials=2, folder="sweep", confirm=0):
    sweeper = (f"hydra.sweeper.n_trials={trials}", f"hydra.sweeper.confirm_seeds={confirm}")
    rlrun("-m", "+search=optuna", f"hydra.sweep.dir={folder}", *sweeper, *words)
    return configs(folder)


def configs(folder="sweep"):
    return [record(run.path)["config"] for run in Plan.read(Path(folder)).jobs]


def rates(found):
    return [config["agent"]["lr"] for config in found]


@pytest.fixture
def own_config():
    Path("mine").mkdir()
    Path("mine/config.yaml").write_text(ROOT_CONFIG)
    return Path("mine/config.yaml")


def test_a_short_search_follows_its_scores():
    highest = rates(search(RATES, trials=8))
    lowest = rates(search(RATES, "hydra.sweeper.direction=minimize", trials=8, folder="low"))
    assert highest[:2] == lowest[:2]
    assert sum(highest[2:]) > sum(lowest[2:])


def test_searches_with_neighbouring_seeds_share_no_draw(monkeypatch):
    monkeypatch.setattr("rlrun.experiments.search.RANDOM_TRIALS", 4)
    found = [search(RATES, f"hydra.sweeper.sampler.seed={n}", trials=4, folder=n) for n in "02"]
    assert len({*rates(found[0]), *rates(found[1])}) == 8


def test_an_extended_search_is_the_longer_one(own_config, trained, capsys, monkeypatch):
    words = ("-cp", "mine", RATES, "hydra.sweep.subdir=t${hydra:job.num}")
    longer = search(*words, trials=4, folder="longer")
    search(*words)
    trained.clear()
    monkeypatch.chdir("mine")
    rlrun("resume", "../sweep", "hydra.sweeper.n_trials=4")
    assert (configs("../sweep"), trained) == (longer, ["../sweep/t2", "../sweep/t3"])
    out, err = capsys.readouterr()
    assert f"  rlrun -cp {Path.cwd()} agent.lr={max(rates(longer))}\n" in out
    assert not err


@pytest.mark.parametrize("change", ["edited file", "no record of -cp"])
def test_a_search_goes_on_with_the_settings_that_it_began_with(own_config, trained, capsys, change):
    words = ("-cp", "mine", RATES, "schedule.total_steps=1000,2000", "seed=0,1")
    longer = search(*words, trials=4, folder="longer")
    search(*words, confirm=1)
    results = Path("sweep/optimization_results.yaml").read_text()
    if change == "edited file":
        own_config.write_text(ROOT_CONFIG.replace("cartpole", "acrobot").replace("0.5", "0.7"))
    else:
        plan = Plan.read(Path("sweep"))
        del plan.search["config_path"]
        plan.write()
    trained.clear()
    rlrun("resume", "sweep")
    assert (trained, Path("sweep/optimization_results.yaml").read_text()) == ([], results)
    assert "env.id" in capsys.readouterr().err

    rlrun("resume", "sweep", "hydra.sweeper.n_trials=4", "hydra.sweeper.confirm_seeds=2")
    assert [config for config in configs() if config["seed"] < 1000] == longer
    assert {(c["env"]["id"], c["agent"]["gamma"]) for c in configs()} == {("CartPole-v1", 0.5)}
    assert rates(configs()).count(0.03) == 2
    best = yaml.safe_load(Path("sweep/optimization_results.yaml").read_text())
    assert best["best_value"] == max(rates(longer))


def test_what_is_not_the_same_search_is_refused(own_config):
    before = search("-cp", "mine", RATES)
    with pytest.raises(UserError, match="holds another search"):
        search(RATES)
    for words in ("direction=minimize",), ("n_trials=4", "threads=2"):
        with pytest.raises(UserError, match=r"It takes hydra\.sweeper\.n_trials"):
            rlrun("resume", "sweep", "hydra.sweeper." + words[0], *words[1:])
    shutil.rmtree("mine")
    with pytest.raises(UserError, match="mine does not exist"):
        rlrun("resume", "sweep")
    assert configs() == before
