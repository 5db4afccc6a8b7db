"""One launch's overrides, and the job that each combination of their values makes."""

import json
import math
import re
import secrets
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from rlrun.config import Config
from rlrun.errors import UserError
from rlrun.experiments.adopting import adopt_network
from rlrun.experiments.composing import Composed, Composer
from rlrun.experiments.overrides import MOST_JOBS, Choice, Override, Picks, settings_among, words_of
from rlrun.runs.finding import OUTPUTS
from rlrun.runs.folder import RunFolder
from rlrun.training.job import Job
from rlrun.training.machine import check_machine
from rlrun.training.spec import Factories, SpecMaker
from rlrun.training.timing import steps_in_time
from rlrun.validation import consistent, parse_values

NAMED_ENVIRONMENT = ("env.id", "env.name", "env.solved_return")
# Each makes another task of one that a built-in file has a threshold for.
TASK_KEYS = ("env.kwargs", "env.eval_kwargs", "env.max_episode_steps", "schedule.eval_max_steps")


class Launch:
    def __init__(
        self,
        words: Sequence[str],
        composer: Composer | None = None,
        factories: Factories | None = None,
    ) -> None:
        self.composer = composer or Composer()
        self.specs = SpecMaker(factories)
        self._compositions: dict[tuple[str, ...], tuple[Composed, dict[str, Any]]] = {}
        self._started, self._token = time.strftime("%Y-%m-%d_%H%M%S"), secrets.token_hex(3)
        self._began, self._steps_in_time = time.monotonic(), dict[str, int]()
        self._read(words)
        if listed := self.hydra("sweeper.params"):
            self._read([*(f"{key}={value}" for key, value in listed.items()), *words])

    def _read(self, words: Sequence[str]) -> None:
        # As with Hydra, the last word for a key is the one that counts.
        parsed = {o.key: o for o in map(_one_route, self.composer.parse(words))}
        self.overrides = list(parsed.values())
        self._first = self.composer.compose([p for p in self.first_picks() if p[0].key != "env.id"])
        self.words = list(words)
        is_default_env = "env" not in parsed and self._first.groups.get("env") == "puckworld"
        if is_default_env and "env.id" in parsed:
            self._read(["env=gym", *words])

    def hydra(self, key: str) -> Any:
        return self._first.get(f"hydra.{key}")

    def folder(self, kind: str) -> Path:
        """For a `run` or a `sweep`."""
        composed = self.compose(self.first_picks())
        title = re.sub(r"\W+", "-", str(composed.get("name") or ""))[:40].strip("-")
        name = "_".join(filter(None, [self._started, title, self._token]))
        path = Path(composed.get(f"hydra.{kind}.dir") or OUTPUTS / name)
        return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path

    def first_picks(self) -> Picks:
        def first(override: Override) -> Choice:
            low = override.span and override.span.low
            return override.choices[0] if override.choices else Choice(repr(low), low)

        return [(override, first(override)) for override in self.overrides]

    def single_picks(self) -> Picks:
        for override in self.overrides:
            if override.is_sweep:
                raise UserError(
                    f"{override.key} has several values. To sweep, add -m. For a list, write [a,b]."
                )
        return self.first_picks()

    def grid(self) -> Iterator[Picks]:
        for override in self.overrides:
            if not override.choices:
                raise UserError(
                    f"{override.key} has no list of values. An interval needs +search=optuna"
                )
            if override.is_sweep and override.key.startswith("hydra"):
                raise UserError(f"{override.key} is one for the whole sweep. Give it one value.")
        if (count := math.prod(len(override.choices) for override in self.overrides)) > MOST_JOBS:
            raise UserError(f"This sweep has {count:,} jobs, and the most is {MOST_JOBS:,}.")
        for choices in product(*(override.choices for override in self.overrides)):
            yield list(zip(self.overrides, choices, strict=True))

    def compose(self, picks: Picks) -> Composed:
        """Hydra takes a tenth of a second, so jobs that differ only in values share its work."""
        late = [pick for pick in picks if self._is_late(*pick)]
        early = [pick for pick in picks if not self._is_late(*pick)]
        key = (*words_of(early), *(override.key for override, _ in late))
        if key not in self._compositions:
            is_first = not self._compositions and picks == self.first_picks()
            composed = self._first if is_first else self.composer.compose(early)
            self._compositions[key] = composed, {k: composed.get(k) for k in NAMED_ENVIRONMENT}
        composed, named = self._compositions[key]
        given = {override.key: choice.value for override, choice in picks}
        if "env.id" in given:  # Another environment does not take on this one's name or threshold.
            is_other = named["env.id"] not in (None, given["env.id"])
            for name, fresh in (("env.name", "gym"), ("env.solved_return", None)):
                if name not in given:
                    composed.set(name, fresh if is_other else named[name])
        for override, choice in late:
            composed.set(override.key, choice.value)
        _name_overrides(composed, picks)
        return composed

    def _is_late(self, override: Override, choice: Choice) -> bool:
        is_value = override.key not in self._first.groups and not isinstance(choice.value, dict)
        return is_value and (override.is_sweep or override.key == "env.id")

    def job(self, picks: Picks, folder: Path) -> Job:
        own = settings_among(picks)
        typed = {override.key: choice.text for override, choice in own}

        def config_of(composed: Composed) -> Config:
            return parse_values(adopt_network(composed.settings(), typed))

        config = config_of(composed := self.compose(picks))
        is_open = composed.groups.get("inputs") == "auto"
        if is_open and (inputs := self.specs.inputs(config)) != "numbers":
            defaults = Override("inputs", "inputs", []), Choice(inputs, inputs)
            config = config_of(composed := self.compose([*picks, defaults]))
        chosen = {key: json.dumps(value) for key, value in composed.from_files.items()} | typed
        env, is_changed = config.env, any(key.startswith(TASK_KEYS) for key in typed)
        if is_changed and "env.solved_return" not in chosen and env.solved_return != "reference":
            env.solved_return = None
        if config.schedule.minutes:
            self._fit_to_minutes(config, typed)
        is_stock = self.composer.root is None and self.composer.name == "config"
        return Job(
            RunFolder(folder),
            self.specs(consistent(config)),
            words_of(own),
            chosen,
            words_decide=is_stock and "${" not in repr(chosen),
        )

    def _fit_to_minutes(self, config: Config, typed: dict[str, str]) -> None:
        """Seeds share one timing, so that they pool."""
        if "schedule.total_steps" in typed:
            if "schedule.minutes" in typed:
                raise UserError("schedule.minutes picks schedule.total_steps. Give one of them.")
            config.schedule.minutes = None
            return
        if (key := repr(replace(config, seed=0, name=None))) not in self._steps_in_time:
            began = time.monotonic() if self._steps_in_time else self._began
            check_machine(spec := self.specs(config))
            self._steps_in_time[key] = steps_in_time(spec, config, began)
        config.schedule.total_steps = self._steps_in_time[key]

    def subfolder(self, picks: Picks, number: int) -> str:
        composed = self.compose(picks)
        composed.set("hydra.job.num", number)
        composed.set("hydra.job.id", str(number))
        return str(composed.get("hydra.sweep.subdir"))


def _one_route(override: Override) -> Override:
    """`network.kind=cnn` is `network=cnn`, with the settings that come with it."""
    if override.key == "network.kind":
        override.key = override.prefix = "network"
    return override


def _name_overrides(composed: Composed, picks: Picks) -> None:
    """As Hydra would, had it seen the values that were set after composing."""
    own = [pick for pick in picks if not pick[0].key.startswith("hydra")]
    style = composed.get("hydra.job.config.override_dirname")
    named = sorted(words_of([pick for pick in own if pick[0].key not in style["exclude_keys"]]))
    dirname = style["item_sep"].join(named).replace("=", style["kv_sep"])
    composed.set("hydra.job.override_dirname", dirname)
    composed.set("hydra.overrides.task", words_of(own))
