"""One copy of a run's environment, and the blueprint that all of them are built from."""

import marshal
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import gymnasium

from rlrun.adapters import attributes, learning_wrappers
from rlrun.adapters.adapter import EnvAdapter
from rlrun.adapters.attributes import Attributes
from rlrun.adapters.interface import Interface, Rows
from rlrun.adapters.making import Factory, make_gym_env
from rlrun.adapters.survey import Habits
from rlrun.adapters.thresholds import Witness, registration
from rlrun.config import Config, horizon
from rlrun.randomness import derive_seed, global_state, seed_globals, set_global_state

# What an episode's start follows from. It has `seed`, or else `generator` and perhaps more.
Origin = dict[str, Any]

LARGEST_KEPT = 1_000_000  # Bytes of a count or a log that a save holds.


@dataclass
class Blueprint:
    config: Config
    interface: Interface
    factory: Factory | None = None
    habits: Habits = Habits()  # noqa: RUF009
    evaluates: bool = False
    renders: bool = False
    learns_on_gpu: bool = False  # Which leaves the cores to the environment.

    def for_evaluation(self, held_out: bool = True) -> Blueprint:
        """Cut at the horizon. Unless `held_out` is false, `env.eval_kwargs` apply."""
        env, interface = self.config.env, self.interface
        limit = horizon(env.max_episode_steps, self.config.schedule.eval_max_steps)
        env = replace(env, max_episode_steps=limit)
        if held_out and env.eval_kwargs:
            env = replace(env, kwargs=env.kwargs | env.eval_kwargs)
            interface = replace(interface, drawn={})
        config = replace(self.config, env=env)
        return replace(self, config=config, interface=interface, evaluates=True)

    def build(self) -> gymnasium.Env:
        """Every copy in a run is the same environment, whatever it draws as it is built."""
        interface = self.interface
        seed_globals(derive_seed(self.config.seed, "globals"))
        env = make_gym_env(
            self.config.env, self.factory, self.renders or interface.encoder.rendered
        )
        attributes.put(env, interface.drawn)
        return env


class OwnGlobals(gymnasium.Wrapper):
    """Keeps the global generators apart for each copy, as a process of its own would."""

    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__(env)
        self.state = global_state()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        def reset() -> Any:
            if seed is not None:
                seed_globals(seed)
            return self.env.reset(seed=seed, options=options)

        return self._on_its_own(reset)

    def step(self, action: Any) -> Any:
        return self._on_its_own(lambda: self.env.step(action))

    def _on_its_own(self, call: Callable[[], Any]) -> Any:
        shared = global_state()
        set_global_state(self.state)
        try:
            return call()
        finally:
            self.state = global_state()
            set_global_state(shared)


class Copy(EnvAdapter):
    """Its methods take and give plain data, so that they can be called across processes."""

    def __init__(self, blueprint: Blueprint, rows: Rows, in_host: bool = False) -> None:
        config, interface, env = blueprint.config, blueprint.interface, blueprint.build()
        self._as_built = learning_wrappers.read(env)
        self._witness = None
        if blueprint.evaluates:
            learning_wrappers.restore_frozen(env, interface.learnt)
            if "env.solved_return" in config.derived and registration(env):
                innermost = attributes.layers(env)[1]  # Evaluation always has a time limit.
                innermost.env = self._witness = Witness(innermost.env)
        else:
            attributes.put(env, interface.learnt)
        self._uses_globals = interface.uses_globals
        self._unrepeatable = blueprint.habits.unrepeatable
        is_apart = in_host or (interface.uses_globals and config.env.num_envs > 1)
        self._globals = OwnGlobals(env) if is_apart else None
        super().__init__(self._globals or env, config, interface, rows)

    def restart(self) -> Origin | None:
        """Go on to the next episode, and give its origin, unless that cannot be repeated."""
        origin: Origin | None = None
        if getattr(self.unwrapped, "starts_afresh", True):
            generator = getattr(self.unwrapped.np_random, "bit_generator", None)
            origin = {"generator": generator and generator.state}
            if self._uses_globals:
                origin["globals"] = self._globals.state if self._globals else global_state()
            if self._as_built:
                origin["learnt"] = self.learnt()
        self.reset()
        return origin

    def go_back_to(self, origin: Origin, first_seed: int) -> None:
        self.reset(origin.get("seed", first_seed))
        if "seed" in origin:
            return
        if origin["generator"]:
            self.unwrapped.np_random.bit_generator.state = origin["generator"]
        if "globals" in origin and self._globals:
            self._globals.state = origin["globals"]
        elif "globals" in origin:
            set_global_state(origin["globals"])
        attributes.put(self.gym, origin.get("learnt", {}))
        self.reset()

    def learnt(self) -> Attributes:
        found = learning_wrappers.read(self.gym) if self._as_built else {}
        return {path: value for path, value in found.items() if self._as_built.get(path) != value}

    def numbers_in_wrappers(self) -> Attributes:
        found = learning_wrappers.unfrozen_numbers(self.gym)
        return {path: value for path, value in found.items() if path not in self._unrepeatable}

    def is_as_registered(self) -> bool:
        """Whether the episode that has just ended may be held against the registered threshold."""
        return not self._witness or self._witness.agrees(self.episode_return)

    def describe(self) -> Attributes:
        """Counts and logs as they are, and a checksum of each other attribute."""
        described, env = {}, self._globals.env if self._globals else self.gym
        for path, value in attributes.read(env).items():
            data = marshal.dumps(value, 2)
            is_tally = attributes.tag_of(value) in ("scalar", "number", "list", "deque")
            is_kept = is_tally and len(data) <= LARGEST_KEPT
            described[path] = value if is_kept else ("checksum", zlib.crc32(data))
        return described

    def catch_up(self, saved: Attributes) -> bool:
        """Take on what earlier episodes added to counts and logs. Says if all is now as saved."""

        def differing() -> set[attributes.Path]:
            now = self.describe()
            paths = (now.keys() | saved.keys()) - self._unrepeatable
            return {path for path in paths if now.get(path, ...) != saved.get(path, ...)}

        behind = differing() & saved.keys()
        for path, holder, key, _ in list(attributes.places(self.gym)):
            tag = attributes.tag_of(saved[path]) if path in behind else None
            if tag in ("scalar", "number") and not isinstance(holder, tuple):
                holder[key] = attributes.unpack(saved[path])
            elif tag == type(holder[key]).__name__ and len(holder[key]) < len(saved[path][1]):
                holder[key].clear()  # In place, since the user may hold this log too.
                holder[key].extend(attributes.unpack(saved[path]))
        return not differing()
