"""Bringing environments back to where a save left them, by playing their actions again."""

from array import array
from typing import Any

import numpy as np

from rlrun.adapters.adapter import EnvAdapter
from rlrun.adapters.fingerprints import state_fingerprint
from rlrun.randomness import derive_seed, global_state, set_global_state
from rlrun.training.loop import TrainingLoop

Saved = dict[str, Any]

CHANGED_WITHIN = (
    "The environment's attributes are not all as they were when it was saved. If it depends on "
    "those that differ, this resume is not exact."
)
UNREPEATABLE = (
    "The environment did not play out the same way again, so a new episode starts, and this "
    "resume is not exact. It depends on more than its seed and its actions."
)


def save_envs(loop: TrainingLoop) -> Saved:
    smallest = np.uint8 if loop.agent.actions <= 256 else np.int32
    envs = [
        {
            "origin": origin,
            "actions": np.array(history, smallest),
            "length": env.length,
            "inputs": env.frames.inputs.copy(),
            "return": env.episode_return,
            "attributes": state_fingerprint(env.gym),
        }
        for env, origin, history in zip(loop.envs, loop.origins, loop.histories, strict=True)
    ]
    return {"envs": envs, "globals": global_state()}


def restore_envs(loop: TrainingLoop, saved: Saved) -> str | None:
    """Gives a warning if that could not be exact."""
    envs: list[Saved] = saved["envs"]
    loop.origins = [(env["origin"][0], env["origin"][1]) for env in envs]
    loop.histories = [array("i", env["actions"].tolist()) for env in envs]
    seeds = loop.open_envs()
    turns = range(len(envs))
    played = [_play_from_origin(loop.envs[turn], seeds[turn], envs[turn]) for turn in turns]
    is_exact = all(played) and all(map(_is_same_within, loop.envs, envs))
    # A curriculum, say, depends on the episodes before the last.
    if not is_exact and sum(map(len, loop.histories)) == loop.step:
        _play_whole_run(loop)
        played = list(map(_looks_the_same, loop.envs, envs))
        is_exact = all(played) and all(map(_is_same_within, loop.envs, envs))
    if saved["globals"]:
        set_global_state(saved["globals"])
    for turn in turns:
        if not played[turn]:
            loop.begin_episode(turn, derive_seed(loop.config.seed, "training", loop.step + turn))
    if not all(played):
        loop.redraw_actions()
    return None if is_exact else CHANGED_WITHIN if all(played) else UNREPEATABLE


def _play_from_origin(env: EnvAdapter, first_seed: int, saved: Saved) -> bool:
    origin, start = saved["origin"]
    env.reset(origin if isinstance(origin, int) else first_seed)
    if isinstance(origin, dict):
        env.gym.np_random.bit_generator.state = origin
        env.reset()
    for action in saved["actions"][start:].tolist():
        if not _play(env, action):
            return False
    return _looks_the_same(env, saved)


def _play_whole_run(loop: TrainingLoop) -> None:
    """In the order of training, since the environments may share a global generator."""
    for turn, seed in enumerate(loop.open_envs()):
        loop.envs[turn].reset(seed)
    for step in range(loop.step):
        count, turn = divmod(step, len(loop.envs))
        if not _play(loop.envs[turn], loop.histories[turn][count]):
            return


def _play(env: EnvAdapter, action: int) -> bool:
    """False if the action is illegal, so that play has gone another way."""
    if env.mask.size and not env.mask[action]:
        return False
    if env.step(action)[2]:
        env.reset()
    return True


def _looks_the_same(env: EnvAdapter, saved: Saved) -> bool:
    outcome = env.episode_return, env.length
    same_inputs = np.array_equal(env.frames.inputs, saved["inputs"])
    return same_inputs and outcome == (saved["return"], saved["length"])


def _is_same_within(env: EnvAdapter, saved: Saved) -> bool:
    return saved["attributes"] in (None, state_fingerprint(env.gym))
