"""A run's policy together with its environment, which may have been changed since."""

import inspect
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from torch import nn

from rlrun.adapters.adapter import EnvAdapter, Interface
from rlrun.adapters.encoders import VectorEncoder
from rlrun.adapters.importing import import_named_module, load_named
from rlrun.adapters.probing import look_at
from rlrun.adapters.spaces import describe
from rlrun.config import Config, set_value
from rlrun.errors import StepError, UserError, suggest
from rlrun.networks.devices import reproducibly
from rlrun.policies import evaluation
from rlrun.policies.evaluation import Player
from rlrun.policies.policy import Policy, checkpoint_file
from rlrun.runs.folder import RunFolder
from rlrun.validation import parse_config

CHANGEABLE = (
    *("env.id", "env.kwargs", "env.wrappers", "env.max_episode_steps", "env.log_info"),
    *("env.solved_return", "schedule.eval_max_steps", "schedule.eval_epsilon"),
)
ANOTHER_TASK = CHANGEABLE[:4]


def load_trained_policy(folder: RunFolder, checkpoint: str) -> Policy:
    """Unlike `load_policy`, this imports the network that the run names."""
    named = parse_config(folder.read_record().config).network.module
    module = load_named(named, "network.module", nn.Module) if named else None
    return Policy.load(checkpoint_file(folder.path, checkpoint), module)


def check_fit(trained: Interface, found: Interface, whose: str) -> None:
    def outline(interface: Interface) -> tuple:
        encoder = interface.encoder
        categories = encoder.categories if isinstance(encoder, VectorEncoder) else None
        return describe(encoder), categories, encoder.stack, interface.actions.sizes

    if outline(trained) != outline(found):
        before, after = (
            f"{describe(i.encoder)}, with {i.actions.count} actions" for i in (trained, found)
        )
        raise UserError(f"{whose} was trained on {before}. This environment has {after}.")


@dataclass
class Trained:
    policy: Policy
    config: Config
    interface: Interface
    notes: list[str]

    @classmethod
    def load(cls, folder: RunFolder, checkpoint: str, changes: Mapping[str, Any]) -> "Trained":
        values = asdict(parse_config(folder.read_record().config))
        if any(key.startswith(ANOTHER_TASK) for key in changes):
            values["env"]["solved_return"] = None
        if "env.id" in changes:
            values["env"] |= {"kwargs": {}, "max_episode_steps": None}
        for key, value in changes.items():
            if not f"{key}.".startswith(tuple(f"{allowed}." for allowed in CHANGEABLE)):
                raise UserError(f"{key} cannot change here. {suggest(key, CHANGEABLE)}")
            set_value(values, key, value)
        config, policy = parse_config(values), load_trained_policy(folder, checkpoint)
        found, interface, notes = look_at(config, None), policy.interface, []
        config.env.max_episode_steps = config.env.max_episode_steps or found.max_episode_steps
        if changes:
            check_fit(interface, found.interface, str(folder.path))
            interface = replace(found.interface, encoder=interface.encoder)
        was = config.code.get("env", "").rpartition("+")[2]
        if was and was != found.fingerprint and "env.id" not in changes:
            notes.append(f"The code of {config.env.id} has changed since this run was trained.")
        return cls(policy, config, interface, notes)

    def score(self, seeds: range, baseline: str | None = None) -> dict[str, Any]:
        """Of the policy or, on the same episodes, of `random` or a user's `module:function`."""
        config = self.config
        with reproducibly(config.threads), evaluation.evaluation_env(config, self.interface) as env:
            if baseline is None:
                actor = self.policy.actor(*env.rows)
                player = evaluation.greedy_player(
                    env, actor, self.policy.stay_values, config.schedule.eval_epsilon
                )
            elif baseline == "random":
                player = evaluation.random_player(env, self.interface.actions.count)
            else:
                player = self._function_player(env, _load_function(baseline))
            played = evaluation.evaluate(env, player, seeds, config)
        low, high = evaluation.mean_interval(played.scores) or (None, None)
        threshold = evaluation.threshold(config, seeds)
        return played.summary() | {"return_low": low, "return_high": high, "threshold": threshold}

    def _function_player(self, env: EnvAdapter, function: Callable[..., Any]) -> Player:
        parameters = inspect.signature(function).parameters.values()
        takes_mask = sum(p.default is p.empty or "mask" in p.name for p in parameters) > 1

        def play() -> tuple[int, None]:
            mask = np.array(env.mask) if env.mask.size else None
            chosen = function(deepcopy(env.observation), *[mask] * takes_mask)
            action = self.interface.actions.encode(chosen)
            if mask is not None and not mask[action]:
                raise StepError(f"{function.__name__} chose {chosen!r}, which the mask forbids.")
            return action, None

        return play


def _load_function(reference: str) -> Callable[..., Any]:
    module, _, name = reference.rpartition(":")
    function = getattr(import_named_module(module, "--policy"), name, None) if module else None
    if not callable(function):
        raise UserError(f"--policy {reference} is neither random nor a module:function.")
    return function
