"""A run's policy together with its environment, which may have been changed since."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from torch import nn

from rlrun.adapters.attributes import name_of
from rlrun.adapters.encoders import VectorEncoder
from rlrun.adapters.importing import load_class, load_function
from rlrun.adapters.interface import Interface
from rlrun.adapters.probing import look_at
from rlrun.adapters.spaces import describe
from rlrun.config import Config, set_value
from rlrun.driver.copies import Blueprint
from rlrun.errors import UserError, suggest
from rlrun.networks.devices import reproducibly
from rlrun.policies import players
from rlrun.policies.policy import Policy, checkpoint_file
from rlrun.policies.scoring import Opponent, Scorer
from rlrun.runs.folder import RunFolder
from rlrun.validation import parse_config

ANOTHER_TASK = (
    *("env.id", "env.kwargs", "env.eval_kwargs", "env.wrappers", "env.opponent"),
    *("env.max_episode_steps", "schedule.eval_max_steps"),
)
CHANGEABLE = (*ANOTHER_TASK, "env.log_info", "env.solved_return", "schedule.eval_epsilon")


def load_trained_policy(path: Path, checkpoint: str = "last") -> Policy:
    """Unlike `load_policy`, this imports the network that the run names."""
    folder = RunFolder(path.parent.parent if path.is_file() else path)
    named = parse_config(folder.read_record().config).network.module
    module = load_class(named, "network.module", nn.Module) if named else None
    return Policy.load(checkpoint_file(path, checkpoint), module)


def load_opponent(named: str | None, interface: Interface, own_only: bool = False) -> Opponent:
    if named and interface.players == 1:
        raise UserError("env.opponent is only for a game of two players. Leave it out.")
    if named is None or named == "random":
        return None
    if Path(named).exists():
        policy = load_trained_policy(Path(named))
        if (policy.interface.players, policy.interface.actions) != (2, interface.actions):
            raise UserError(f"env.opponent={named} was trained on another game.")
        return policy
    if ":" not in named:
        raise UserError(f"env.opponent={named} is not random, a module:function or a run's folder.")
    return load_function(named, "env.opponent", own_only)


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


def differing_copies(drawn: Mapping[Any, Any], is_kept: bool) -> Iterator[str]:
    if names := ", ".join(dict.fromkeys(map(name_of, drawn))):
        cause = f"Copies of the environment differ: each draws its own {names}, once."
        kept = "rlrun gives every copy the one that this run trains on."
        yield f"{cause} {kept if is_kept else 'This score is on another problem than training.'}"


@dataclass
class Trained:
    policy: Policy
    scorer: Scorer
    return_range: tuple[float, float] | None
    is_changed: bool
    notes: list[str]

    @classmethod
    def load(cls, folder: RunFolder, checkpoint: str, changes: Mapping[str, Any]) -> Trained:
        record = folder.read_record()
        config = _changed(record.config, changes)
        policy, found = load_trained_policy(folder.path, checkpoint), look_at(config, None)
        config.env.max_episode_steps = config.env.max_episode_steps or found.max_episode_steps
        trained = policy.interface
        if changes:
            check_fit(trained, found.interface, str(folder.path))
        is_changed = any(key.startswith(("env.id", "env.kwargs")) for key in changes)
        drawn = found.interface.drawn if is_changed else trained.drawn or found.interface.drawn
        interface = replace(
            found.interface, encoder=trained.encoder, learnt=trained.learnt, drawn=drawn
        )
        is_kept = bool(trained.drawn) and not (is_changed or config.env.eval_kwargs)
        notes = list(differing_copies(drawn, is_kept))
        was = config.code.get("env", "").rpartition("+")[2]
        if was and was != found.fingerprint and "env.id" not in changes:
            notes.append(f"The code of {config.env.id} has changed since this run was trained.")
        opponent = load_opponent(config.env.opponent, interface, "env.opponent" not in changes)
        scorer = Scorer(Blueprint(config, interface, None, found.habits), opponent)
        return cls(policy, scorer, record.return_range, is_changed, notes)

    @property
    def config(self) -> Config:
        return self.scorer.blueprint.config

    @property
    def interface(self) -> Interface:
        return self.scorer.blueprint.interface

    def greedy(self) -> players.Greedy:
        policy, epsilon = self.policy, self.config.schedule.eval_epsilon
        return players.Greedy(self.interface, policy.actor, policy.stay_values, epsilon)

    def score(self, seeds: range, baseline: str | None = None) -> dict[str, Any]:
        """Of the policy or, on the same episodes, of `random` or a user's `module:function`."""
        strategy: players.Strategy = players.at_random(self.interface.actions)
        if baseline is None:
            strategy = self.greedy()
        elif ":" in baseline:
            strategy = players.Rule(load_function(baseline, "--policy"), self.interface.actions)
        elif baseline != "random":
            raise UserError(f"--policy {baseline} is neither random nor a module:function.")
        with reproducibly(self.config.threads):
            played = self.scorer.play(strategy, seeds)
        low, high = played.interval(self.return_range) or (None, None)
        is_held_out = self.is_changed or bool(self.config.env.eval_kwargs or baseline)
        notes = list(played.notes(self.scorer.horizon, is_held_out))
        extras = {"return_low": low, "return_high": high, "notes": notes}
        return played.summary() | played.points() | extras


def _changed(saved: dict[str, Any], changes: Mapping[str, Any]) -> Config:
    values = asdict(parse_config(saved))
    env = values["env"]
    if any(key.startswith(ANOTHER_TASK) for key in changes):
        env["solved_return"] = None
    if "env.solved_return" in changes:
        values["derived"] = {}
    if "env.id" in changes:
        env |= {"kwargs": {}, "eval_kwargs": {}, "max_episode_steps": None}
    for key, value in changes.items():
        if not f"{key}.".startswith(tuple(f"{allowed}." for allowed in CHANGEABLE)):
            raise UserError(f"{key} cannot change here. {suggest(key, CHANGEABLE)}")
        env["eval_kwargs"].pop(key.removeprefix("env.kwargs."), None)  # What is typed comes first.
        set_value(values, key, str(value) if key == "env.opponent" else value)
    return parse_config(values)
