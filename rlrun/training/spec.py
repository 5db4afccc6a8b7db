"""A config checked against its environment, before anything is written."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from rlrun.adapters.adapter import Interface
from rlrun.adapters.encoders import MixedEncoder, VectorEncoder, is_board
from rlrun.adapters.fingerprints import code_fingerprint
from rlrun.adapters.importing import check_arguments, load_named
from rlrun.adapters.making import Factory
from rlrun.adapters.probing import Findings, look_at
from rlrun.agent.rules import LOSSES, TARGET_RULES
from rlrun.config import SHARES, Config
from rlrun.errors import UserError, exits_as_errors, require_extra, suggest
from rlrun.networks.architecture import Architecture

TARGET_TAU, TARGET_SYNC_EVERY = 0.01, 250
UPDATES_A_RUN, STEPS_AN_UPDATE = 60_000, (2, 16)  # For a null schedule.train_every.


class Factories(NamedTuple):
    """Given from Python, in place of `env.id` and `network.module`."""

    env: Factory | None = None
    network: Callable[..., Any] | None = None


@dataclass
class RunSpec:
    """What a run is built from. The config has its derived values filled in."""

    config: Config
    interface: Interface
    factories: Factories = field(default_factory=Factories)

    @property
    def architecture(self) -> Architecture:
        encoder = self.interface.encoder
        channels, *sides = encoder.frame_shape
        architecture = Architecture.fit(
            self.config,
            [channels * encoder.stack, *sides],
            encoder.frame_scale,
            self.interface.actions.count,
        )
        extras = encoder.rest.frame_size if isinstance(encoder, MixedEncoder) else 0
        return replace(architecture, extras=extras, stack=encoder.stack)

    def module(self) -> Callable[..., Any] | None:
        """What builds the user's own network."""
        if self.factories.network or not self.config.network.module:
            return self.factories.network
        from torch import nn  # Takes a second, which most mistakes need not wait for.

        return load_named(self.config.network.module, "network.module", nn.Module)


class SpecMaker:
    """Building an environment is slow, so configs with the same one share a look at it."""

    def __init__(self, factories: Factories | None = None) -> None:
        self._factories = factories or Factories()
        self._findings: dict[str, tuple[Findings, dict[str, str | None]]] = {}

    def __call__(self, config: Config) -> RunSpec:
        config = deepcopy(config)
        _fix_learning_rule(config)
        if config.tensorboard:
            require_extra("tensorboard", "tensorboard", "tensorboard=true")
        with exits_as_errors():
            found, code = self._look(config)
            if config.network.kind == "auto":
                config.network.kind = "mlp" if self.inputs(config) == "numbers" else "cnn"
            env = config.env
            env.board = is_board(found.interface.encoder)
            env.max_episode_steps = env.max_episode_steps or found.max_episode_steps
            if env.solved_return is None:
                env.solved_return = found.reward_threshold
            config.code = {part: digest for part, digest in code.items() if digest}
            for steps, share in SHARES.items():
                if getattr(config.schedule, steps) is None:
                    fraction = getattr(config.schedule, share) if share else 1
                    setattr(config.schedule, steps, round(fraction * config.schedule.total_steps))
            spec = RunSpec(config, found.interface, self._factories)
            _check_network(spec)
        return spec

    def inputs(self, config: Config) -> Literal["numbers", "pictures", "board"]:
        """Which defaults suit the environment."""
        if config.network.kind in ("mlp", "linear"):
            return "numbers"
        with exits_as_errors():
            encoder = self._look(config)[0].interface.encoder
        if isinstance(encoder, VectorEncoder):
            return "numbers"
        return "board" if is_board(encoder) else "pictures"

    def _look(self, config: Config) -> tuple[Findings, dict[str, str | None]]:
        network, given = config.network, self._factories
        key = repr((config.env, network.kind, network.module))
        if key not in self._findings:
            found = look_at(config, given.env)
            wrappers = [wrapper.id.rpartition(":")[0] for wrapper in config.env.wrappers]
            named = network.module and not given.network
            module = RunSpec(config, found.interface).module() if named else None
            code = {
                "env": found.fingerprint,
                "wrappers": code_fingerprint(wrappers),
                "network": code_fingerprint([module.__module__] if module else [], given.network),
            }
            self._findings[key] = found, code
        return self._findings[key]


def make_spec(config: Config, factories: Factories | None = None) -> RunSpec:
    return SpecMaker(factories)(config)


def _fix_learning_rule(config: Config) -> None:
    agent, schedule = config.agent, config.schedule
    for key, choices in (("algorithm", TARGET_RULES), ("loss", LOSSES)):
        if (name := getattr(agent, key)) not in choices:
            raise UserError(f"agent.{key}={name} is not a choice. {suggest(name, choices)}")
    if agent.target_tau == "auto":
        agent.target_tau = None if schedule.target_sync_every else TARGET_TAU
    if agent.target_tau is None and schedule.target_sync_every is None:
        schedule.target_sync_every = TARGET_SYNC_EVERY
    if schedule.train_every is None:
        least, most = STEPS_AN_UPDATE
        schedule.train_every = min(max(least, schedule.total_steps // UPDATES_A_RUN), most)


def _check_network(spec: RunSpec) -> None:
    network, encoder, factors = (
        spec.config.network,
        spec.interface.encoder,
        spec.config.env.input_scale,
    )
    architecture = spec.architecture
    architecture.conv_shapes()
    if factors and isinstance(encoder, VectorEncoder) and len(factors) != len(encoder.scales):
        raise UserError(
            f"env.input_scale has {len(factors)} factors, and the observation has "
            f"{len(encoder.scales)} numbers. Give one for each, or null."
        )
    if module := spec.module():
        arguments = tuple(architecture.input_shape), architecture.actions
        check_arguments(module, str(network.module), "network.kwargs", *arguments, **network.kwargs)
