"""A trained agent at play, with its Q-values beside it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import numpy as np
import pygame
import torch
from PIL import Image

from rlrun.agent.values import distributions
from rlrun.driver.driver import Driver
from rlrun.errors import NoFrames
from rlrun.policies.episodes import play_episodes
from rlrun.policies.players import seat_in
from rlrun.policies.trained import Trained
from rlrun.runs.files import replacing
from rlrun.viewer.controls import action_names
from rlrun.viewer.drawing import (
    captioned,
    draw_bars,
    draw_distributions,
    draw_env,
    draw_text,
    side_by_side,
)
from rlrun.viewer.terminal import view_of
from rlrun.viewer.window import Window

SPEEDS = (0.125, 0.25, 0.5, 1, 2, 4, 8, 16)
MOST_FRAMES_A_SECOND = 60
CLIP_FRAMES_A_SECOND = 30
CLIP_COLOURS = 64


class Performance:
    """Greedy episodes, one after another. Episode i starts from `reset(seed=seed + i)`."""

    def __init__(self, driver: Driver, trained: Trained, seed: int) -> None:
        (self._copy,), self._trained, config = driver.copies, trained, trained.config
        self._is_game, self._renders = trained.interface.players == 2, driver.blueprint.renders
        pace = self._copy.gym.metadata.get("render_fps") or (2 if self._is_game else 30)
        self.steps_a_second = pace / config.env.action_repeat
        self._greedy, inner = trained.greedy(), self._copy.unwrapped
        inner = inner.game if self._is_game else inner
        self._names = action_names(config.env.id, inner, trained.interface.actions)
        strategy, self._first_seed = trained.scorer.seated(self._greedy), seed
        self._steps = (
            each for each in count(seed) for _ in play_episodes(driver, strategy, [each])
        )
        self.advance()

    def advance(self) -> None:
        self._seed = next(self._steps)

    def picture(self) -> pygame.Surface:
        copy, seat = self._copy, seat_in(self._seed) if self._is_game else 0
        score, number = copy.episode_return * (1 - 2 * seat) + 0, self._seed - self._first_seed + 1
        caption = f"episode {number}   step {copy.length}   return {score:.1f}"
        if self._is_game:
            caption = (
                f"game {number}   the agent is {copy.unwrapped.players[seat]}   return {score:g}"
            )
        if self._renders:
            scene = draw_env(copy.gym)
        else:
            scene = draw_text(view_of(copy, seat, len(self._names)))
        q = self._trained.policy.values(self._greedy.actor)
        return side_by_side([scene, draw_bars(q, self._names), *self._spreads(q)], caption)

    @torch.no_grad()
    def _spreads(self, q: np.ndarray) -> list[pygame.Surface]:
        network = self._trained.policy.network
        if network.architecture.atoms == 1:
            return []
        found = distributions(network, torch.from_numpy(self._greedy.inputs))
        returns, chances = (each[0].numpy() for each in torch.broadcast_tensors(*found))
        # The gaps that advantage learning adds are taken out, as they are from the Q-values.
        returns = returns + (q - (returns * chances).sum(1))[:, None]
        return [draw_distributions(q, returns, chances)]


@contextmanager
def performing(trained: Trained, seed: int) -> Iterator[Performance]:
    with ExitStack() as stack:
        try:
            driver = stack.enter_context(trained.scorer.driving(renders=True))
        except NoFrames:
            if trained.interface.players == 1:
                raise
            driver = stack.enter_context(trained.scorer.driving())
        yield Performance(driver, trained, seed)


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
