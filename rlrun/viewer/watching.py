"""A trained agent at play, with its Q-values beside it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pygame
from PIL import Image

from rlrun.adapters.adapter import EnvAdapter
from rlrun.policies.evaluation import evaluation_env, greedy_player
from rlrun.policies.trained import Trained
from rlrun.randomness import seed_globals
from rlrun.runs.files import replacing
from rlrun.viewer.controls import action_names
from rlrun.viewer.drawing import captioned, draw_bars, draw_env, side_by_side
from rlrun.viewer.window import Window

SPEEDS = (0.125, 0.25, 0.5, 1, 2, 4, 8, 16)
MOST_FRAMES_A_SECOND = 60
CLIP_FRAMES_A_SECOND = 30
CLIP_COLOURS = 64


class Performance:
    """Greedy episodes, one after another. Episode i starts from `reset(seed=seed + i)`."""

    def __init__(self, env: EnvAdapter, trained: Trained, seed: int) -> None:
        self.env, self._policy, config = env, trained.policy, trained.config
        self.steps_a_second = (env.gym.metadata.get("render_fps") or 30) / config.env.action_repeat
        self._actor = trained.policy.actor(*env.rows)
        self._player = greedy_player(
            env, self._actor, self._policy.stay_values, config.schedule.eval_epsilon
        )
        self._names = action_names(config.env.id, env.unwrapped, trained.interface.actions)
        self._first_seed, self._episode, self._over, self._action = seed, 0, True, 0
        self.advance()

    def advance(self) -> None:
        if self._over:
            seed_globals(self._first_seed + self._episode)
            self.env.reset(self._first_seed + self._episode)
            self._episode, self._over = self._episode + 1, False
        else:
            self._over = self.env.step(self._action)[2]
        if not self._over:  # An episode's last state may have no legal action.
            self._action, _ = self._player()
            self._q = self._policy.values(self._actor)

    def picture(self) -> pygame.Surface:
        env = self.env
        caption = f"episode {self._episode}   step {env.length}   return {env.episode_return:.1f}"
        return side_by_side([draw_env(env.gym), draw_bars(self._q, self._names)], caption)


@contextmanager
def performing(trained: Trained, seed: int) -> Iterator[Performance]:
    with evaluation_env(trained.config, trained.interface, render=True) as env:
        yield Performance(env, trained, seed)


def show(performance: Performance, speed: float) -> None:
    window, paused = Window("rlrun watch"), False
    while not window.closed:
        state = "paused" if paused else f"speed {speed:g}x"
        hint = f"{state}   space: pause   up, down: speed   right: one step   q: quit"
        pace = performance.steps_a_second * speed
        steps = max(1, round(pace / MOST_FRAMES_A_SECOND))
        keys = window.show(captioned(performance.picture(), hint), 30 if paused else pace / steps)
        for key in keys:
            paused = key == "right" or paused != (key == "space")
            if key in ("up", "+", "="):
                speed = min((s for s in SPEEDS if s > speed), default=speed)
            if key in ("down", "-"):
                speed = max((s for s in SPEEDS if s < speed), default=speed)
        for _ in range(keys.count("right") if paused else steps):
            performance.advance()


def save_clip(performance: Performance, out: Path, seconds: float, speed: float) -> None:
    pace = performance.steps_a_second * speed
    steps = max(1, round(pace / CLIP_FRAMES_A_SECOND))
    frames = []
    for _ in range(max(1, round(seconds * pace / steps))):
        picture = performance.picture()
        image = Image.frombytes("RGB", picture.get_size(), pygame.image.tobytes(picture, "RGB"))
        # Without dithering, flat colours stay flat, which is what a GIF compresses well.
        frames.append(image.quantize(CLIP_COLOURS, Image.Quantize.FASTOCTREE))
        for _ in range(steps):
            performance.advance()
    with replacing(out) as file:
        milliseconds = round(100 * steps / pace) * 10  # A GIF counts in hundredths of a second.
        frames[0].save(
            file, "GIF", save_all=True, append_images=frames[1:], duration=milliseconds, loop=0
        )
