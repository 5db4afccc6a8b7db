"""A config checked against its environment, before anything is written."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from rlrun.adapters.encoders import VectorEncoder, is_board
from rlrun.adapters.fingerprints import code_fingerprint, digest
from rlrun.adapters.importing import check_arguments, load_class, load_function
from rlrun.adapters.interface import Interface
from rlrun.adapters.making import Factory
from rlrun.adapters.probing import Findings, board_steps, look_at
from rlrun.adapters.survey import Habits
from rlrun.agent.rules import LOSSES, TARGET_RULES
from rlrun.config import Config, horizon
from rlrun.driver.copies import Blueprint
from rlrun.errors import UserError, exits_as_errors, require_extra, suggest
from rlrun.networks.architecture import Architecture
from rlrun.randomness import globals_put_back
from rlrun.training import budget

TARGET_TAU, TARGET_SYNC_EVERY = 0.01, 250
SELDOM, OFTEN = 0.02, 0.3  # Shares of random steps that score.
WIDE_INPUT = 400  # With memory, such an input is no longer sparse, and its updates cost far more.


class Factories(NamedTuple):
    """Given from Python, in place of what the keys in `FACTORY_KEYS` would name."""

    env: Factory | None = None
    network: Callable[..., Any] | None = None
    guide: Callable[..., Any] | None = None
    opponent: Callable[..., Any] | None = None


FACTORY_KEYS = ("env.id", "network.module", "agent.guide", "env.opponent")


@dataclass
class RunSpec:
    """What a run is built from. The config has its derived values filled in."""

    config: Config
    interface: Interface
    factories: Factories = field(default_factory=Factories)
    habits: Habits = field(default_factory=Habits)

    @property
    def architecture(self) -> Architecture:
        encoder, ((channels, *sides), extras) = self.interface.encoder, self.interface.frame_layout
        architecture = Architecture.fit(
            self.config,
            [channels * encoder.stack, *sides],
            encoder.frame_scale,
            self.interface.actions.count,
        )
        return replace(architecture, extras=extras, stack=encoder.stack)

    @property
    def blueprint(self) -> Blueprint:
        return Blueprint(self.config, self.interface, self.factories.env, self.habits)

    @property
    def has_costly_updates(self) -> bool:
        return self.interface.remembers and self.architecture.input_size() > WIDE_INPUT

    def module(self) -> Callable[..., Any] | None:
        """What builds the user's own network."""
        if self.factories.network or not self.config.network.module:
            return self.factories.network
        from torch import nn  # Takes a second, which most mistakes need not wait for.

        return load_class(self.config.network.module, "network.module", nn.Module)

    def guide(self) -> Callable[..., Any] | None:
        named = self.config.agent.guide
        return self.factories.guide or (load_function(named, "agent.guide") if named else None)


class SpecMaker:
    """Building an environment is slow, so configs with the same one share a look at it."""

    def __init__(self, factories: Factories | None = None) -> None:
        self._factories = factories or Factories()
        self._findings: dict[str, Findings] = {}
        self._fingerprints: dict[str, dict[str, str | None]] = {}

    def __call__(self, config: Config) -> RunSpec:
        config = deepcopy(config)
        _fix_learning_rule(config)
        if config.tensorboard:
            require_extra("tensorboard", "tensorboard", "tensorboard=true")
        with exits_as_errors():
            found = self._look(config)
            self._check_held_out(config, found)
            _fill_in_environment(config, found)
            spec = RunSpec(config, found.interface, self._factories, found.habits)
            _check_network(spec)
            budget.fill_in(config, spec.has_costly_updates)
            named = config.env.wrappers, config.env.opponent, config.agent.guide, config.init_from
            if (key := repr((named, config.network))) not in self._fingerprints:
                self._fingerprints[key] = _fingerprints(spec)
        code = {"env": found.fingerprint} | self._fingerprints[key]
        config.code = {part: value for part, value in code.items() if value}
        return spec

    def inputs(self, config: Config) -> str:
        """The choice of `inputs`, whose defaults suit the environment."""
        with exits_as_errors():
            interface = (found := self._look(config)).interface
        is_flat = _network_kind(config, interface) != "cnn"
        if interface.players == 2:
            return "two_players" if is_flat else "two_player_board"
        if is_flat:
            return "numbers"
        if not is_board(interface.encoder):
            return "pictures"
        if found.scoring_share < SELDOM:
            return "sparse_board"
        return "scoring_board" if found.scoring_share > OFTEN else "board"

    def _look(self, config: Config) -> Findings:
        network = config.network
        key = repr(
            (config.env, network.kind, network.module, config.agent.memory, board_steps(config))
        )
        if key not in self._findings:
            self._findings[key] = look_at(config, self._factories.env)
        return self._findings[key]

    def _check_held_out(self, config: Config, found: Findings) -> None:
        if not config.env.eval_kwargs:
            return
        env = replace(config.env, kwargs=config.env.kwargs | config.env.eval_kwargs)
        try:
            other = self._look(replace(config, env=env)).interface
        except UserError as error:
            raise UserError(str(error).replace("env.kwargs", "env.eval_kwargs")) from None
        if _sizes(other) != _sizes(found.interface):
            raise UserError("env.eval_kwargs must leave the observations and actions as they are.")


def make_spec(config: Config, factories: Factories | None = None) -> RunSpec:
    return SpecMaker(factories)(config)


def _sizes(interface: Interface) -> tuple:
    """A board's planes are left out, as they follow from the codes that random play has shown."""
    encoder = interface.encoder
    return encoder.frame_shape[1:] or encoder.frame_size, interface.actions.count


def _network_kind(config: Config, interface: Interface) -> Any:
    fitting = "mlp" if isinstance(interface.encoder, VectorEncoder) else "cnn"
    return fitting if config.network.kind == "auto" else config.network.kind


def _fill_in_environment(config: Config, found: Findings) -> None:
    env, schedule, interface = config.env, config.schedule, found.interface
    config.network.kind, env.board = _network_kind(config, interface), is_board(interface.encoder)
    env.max_episode_steps = env.max_episode_steps or found.max_episode_steps
    limit = env.max_episode_steps
    is_cut_short = horizon(limit, schedule.eval_max_steps) < horizon(limit, None)
    if env.solved_return is None and not (is_cut_short or env.eval_kwargs):
        env.solved_return = found.reward_threshold
        config.derived["env.solved_return"] = None
    if schedule.stop_when_solved and (env.solved_return is None or schedule.eval_every == 0):
        raise UserError(
            "schedule.stop_when_solved needs evaluations on the way, and a threshold. "
            "Give env.solved_return=SCORE, and leave schedule.eval_every above 0."
        )
    if interface.players == 2:
        env.opponent = env.opponent or "random"
        if interface.remembers or interface.encoder.stack > 1 or env.action_repeat > 1:
            raise UserError(
                "agent.memory, env.frame_stack and env.action_repeat would mix the two players' "
                "turns. Leave them out, and put what a player should recall in its observation."
            )


def _fingerprints(spec: RunSpec) -> dict[str, str | None]:
    """Of all else that the user brings. Loading each also shows any mistake in its name."""
    config, opponent, module = spec.config, spec.factories.opponent, spec.module()
    wrappers = [wrapper.id.rpartition(":")[0] for wrapper in config.env.wrappers]
    found = {"wrappers": code_fingerprint(wrappers), "guide": _of_function(spec.guide())}
    if module and str(config.network.module).startswith("__main__:"):
        architecture = spec.architecture
        with globals_put_back():
            built = module(
                tuple(architecture.input_shape), architecture.module_outputs, **architecture.kwargs
            )
        found["network"] = digest([code_fingerprint([], map(type, built.modules())), built])
    elif module:
        found["network"] = code_fingerprint([module.__module__])
    if not (config.init_from or config.env.opponent not in (None, "random")):
        return found
    from rlrun.policies.policy import Policy, checkpoint_file, weights_fingerprint  # Loads torch.
    from rlrun.policies.trained import load_opponent

    if config.init_from and Path(config.init_from).exists():  # Once begun, a run can do without.
        found["init_from"] = weights_fingerprint(checkpoint_file(config.init_from))
    other = opponent or load_opponent(config.env.opponent, spec.interface)
    if isinstance(other, Policy):
        return found | {"opponent": weights_fingerprint(checkpoint_file(str(config.env.opponent)))}
    return found | {"opponent": _of_function(other)}


def _of_function(function: Callable[..., Any] | None) -> str | None:
    return code_fingerprint([], [function]) if function else None


def _fix_learning_rule(config: Config) -> None:
    agent, schedule = config.agent, config.schedule
    for key, choices in (("algorithm", TARGET_RULES), ("loss", LOSSES)):
        if (name := getattr(agent, key)) not in choices:
            raise UserError(f"agent.{key}={name} is not a choice. {suggest(name, choices)}")
    if agent.target_tau == "auto":
        agent.target_tau = None if schedule.target_sync_every else TARGET_TAU
    if agent.target_tau is None and schedule.target_sync_every is None:
        schedule.target_sync_every = TARGET_SYNC_EVERY


def _check_network(spec: RunSpec) -> None:
    network, architecture = spec.config.network, spec.architecture
    encoder, factors = spec.interface.encoder, spec.config.env.input_scale
    architecture.conv_shapes()
    if factors and isinstance(encoder, VectorEncoder) and len(factors) != len(encoder.scales):
        raise UserError(
            f"env.input_scale has {len(factors)} factors, and the observation has "
            f"{len(encoder.scales)} numbers. Give one for each, or null."
        )
    if network.module and architecture.extras:
        raise UserError(
            "Your own network takes one array, so agent.memory cannot join a picture in it. "
            "Use env.frame_stack, or rlrun's own network."
        )
    if module := spec.module():
        arguments = tuple(architecture.input_shape), architecture.actions
        check_arguments(module, str(network.module), "network.kwargs", *arguments, **network.kwargs)
