"""Searching for good settings with Optuna, and confirming the best on fresh seeds.

Each batch of trials follows from the scores of those before it, and the sweep's plan lists them
all. So a search needs no database, and resumes from its folder.
"""

from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import yaml

from rlrun.errors import UserError, require_extra
from rlrun.experiments.launch import Launch
from rlrun.experiments.overrides import MOST_JOBS, Choice, Override, Picks, settings_among, words_of
from rlrun.experiments.runner import Runner
from rlrun.experiments.sweep import CONFIRMING, plan_jobs
from rlrun.runs.files import replacing
from rlrun.runs.plan import Plan

RESULTS_NAME = "optimization_results.yaml"
SETTINGS = ("n_trials", "n_jobs", "direction", "confirm_seeds", "sampler")

Trial = dict[str, Any]  # A value for each searched key: a number, or the text of a choice.


@dataclass
class Found:
    overrides: list[str]
    score: float
    advice: str
    folders: list[Path]  # Of the runs on fresh seeds.


def is_search(launch: Launch) -> bool:
    return launch.hydra("sweeper.n_trials") is not None


def record_search(launch: Launch, plan: Plan) -> None:
    words = [word for word in launch.words if not word.lstrip("+~").startswith("hydra")]
    if plan.search and sorted(plan.search["overrides"]) != sorted(words):
        raise UserError(f"{plan.path} holds another search. Choose another hydra.sweep.dir")
    plan.search = {
        "overrides": words,
        "config_folders": list(map(str, launch.composer.folders)),
        "config_name": launch.composer.name,
        "trials": plan.search["trials"] if plan.search else [],
    } | {key: launch.hydra(f"sweeper.{key}") for key in SETTINGS}


class Search:
    def __init__(self, launch: Launch, plan: Plan, runner: Runner) -> None:
        require_extra("optuna", "optuna", "+search=optuna")
        assert plan.search
        self._launch, self._plan, self._runner, self._settings = launch, plan, runner, plan.search
        for key, least in (("n_trials", 1), ("n_jobs", 1), ("confirm_seeds", 0)):
            if type(value := self._settings[key]) is not int or not least <= value <= MOST_JOBS:
                raise UserError(f"hydra.sweeper.{key} must be from {least} to {MOST_JOBS:,}.")
        if self._settings["direction"] not in ("maximize", "minimize"):
            raise UserError("hydra.sweeper.direction must be maximize or minimize.")
        given = {override.key: override for override in launch.overrides}
        self._seeds = given.pop("seed", Override("seed", "seed", [Choice("0", 0)]))
        self._searched = [override for override in given.values() if override.is_sweep]
        self._fixed = [(o, o.choices[0]) for o in given.values() if not o.is_sweep]
        if not self._searched or not self._seeds.choices:
            raise UserError(
                "Give a search something to try, such as 'agent.lr=interval(1e-4,1e-2)'"
            )

    def run(self) -> Found | None:
        """None if every trial failed."""
        trials, settings = self._settings["trials"], self._settings
        scores = self._score(trials) if trials else []
        while len(trials) < settings["n_trials"]:
            batch = self._ask(scores, min(settings["n_jobs"], settings["n_trials"] - len(trials)))
            trials += batch
            scores += self._score(batch, first=len(scores))
        scored = [(score, index) for index, score in enumerate(scores) if score is not None]
        if not scored:
            return None
        sign = 1 if settings["direction"] == "maximize" else -1
        score, index = max(scored, key=lambda pair: sign * pair[0])
        return self._confirm(trials[index], score)

    def _picks(self, trial: Trial) -> Picks:
        def choice(override: Override) -> Choice:
            value = trial[override.key]
            listed = (choice for choice in override.choices if choice.text == value)
            return Choice(repr(value), value) if override.span else next(listed)

        return [(override, choice(override)) for override in self._searched]

    def _score(self, trials: list[Trial], first: int = 0) -> list[float | None]:
        """Each trial's mean over the seeds, or None if one of its runs failed."""
        seeds = self._seeds.choices
        grid = [[*self._fixed, *self._picks(t), (self._seeds, s)] for t in trials for s in seeds]
        jobs = plan_jobs(self._launch, self._plan, self._runner, grid, first=first * len(seeds))
        scores = self._runner.run(jobs)
        groups: list[Any] = [scores[at : at + len(seeds)] for at in range(0, len(jobs), len(seeds))]
        return [None if None in group else fmean(group) for group in groups]

    def _ask(self, scores: list[float | None], count: int) -> list[Trial]:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        space = {override.key: _distribution(override) for override in self._searched}
        seed = (self._settings["sampler"]["seed"] or 0) + len(scores)
        sampler = optuna.samplers.TPESampler(seed=seed, constant_liar=True)
        study = optuna.create_study(direction=self._settings["direction"], sampler=sampler)
        worst = -float("inf") if self._settings["direction"] == "maximize" else float("inf")
        for params, score in zip(self._settings["trials"], scores, strict=True):
            value = worst if score is None else score
            study.add_trial(
                optuna.trial.create_trial(params=params, distributions=space, value=value)
            )
        # Four digits, so that the overrides to use are short, and are exactly what was run.
        asked = [study.ask(space).params for _ in range(count)]
        return [{o.key: _rounded(params[o.key], o) for o in self._searched} for params in asked]

    def _confirm(self, best: Trial, score: float) -> Found:
        picks, count = self._picks(best), self._settings["confirm_seeds"]
        first = 1000 * (1 + max(choice.value for choice in self._seeds.choices) // 1000)
        fresh = Override(
            "seed", "seed", [Choice(str(n), n) for n in range(first, first + count)], True
        )
        grid = [
            [*self._fixed, *own, (fresh, seed)] for own in (picks, []) for seed in fresh.choices
        ]
        results = {"name": "optuna", "best_value": score}
        results["best_params"] = {override.prefix: choice.value for override, choice in picks}
        with replacing(self._plan.path / RESULTS_NAME) as file:
            file.write(yaml.safe_dump(results).encode())
        jobs = (
            plan_jobs(self._launch, self._plan, self._runner, grid, within=CONFIRMING)
            if grid
            else []
        )
        scores = self._runner.run(jobs)
        fixed = settings_among(self._fixed)
        advice, holds = self._judge(scores[:count], scores[count:])
        words = words_of([*fixed, *picks] if holds else fixed)
        return Found(words, score, advice, [job.folder.path for job in jobs])

    def _judge(self, found: list[Any], defaults: list[Any]) -> tuple[str, bool]:
        """What to say of the best settings, and whether they are the ones to use."""
        from rlrun.analysis.statistics import MIN_SEEDS_TO_SEPARATE, lead_interval

        if len(found) < MIN_SEEDS_TO_SEPARATE or None in found + defaults:
            return "Too few runs on fresh seeds finished to confirm these settings:", True
        sign = 1 if self._settings["direction"] == "maximize" else -1
        low, high = lead_interval([sign * np.array(found)], [sign * np.array(defaults)])
        if high < 0:
            return "The defaults beat the best trial's settings, so use:", False
        if low > 0:
            return "The best trial's settings beat the defaults, so use:", True
        return (
            "The fresh seeds cannot tell the defaults from the best trial's settings, which are:",
            True,
        )


def _rounded(value: Any, override: Override) -> Any:
    if not (override.span and isinstance(value, float)):
        return value
    digits = 4 if override.span.step is None else 12
    return min(max(float(f"{value:.{digits}g}"), override.span.low), override.span.high)


def _distribution(override: Override) -> Any:
    from optuna import distributions

    if not override.span:
        return distributions.CategoricalDistribution([choice.text for choice in override.choices])
    low, high, step, log = override.span
    try:
        if isinstance(step, int) and low == int(low):
            return distributions.IntDistribution(int(low), int(high), log, step)
        return distributions.FloatDistribution(low, high, log, step)
    except ValueError as error:
        raise UserError(f"{override.key} cannot be searched so: {error}") from None
