import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
import pygame
import pytest
from PIL import Image, ImageChops, ImageGrab

from rlrun import load_policy
from rlrun.adapters.actions import Actions
from rlrun.errors import UserError
from rlrun.viewer.controls import action_names
from rlrun.viewer.drawing import HEIGHT, PANEL_WIDTH
from tests import running
from tests.running import case, evaluate, finish, probe, rlrun, start, train, wait_until


@pytest.mark.parametrize("checkpoint", ["last", "best"])
def test_eval_plays_episode_i_from_seed_s_plus_i(finished_run, checkpoint, capsys):
    env, policy, lengths = gymnasium.make("CartPole-v1"), load_policy(finished_run, checkpoint), []
    for seed in (7, 8, 9):
        observation, over, length = env.reset(seed=seed)[0], False, 0
        while not over:
            observation, _, terminated, truncated, _ = env.step(policy.act(observation))
            over, length = terminated or truncated, length + 1
        lengths.append(length)
    capsys.readouterr()
    rlrun("eval", "--episodes", 3, "--seed", 7, "--checkpoint", checkpoint, "--json")
    out, err = capsys.readouterr()
    score = json.loads(out)
    assert (score["return_mean"], score["return_std"]) == (np.mean(lengths), np.std(lengths))
    assert "outputs/copy" in err


@pytest.mark.parametrize(
    "overrides", [("env=hillclimb",), ("env=puckworld", "network=cnn"), probe("Cue", kind="tuple")]
)
def test_a_clip_moves_and_lasts_as_long_as_asked(overrides):
    run = train(
        "run",
        *overrides,
        "schedule.total_steps=50",
        "schedule.eval_every=0",
        "schedule.eval_episodes=1",
    )
    rlrun("watch", run, "--out", "c.gif", "--seconds", 1)
    clip, milliseconds, scenes = Image.open("c.gif"), 0, set()
    for index in range(clip.n_frames):
        clip.seek(index)
        milliseconds += clip.info["duration"]
        # Without the caption and the bars, which change even if the scene does not.
        scenes.add(clip.convert("RGB").crop((0, 0, clip.width - PANEL_WIDTH, HEIGHT)).tobytes())
    assert len(scenes) >= 2
    assert milliseconds == pytest.approx(1000, rel=0.12)


def test_frames_of_floats_show_and_can_be_trained_on():
    run = train(
        "run",
        *case("FloatFrames"),
        "network=cnn",
        "schedule.total_steps=4",
        "schedule.eval_every=0",
    )
    rlrun("watch", run, "--out", "c.gif", "--seconds", 0.1)
    assert Image.open("c.gif").convert("RGB").getpixel((50, 50)) == pytest.approx(
        (0, 204, 0), abs=8
    )
    assert load_policy(run).interface.encoder.frame_scale == 1


def test_drawing_needs_nothing_that_only_pygame_ce_has(monkeypatch):
    monkeypatch.delattr("pygame.draw.aacircle")
    env = gymnasium.make("rlrun.envs:rlrun/PuckWorld-v0", render_mode="rgb_array")
    x, y, *_ = env.reset(seed=0)[0]
    assert env.render()[int(240 * (1 - y)), int(240 * x)].tolist() == [0, 140, 255]


def test_with_no_display_pygame_still_has_a_real_surface():
    code = "import rlrun.process; rlrun.process.set_up_process()\n"
    code += "from pygame import display; display.init(); print(display.get_driver())"
    ended = subprocess.run(
        [sys.executable, "-c", code], env=running.ENVIRONMENT, capture_output=True
    )
    assert ended.stdout == b"offscreen\n"


def test_eval_takes_a_changed_environment_and_baselines(capsys):
    run = train("run", *case("Paid"), "schedule.total_steps=1000", "env.solved_return=9")
    usual, tripled = evaluate(capsys, run), evaluate(capsys, run, "env.kwargs.pay=3")
    assert tripled["return_mean"] == pytest.approx(3 * usual["return_mean"])
    assert (usual["threshold"], tripled["threshold"]) == (9, None)
    assert evaluate(capsys, run, "--policy", "random")["return_mean"] == pytest.approx(5, abs=0.5)
    always = evaluate(capsys, run, "--policy", "tests.cases:take_one")
    assert always["info_is_success"] == usual["info_is_success"], "the episodes are the same"
    assert always["q_predicted"] is None
    assert evaluate(capsys, run, "env.max_episode_steps=4")["length_mean"] == 4
    for change, message in [
        ("agent.lr=1", "cannot change"),
        ("env.id=CartPole-v1", "has 4 numbers"),
    ]:
        with pytest.raises(UserError, match=message):
            rlrun("eval", run, change)


def test_atari_actions_go_by_the_games_own_names():
    with pytest.importorskip("rlrun.envs.atari").Atari("ALE/Breakout-v5") as game:
        names = action_names("ALE/Breakout-v5", game, Actions([4], [0]))
    assert names == ["noop", "fire", "right", "left"]


def test_with_no_display_watch_says_what_to_type(finished_run):
    ended = finish(start("watch", "outputs/copy"))
    assert ended.returncode == 1
    assert ended.stderr.endswith("rlrun watch outputs/copy --out clip.gif\n")
    assert ended.stderr.count("\n") == 1


class Desktop:
    def __init__(self, display):
        self.display = display

    def xdotool(self, *words):
        environment = os.environ | {"DISPLAY": self.display}
        subprocess.run(["xdotool", *words], env=environment, check=True)

    def open(self, *words):
        process = start(*words)
        wait_until(lambda: ImageGrab.grab(xdisplay=self.display).getbbox(), process)
        return process

    def moves(self):
        before = ImageGrab.grab(xdisplay=self.display)
        time.sleep(0.4)
        return bool(ImageChops.difference(before, ImageGrab.grab(xdisplay=self.display)).getbbox())


@pytest.fixture
def desktop(monkeypatch):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-noreset",
        "-nolisten",
        "tcp",
        "-screen",
        "0",
        "1000x600x24",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        display = f":{server.stdout.readline().strip()}"
        monkeypatch.setitem(running.ENVIRONMENT, "DISPLAY", display)
        yield Desktop(display)
        server.terminate()


def test_the_watch_window_plays_pauses_and_quits(finished_run, desktop):
    process = desktop.open("watch")
    wait_until(desktop.moves, process)
    desktop.xdotool("key", "space")
    wait_until(lambda: not desktop.moves(), process)
    desktop.xdotool("key", "q")
    assert finish(process).returncode == 0


def test_holding_an_arrow_topples_the_pole(desktop):
    process = desktop.open("play", "cartpole")
    desktop.xdotool("keydown", "Right")
    assert 8 <= float(process.stdout.readline().removeprefix("Return")) <= 11
    desktop.xdotool("keyup", "Right", "key", "Escape")
    assert finish(process).returncode == 0


def test_a_clip_is_drawn_after_an_environment_has_quit_pygame(finished_run):
    for name in ("first.gif", "second.gif"):
        rlrun("watch", finished_run, "--out", name, "--seconds", 0.2)
        pygame.quit()
    assert Path("first.gif").read_bytes() == Path("second.gif").read_bytes()
