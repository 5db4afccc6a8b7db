"""The code in the docs, run as it is written there."""

import io
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from tests.running import ROOT, evaluate, record, rlrun


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def commands(block):
    lines = block.replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("rlrun ")]


@pytest.mark.slow
def test_the_bakerys_agent_beats_the_rule_on_the_same_episodes(capsys):
    shutil.copytree(ROOT / "examples", "examples")
    for block in blocks("your-environment.md", "sh"):
        for words in commands(block):
            if "bakery" in " ".join(words):
                rlrun(*words)
    agent, rule, chance = (
        evaluate(capsys, "outputs/bakery", "--episodes", 500, *policy)
        for policy in ([], ["--policy", "examples.bakery:top_up"], ["--policy", "random"])
    )
    assert agent["return_low"] > rule["return_high"] > rule["return_low"] > chance["return_high"]
    assert 0 < agent["info_waste"] < chance["info_waste"]


def test_the_page_on_extending_rlrun():
    network, using_it, rule, using_the_rule = blocks("extending.md", "python")
    Path("my_network.py").write_text(network)
    (words,) = commands(blocks("extending.md", "sh")[0])
    rlrun(*words, "schedule.fewest_updates=0")
    assert runpy.run_path(write("load.py", using_it))["policy"].act([0, 0, 0, 0]) in (0, 1)
    assert record("outputs/residual")["final_return"] > 50
    run = runpy.run_path(write("rule.py", rule + using_the_rule))["run"]
    assert record(run.path)["config"]["agent"]["algorithm"] == "munchausen"
    assert run.score > 50
    rlrun("eval", run.path, "--episodes", 1)


def write(name, code):
    Path(name).write_text(code)
    return name


@pytest.mark.slow
def test_the_page_on_memory():
    environment, using_it = blocks("memory.md", "python")
    write("blind.py", environment)
    _, with_memory = commands(blocks("memory.md", "sh")[0])
    rlrun(*with_memory)
    assert record("outputs/remembers")["final_return"] > 300
    assert runpy.run_path(write("use.py", using_it))["over"]


@pytest.mark.slow
def test_the_page_on_two_players(capsys, monkeypatch):
    write("chomp.py", *blocks("two-players.md", "python"))
    _, training, scoring = blocks("two-players.md", "sh")
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(map(str, [*range(14, -1, -1)] * 8))))
    for words in commands(training + scoring):
        rlrun(*words)
    assert "The agent wins." in capsys.readouterr().out
