"""Naming a breach of Gymnasium's API, before it can become a traceback far from its cause."""

from typing import Any

import gymnasium

from rlrun.adapters.importing import signature_of
from rlrun.errors import UserError

OLD_API = (
    "If it is written for the old Gym, have reset(self, *, seed=None, options=None) return "
    "(observation, {}), and step return (observation, reward, terminated, truncated, {}). "
    "Or wrap it in Shimmy's GymV21CompatibilityV0."
)


def not_an_env(what: str, found: Any) -> UserError:
    message = f"{what} is not a subclass of gymnasium.Env, or an instance of one."
    if hasattr(found, "step") and hasattr(found, "reset"):
        return UserError(f"{message} Make it one, with spaces from gymnasium.spaces. {OLD_API}")
    return UserError(f"{message} A function must be your own, under the working directory.")


class Checked(gymnasium.Wrapper):
    """Goes directly around the user's own class, in the copies that rlrun takes a first look at."""

    def __init__(self, env: gymnasium.Env, name: str | None) -> None:
        super().__init__(env)
        self._name = name
        for space in ("observation_space", "action_space"):
            if not isinstance(getattr(env, space, None), gymnasium.Space):
                raise self._breach(f"it must have an {space} from gymnasium.spaces")
        try:
            signature_of(env.unwrapped.reset).bind(seed=0, options=None)
        except TypeError:
            raise self._breach("it must define reset(self, *, seed=None, options=None)") from None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        result = self.env.reset(seed=seed, options=options)
        return self._checked(result, "reset", ("observation", "info"))

    def step(self, action: Any) -> Any:
        names = ("observation", "reward", "terminated", "truncated", "info")
        return self._checked(self.env.step(action), "step", names)

    def _checked(self, result: Any, method: str, names: tuple[str, ...]) -> Any:
        if not isinstance(result, tuple | list) or len(result) != len(names):
            found = f"{len(result)} values" if isinstance(result, tuple) else type(result).__name__
            raise self._breach(f"{method} must return ({', '.join(names)}), not {found}")
        if not isinstance(result[-1], dict):
            raise self._breach(f"{method}'s info must be a dict, not {result[-1]!r}")
        return result

    def _breach(self, rule: str) -> UserError:
        return UserError(f"env.id={self._name} breaks Gymnasium's API: {rule}. {OLD_API}")
