"""Any Gymnasium environment, as the agent meets it: frames in, actions counted from zero out."""

from math import isfinite
from typing import Any

import numpy as np

from rlrun.adapters.encoders import Encoder, FrameStack
from rlrun.adapters.making import make_gym_env
from rlrun.adapters.shaping import SHAPINGS
from rlrun.config import EnvConfig
from rlrun.errors import StepError


class EnvAdapter:
    def __init__(
        self,
        config: EnvConfig,
        encoder: Encoder,
        inputs: np.ndarray | None = None,
        render: bool = False,
    ) -> None:
        """`inputs` is the array to keep the network's input in, such as one row of a batch."""
        self.gym = make_gym_env(config, render or encoder.rendered)
        self.frames = FrameStack(encoder, inputs)
        self._rendered = encoder.rendered
        self._shaping = SHAPINGS.get(config.shaping)
        self._first_action = int(self.gym.action_space.start)  # type: ignore[attr-defined]

    def reset(self, seed: int | None = None) -> None:
        if seed is None:
            self._generator_state = self.gym.np_random.bit_generator.state
        else:
            self._seed, self._generator_state = seed, {}
        observation, _ = self.gym.reset(seed=seed)
        self.frames.begin(self.gym.render() if self._rendered else observation)
        self.actions: list[int] = []
        self.episode_return = self.shaped_return = 0.0

    def step(self, action: int) -> tuple[float, bool, bool]:
        """Gives the reward to train on, terminated and truncated."""
        observation, raw, terminated, truncated, _ = self.gym.step(self._first_action + action)
        reward = float(raw)
        if not isfinite(reward):
            raise StepError(f"the environment's reward is {reward}")
        self.frames.push(self.gym.render() if self._rendered else observation)
        self.actions.append(action)
        self.episode_return += reward
        if self._shaping:
            reward = self._shaping(reward, observation, terminated)
            self.shaped_return += reward
        return reward, bool(terminated), bool(truncated)

    def state(self) -> dict[str, Any]:
        """Simulators cannot be saved, so this is the recipe for playing the episode again."""
        return {
            "seed": self._seed,
            "generator": self._generator_state,
            "actions": np.array(self.actions, np.int32),
            "inputs": self.frames.inputs,
            "return": self.episode_return,
        }

    def restore(self, state: dict[str, Any]) -> bool:
        """Play the saved episode again, and say whether it came out the same."""
        self.reset(state["seed"])
        if state["generator"]:
            self.gym.np_random.bit_generator.state = state["generator"]
            self.reset()
        for action in state["actions"].tolist():
            _, terminated, truncated = self.step(action)
            if terminated or truncated:
                return False
        same_inputs = np.array_equal(self.frames.inputs, state["inputs"])
        return same_inputs and self.episode_return == state["return"]

    def close(self) -> None:
        self.gym.close()
