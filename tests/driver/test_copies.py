"""Every copy is the environment that the run trained on."""

from types import SimpleNamespace

import gymnasium
import pytest

from rlrun import load_policy
from rlrun.config import Config, EnvConfig
from rlrun.training.spec import Factories, make_spec
from tests.cases import Sign
from tests.running import evaluate, probe, record, results, rlrun, train
from tests.simulators import FORMS, FarOff, steps_played

BRIEF = ("schedule.total_steps=1200", "agent.gamma=0", "schedule.eval_every=0")


@pytest.mark.parametrize("form", FORMS)
def test_what_a_copy_draws_once_goes_to_every_copy(form, capsys):
    run = train("run", *probe("Quiz", "simulators", form=form), *BRIEF, "env.num_envs=2")
    assert "each draws its own Quiz.answers, once" in capsys.readouterr().err
    assert record(run)["final_return"] > 9
    rlrun("resume", run, "schedule.total_steps=1300")
    assert "not exact" not in capsys.readouterr().err
    rlrun("eval", run)
    out, err = capsys.readouterr()
    assert float(out.split()[1]) > 9
    assert "Copies of the environment differ" in err


def test_gymnasiums_random_lake_is_such_a_draw():
    lake = ("env.id=FrozenLake-v1", "+env.kwargs.map_name=null", "schedule.total_steps=50")
    assert "FrozenLakeEnv.desc" in record(train("run", *lake))["notes"][0]


def test_what_gymnasiums_wrapper_learnt_is_frozen_in_evaluation_and_resumes_exactly(capsys):
    job = (*probe("FarOff", "simulators"), "env.wrappers=[gymnasium.wrappers:NormalizeObservation]")
    job += ("agent.gamma=0", "schedule.eval_every=300", "schedule.eval_episodes=20")
    job += ("schedule.warmup_steps=9", "schedule.epsilon_decay_steps=99", "schedule.log_every=300")
    job += ("schedule.lr_decay_steps=1200",)
    rlrun("resume", train("run", *job, "schedule.total_steps=600"), "schedule.total_steps=1200")
    assert results("run") == results(train("long", *job, "schedule.total_steps=1200"))
    assert evaluate(capsys, "run")["return_mean"] > 9.5
    env = gymnasium.wrappers.NormalizeObservation(FarOff())
    load_policy("run").restore_wrappers(env)
    env.reset(seed=0)
    assert (env.obs_rms.mean.item(), env.obs_rms.count) == pytest.approx((3, 1321), abs=0.1)


@pytest.mark.parametrize(
    ("wrapper", "said"), [("Centre", "cannot freeze"), ("CentreInStep", "could not keep")]
)
def test_rlrun_says_what_it_could_not_do_for_a_users_wrapper(wrapper, said):
    own = f"env.wrappers=[tests.simulators:{wrapper}]"
    saved = record(train("run", *probe("FarOff", "simulators"), own, *BRIEF))
    assert f"{wrapper}.mean" in saved["notes"][0]
    assert said in saved["notes"][0]
    assert wrapper != "Centre" or saved["final_return"] > 7


def test_clocks_counts_and_logs_do_not_make_a_resume_play_the_whole_run(capsys):
    statistics = "env.wrappers=[gymnasium.wrappers:RecordEpisodeStatistics]"
    job = (*probe("Slow", "simulators"), statistics, "schedule.eval_episodes=1")
    run = train("run", *job, "schedule.eval_every=0", "schedule.total_steps=1005")
    steps_played()
    rlrun("resume", run, "schedule.total_steps=1006")
    assert sum(steps_played().values()) < 300
    assert "not exact" not in capsys.readouterr().err


class Maze(Sign):
    """Each reset makes one of its many cells a wall."""

    def reset(self, **options):
        start = super().reset(**options)
        self.cells = [SimpleNamespace(colour="white") for _ in range(200)]
        self.cells[self.np_random.integers(200)].colour = "grey"
        return start


def test_a_maze_that_each_reset_draws_is_not_drawn_once():
    spec = make_spec(Config(env=EnvConfig(id="__main__:Maze")), Factories(env=Maze))
    assert not spec.interface.drawn
