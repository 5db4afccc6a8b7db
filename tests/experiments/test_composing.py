from importlib.metadata import version
from pathlib import Path

import pytest
import yaml

from rlrun.errors import UserError
from rlrun.experiments.launch import Launch
from rlrun.experiments.sweep import plan_run
from rlrun.presets import GROUPS, choices
from rlrun.runs.migrations import FORMAT_1_BEHAVIOUR
from rlrun.validation import parse_config
from tests.running import SHORT, finish, record, rlrun, start, train

ALIASES = "a0: &a0 1\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.fixture
def compose(capsys):
    def composed(*overrides):
        rlrun(*overrides, "--cfg", "job", "--resolve")
        return parse_config(yaml.safe_load(capsys.readouterr().out))

    return composed


def own_file(name, text, encoding="utf-8"):
    path = Path("mine", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))


def planned(*overrides):
    """With the values that follow from the environment, as a run would record it."""
    return plan_run(Launch(overrides)).config


def test_the_default_is_double_dqn_on_puckworld():
    assert planned() == planned("env=puckworld", "agent=ddqn", "network=mlp")


@pytest.mark.parametrize("env", sorted(set(choices("env")) - {"gym"}))
def test_the_agents_differ_in_the_target_rule_alone(compose, env):
    single, double = compose(f"env={env}", "agent=dqn"), compose(f"env={env}", "agent=ddqn")
    assert (single.env.name, single.agent.algorithm) == (env, "dqn")
    single.agent.algorithm = "ddqn"
    assert single == double


@pytest.mark.parametrize("tuning", ["env=puckworld", *(f"+recipe={r}" for r in choices("recipe"))])
def test_the_command_line_beats_tuned_settings_and_keeps_the_rest(compose, tuning):
    expected = compose(tuning)
    expected.network.kind, expected.network.hidden, expected.network.dueling = "linear", [], False
    expected.schedule.epsilon_decay, expected.agent.lr = "exponential", 0.5
    assert compose(tuning, "network=linear", "schedule=exponential", "agent.lr=0.5") == expected


@pytest.mark.parametrize("named", [(), ("env=puckworld",), ("env=acrobot",), ("+recipe=plain",)])
def test_another_id_brings_its_own_name_and_threshold(named):
    config = planned(*named, "env.id=CartPole-v1")
    assert (config["env"]["name"], config["env"]["solved_return"]) == ("gym", 475)
    if not named:
        assert config == planned("env=gym", "env.id=CartPole-v1")


def test_a_kind_of_network_is_the_same_by_either_name(compose):
    assert compose("network.kind=cnn") == compose("network=cnn")


def test_plain_turns_every_addition_off_and_either_kind_of_target_can_be_asked_for():
    def agent(*overrides):
        config = planned(*SHORT, *overrides)
        return config["agent"] | config["network"] | config["schedule"]

    plain, old = agent("+recipe=plain"), FORMAT_1_BEHAVIOUR
    assert (old["agent"] | old["network"]).items() <= plain.items()
    assert (plain["n_step"], plain["loss"], plain["dueling"]) == (1, "mse", False)
    assert planned("env=puckworld", "+recipe=plain")["agent"]["loss"] == "mse"
    targets = [plain, agent(), agent("schedule.target_sync_every=7")]
    targets += [agent("+recipe=plain", "agent.target_tau=0.5")]
    found = [(each["target_tau"], each["target_sync_every"]) for each in targets]
    assert found == [(None, 250), (0.01, None), (None, 7), (0.5, None)]


def test_a_recipe_takes_the_place_of_tuned_settings(compose):
    config = compose("+recipe=textbook")
    assert (config.env.name, config.network.hidden) == ("puckworld_book", [32])
    assert (config.agent.n_step, config.agent.loss, config.agent.gamma) == (1, "mse", 0.99)


@pytest.mark.parametrize("key", ["epsilon_start", "epsilon_end"])
def test_a_constant_epsilon_is_set_by_either_key(compose, key):
    assert compose("schedule=constant", f"schedule.{key}=0.25").schedule.epsilon_start == 0.25


def test_a_count_may_be_written_with_an_exponent(compose):
    assert repr(compose("schedule.total_steps=1e5").schedule.total_steps) == "100000"


def test_a_file_saved_on_windows_is_the_same_file(compose):
    text = "# @package _global_\n# Größe, 学习率\nenv:\n  id: CartPole-v1\nagent:\n  lr: 0.25\n"
    own_file("env/clean.yaml", text)
    own_file("env/windows.yaml", text.replace("\n", "\r\n"), "utf-8-sig")
    windows = compose("-cd", "mine", "env=windows")
    assert windows == compose("-cd", "mine", "env=clean")
    assert windows.agent.lr == 0.25
    for name, start_of_file in (("dashes", "---\n" + text), ("bare", text.partition("\n")[2])):
        own_file(f"env/{name}.yaml", start_of_file)
        assert compose("-cd", "mine", f"env={name}") == windows


@pytest.mark.parametrize(
    ("name", "text", "encoding", "message"),
    [
        ("dqn", "lr: 0.1", "utf-8", "dqn.yaml is hidden by rlrun's built-in agent/dqn.yaml"),
        ("own", "lr: [0.1", "utf-8", "own.yaml is not valid YAML"),
        ("own", "lr: 0.1", "utf-16", "own.yaml is not UTF-8"),
        ("own", "gama: 0.1", "utf-8", "Did you mean agent.gamma"),
        ("own", "lr: " + "[" * 5000 + "]" * 5000, "utf-8", "own.yaml is too large"),
        ("own", ALIASES, "utf-8", "own.yaml is too large"),
        ("own", "lr: &a [*a]", "utf-8", "own.yaml is too large"),
    ],
    ids=lambda value: value[:20],
)
def test_a_users_file_that_cannot_be_used_is_named(name, text, encoding, message):
    own_file(f"agent/{name}.yaml", text, encoding)
    with pytest.raises(UserError, match=message):
        rlrun("-cd", "mine", f"agent={name}")


def test_hydras_own_flags_answer(capsys):
    rlrun("--cfg", "hydra", "-p", "hydra.launcher", "hydra/launcher=slurm")
    assert yaml.safe_load(capsys.readouterr().out)["max_num_timeout"] == 100
    rlrun("--version")
    assert capsys.readouterr().out == f"rlrun {version('rlrun')}\n"
    assert "--multirun" in finish(start("--hydra-help")).stdout


def test_a_runs_own_record_of_its_launch_composes_again(finished_run):
    again = train("again", "-cp", finished_run / ".hydra", "-cn", "config")
    assert record(again)["config"] == record(finished_run)["config"]


def test_help_lists_the_commands_and_every_choice(capsys):
    rlrun("--help")
    words = capsys.readouterr().out.replace(",", " ").split()
    assert {"plot", "resume", *(c for group in GROUPS for c in choices(group))} <= set(words)
