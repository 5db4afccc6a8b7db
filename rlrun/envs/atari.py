"""One Atari game with the standard preprocessing, done in C++ by ALE's vector environment."""

from typing import Any

import gymnasium
import numpy as np
from ale_py.vector_env import AtariVectorEnv

from rlrun.errors import UserError


class Atari(gymnasium.Env[np.ndarray, int]):
    """Gives single 84x84 grey frames and true scores. Stacking and clipping happen later."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 15}  # noqa: RUF012

    def __init__(self, id: str, render_mode: str | None = None, **kwargs: Any) -> None:
        registered = gymnasium.spec(id).kwargs
        if "game" not in registered:
            raise UserError(f"env.id={id} is not an Atari game. Use an id such as ALE/Pong-v5")
        kwargs.setdefault("repeat_action_probability", registered["repeat_action_probability"])
        self.game = AtariVectorEnv(
            registered["game"], 1, num_threads=1, stack_num=1, reward_clipping=False, **kwargs
        )
        self.render_mode = render_mode
        self.action_space = self.game.single_action_space
        shape = self.game.single_observation_space.shape or ()
        self.observation_space = gymnasium.spaces.Box(0, 255, shape[1:], np.uint8)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        # ALE's own generator cannot be saved. Seeding it from ours makes episodes replayable.
        frames, _ = self.game.reset(seed=int(self.np_random.integers(2**31 - 1)))
        self.frame = frames[0, 0]
        return self.frame, {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        frames, rewards, terminated, truncated, _ = self.game.step(np.array([action]))
        self.frame = frames[0, 0]
        return self.frame, float(rewards[0]), bool(terminated[0]), bool(truncated[0]), {}

    def render(self) -> Any:
        return np.broadcast_to(np.atleast_3d(self.frame), (*self.frame.shape[:2], 3)).copy()

    def close(self) -> None:
        self.game.close()
