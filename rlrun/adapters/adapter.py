"""Any Gymnasium environment, as the agent meets it: frames in, actions counted from zero out."""

from math import isfinite
from numbers import Real
from typing import Any

import gymnasium
import numpy as np

from rlrun.adapters import masks
from rlrun.adapters.attributes import layers
from rlrun.adapters.interface import Frames, Interface, Rows
from rlrun.adapters.making import OwnReward
from rlrun.adapters.shaping import SHAPINGS, Step
from rlrun.config import Config
from rlrun.errors import StepError

SUCCESS = "is_success"  # Logged unasked.


class EnvAdapter:
    def __init__(
        self,
        env: gymnasium.Env,
        config: Config,
        interface: Interface,
        rows: Rows | None = None,
    ) -> None:
        """It keeps the network's input and the mask in `rows`, such as one row of a batch."""
        self.gym, self.rows = env, rows or interface.empty_rows(1)
        self.unwrapped: Any = env.unwrapped
        self.frames, self.mask = Frames(interface, self.rows[0][0]), self.rows[1][0]
        self._actions, self._rendered = interface.actions, interface.encoder.rendered
        self._first_action = (
            interface.actions.starts[0] if interface.actions.shape is None else None
        )
        source = interface.mask_source
        self._read_mask = masks.reader(env, source) if source else None
        self._expects_no_mask = not source and config.env.action_mask == "auto"
        self._repeats, self._logged = config.env.action_repeat, config.env.log_info
        self._shaping, self._gamma = SHAPINGS.get(config.env.shaping), config.agent.gamma
        self._own_reward: Any = next(
            (each for each in layers(env) if type(each) is OwnReward), None
        )
        self._has_lives = config.env.atari
        self._has_turns = interface.players == 2
        self.had_empty_mask = False
        # Which player is to move, and whether the last step passed the turn. Returns are for 0.
        self.mover, self.passed = 0, False

    def reset(self, seed: int | None = None) -> None:
        self.observation, self.info = self.gym.reset(seed=seed)
        self.frames.begin(self.gym.render() if self._rendered else self.observation)
        self.length, self.episode_return, self.shaped_return = 0, 0.0, 0.0
        self._latest_info: dict[str, Any] = {}
        if self._has_turns:
            self.mover = self.unwrapped.mover
        if self._read_mask:
            self._update_mask(over=False)

    def step(self, action: int) -> tuple[float, bool, bool]:
        """Gives the reward to train on, whether value ends here, and whether the episode does."""
        before = np.array(self.observation) if self._shaping else None
        if self._own_reward and self._own_reward.total:
            self._own_reward.total = 0.0
        reward, terminated, over = self._step_once(action)
        if self._repeats > 1:
            for _ in range(self._repeats - 1):
                if over or (self._read_mask and not self.mask[action]):
                    break
                more, terminated, over = self._step_once(action)
                reward += more
        if not isfinite(reward):
            raise StepError(f"the environment's reward is {reward}")
        self.frames.push(self.gym.render() if self._rendered else self.observation, action, reward)
        self.length += 1
        own = self._own_reward and self._own_reward.total
        sign = -1 if self.mover else 1
        self.episode_return += sign * (reward if own is None else own)
        if self._shaping:
            reward = self._shaping(Step(before, self.observation, reward, terminated, self._gamma))
        self.shaped_return += sign * reward
        if self._has_turns:
            self.mover, self.passed = self.unwrapped.mover, self.unwrapped.mover != self.mover
        return reward, terminated, over

    def _step_once(self, action: int) -> tuple[float, bool, bool]:
        first = self._first_action
        chosen = self._actions.decode(action) if first is None else first + action
        self.observation, raw, terminated, truncated, info = self.gym.step(chosen)
        self.info, over = info, bool(terminated or truncated)
        if self._read_mask:
            # With no legal action, there is nothing to bootstrap from.
            terminated = not self._update_mask(over) or terminated
        elif info and self._expects_no_mask and masks.KEY in info:
            raise StepError(
                "step's info has an action_mask, and reset's has none. Give it there too"
            )
        if self._logged:
            self._latest_info |= {key: info[key] for key in self._logged if key in info}
        if self._has_lives and info.get("life_lost"):
            terminated = True
        try:
            return float(raw), bool(terminated), over
        except TypeError, ValueError:
            return _number(raw, "the reward"), bool(terminated), over

    def _update_mask(self, over: bool) -> bool:
        """Says whether any action is legal. Until the end, an empty mask allows them all."""
        assert self._read_mask
        found = self._read_mask(self.observation, self.info)
        if found is None and over:
            self.mask[:] = False
        else:
            self._actions.write_mask(found, self.mask)
        any_legal = 1 in self.mask.tobytes()  # A tenth of the time that `any` takes.
        if not (any_legal or over):
            self.mask[:] = self.had_empty_mask = True
        return any_legal or not over

    def logged_info(self) -> dict[str, float]:
        """The episode's latest value of each key in `env.log_info`, under its column's name."""
        found = self._latest_info | ({SUCCESS: self.info[SUCCESS]} if SUCCESS in self.info else {})
        return {
            f"info_{key}": _number(value, f"info[{key!r}], which is logged,")
            for key, value in found.items()
            if value is not None
        }

    def close(self) -> None:
        self.gym.close()


def _number(value: Any, name: str) -> float:
    single = np.asarray(value).item() if np.size(value) == 1 else value
    if not isinstance(single, Real):
        raise StepError(f"{name} must be one number, not {value!r}")
    return float(single)
