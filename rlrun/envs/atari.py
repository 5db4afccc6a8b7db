"""One Atari game with the standard preprocessing, done in C++ by ALE's vector environment."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from ale_py.vector_env import AtariVectorEnv

from rlrun.errors import UserError, suggest

# rlrun stacks frames, clips rewards and resets by itself.
FIXED: dict[str, Any] = {"num_envs": 1, "num_threads": 1, "stack_num": 1, "reward_clipping": False}
# ALE's other arguments change how its vector environment batches, ends or resets episodes.
# It crashes on a number that is out of range.
COUNTS = ("img_height", "img_width", "frameskip", "max_num_frames_per_episode")
SWITCHES = ("episodic_life", "full_action_space", "grayscale", "maxpool", "use_fire_reset")
ARGUMENTS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    **dict.fromkeys(COUNTS, ("a whole number from 1", lambda n: type(n) is int and 0 < n < 2**31)),
    **dict.fromkeys(SWITCHES, ("true or false", lambda value: value in (True, False))),
    "noop_max": ("a whole number from 0", lambda n: type(n) is int and 0 <= n < 2**31),
    "repeat_action_probability": ("from 0 to 1", lambda p: type(p) in (int, float) and 0 <= p <= 1),
}

RESEED_EVERY = 20_000  # Steps. Seeding reloads the ROM, which takes as long as 400 of them.


class Atari(gymnasium.Env[np.ndarray, int]):
    """Gives single 84x84 grey frames and true scores. Stacking and clipping happen later."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 15}  # noqa: RUF012

    def __init__(self, id: str, render_mode: str | None = None, **kwargs: Any) -> None:
        """With `episodic_life`, the game goes on after a lost life, and `info` tells of it."""
        registered = gymnasium.spec(id).kwargs
        if "game" not in registered:
            raise UserError(f"env.id={id} is not an Atari game. Use an id such as ALE/Pong-v5")
        kwargs.setdefault("repeat_action_probability", registered["repeat_action_probability"])
        for key, value in kwargs.items():
            if key not in ARGUMENTS:
                near = suggest("episodic_life" if "life" in key else key, ARGUMENTS)
                raise UserError(f"env.kwargs.{key} cannot be set for Atari. {near}")
            wanted, suits = ARGUMENTS[key]
            if not suits(value):
                raise UserError(f"env.kwargs.{key} must be {wanted}, not {value!r}.")
        self._episodic_life = kwargs.pop("episodic_life", False)
        self.game = AtariVectorEnv(registered["game"], **FIXED, **kwargs)
        self._steps_since_seeding = 0
        self._advance = self.game.step
        self.render_mode = render_mode
        self.action_space = self.game.single_action_space
        shape = self.game.single_observation_space.shape or ()
        self.observation_space = gymnasium.spaces.Box(0, 255, shape[1:], np.uint8)

    @property
    def starts_afresh(self) -> bool:
        """Whether the next episode will follow from `np_random` alone."""
        return not 0 < self._steps_since_seeding < RESEED_EVERY

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        # ALE's own generator cannot be saved. Seeding it from ours makes episodes replayable.
        if seed is not None or self.starts_afresh:
            seed, self._steps_since_seeding = int(self.np_random.integers(2**31 - 1)), 0
        frames, info = self.game.reset(seed=seed)
        self.frame, self._lives = frames[0, 0], info["lives"][0]
        return self.frame, {}

    def prepare(self, action: int) -> None:
        """Start on the next `step` now, in ALE's own thread, so that several games run at once."""
        self.game.send(np.array([action]))
        self._advance = lambda actions: self.game.recv()

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        frames, rewards, terminated, truncated, info = self._advance(np.array([action]))
        self._advance = self.game.step
        self._steps_since_seeding += 1
        news = {"life_lost": info["lives"][0] < self._lives} if self._episodic_life else {}
        self.frame, self._lives = frames[0, 0], info["lives"][0]
        return self.frame, float(rewards[0]), bool(terminated[0]), bool(truncated[0]), news

    def get_action_meanings(self) -> list[str]:
        return [action.name for action in self.game.ale.get_action_set()]

    def render(self) -> Any:
        return np.broadcast_to(np.atleast_3d(self.frame), (*self.frame.shape[:2], 3)).copy()

    def close(self) -> None:
        if self.game:
            self.game.close()
        # ALE prints a page of warnings if one of its objects outlives the interpreter.
        self.game = self._advance = None  # type: ignore[assignment]
