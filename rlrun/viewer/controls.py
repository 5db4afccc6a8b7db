"""What each action is called, and which arrow key plays it."""

from typing import Any, NamedTuple

from rlrun.adapters.actions import Actions


class Controls(NamedTuple):
    id: str
    actions: tuple[str, ...]
    keys: dict[str, int]
    idle: tuple[int, ...]  # Taken in turn while no key is down.
    steps_a_second: int | None = None  # Where the environment's own pace is too quick for people.


_PUCK = (
    ("left", "right", "up", "down", "coast"),
    {"left": 0, "right": 1, "up": 2, "down": 3},
    (4,),
)

CONTROLS = {
    "hillclimb": Controls(
        "rlrun/HillClimb-v0", ("coast", "gas", "brake"), {"right": 1, "left": 2}, (0,)
    ),
    "puckworld": Controls("rlrun/PuckWorld-v0", *_PUCK),
    "puckworld_book": Controls("rlrun/PuckWorldBook-v0", *_PUCK),
    "cartpole": Controls("CartPole-v1", ("left", "right"), {"left": 0, "right": 1}, (0, 1), 12),
    "mountaincar": Controls(
        "MountainCar-v0", ("left", "coast", "right"), {"left": 0, "right": 2}, (1,)
    ),
    "acrobot": Controls("Acrobot-v1", ("left", "coast", "right"), {"left": 0, "right": 2}, (1,)),
    "lunarlander": Controls(
        "LunarLander-v3", ("coast", "left", "main", "right"), {"left": 1, "up": 2, "right": 3}, (0,)
    ),
}


def action_names(env_id: str | None, env: Any, actions: Actions) -> list[str]:
    meanings = env.get_action_meanings() if hasattr(env, "get_action_meanings") else ()
    if len(meanings) == actions.count:
        return [str(meaning).lower() for meaning in meanings]
    for controls in CONTROLS.values():
        if controls.id == env_id and len(controls.actions) == actions.count:
            return list(controls.actions)
    return [str(actions.decode(index)) for index in range(actions.count)]
