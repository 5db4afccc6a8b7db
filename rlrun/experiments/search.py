"""Searching for good settings with Optuna, and confirming the best on fresh seeds.

Each batch of trials follows from the scores of those before it, and the sweep's plan lists them
all. So a search needs no database, and resumes from its folder. Config files and rlrun's defaults
may have changed by then, so new jobs take their settings from those that the plan already has.
"""

import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import yaml

from rlrun.config import differences
from rlrun.errors import UserError, require_extra
from rlrun.experiments.composing import Composer
from rlrun.experiments.launch import Launch
from rlrun.experiments.overrides import MOST_JOBS, Choice, Override, Picks, settings_among, words_of
from rlrun.experiments.runner import Runner
from rlrun.experiments.sweep import CONFIRMING, plan_jobs
from rlrun.runs.files import replacing
from rlrun.runs.plan import Plan
from rlrun.training.job import Job
from rlrun.validation import parse_config

RESULTS_NAME = "optimization_results.yaml"
COUNTS = {"n_trials": 1, "n_jobs": 1, "confirm_seeds": 0}  # The least of each.
RANDOM_TRIALS = 2  # With Optuna's own 10, a short search would never look at a score.

Trial = dict[str, Any]  # A value for each searched key: a number, or the text of a choice.


@dataclass
class Found:
    overrides: list[str]
    score: float
    advice: str
    folders: list[Path]  # Of the runs on fresh seeds.


def record_search(launch: Launch, plan: Plan) -> None:
    composer, earlier = launch.composer, plan.search or {}
    search = {
        "overrides": launch.words,
        "config_folders": list(map(str, composer.folders)),
        "config_name": composer.name,
        "config_path": composer.root and str(composer.root),
    }

    def subject(of: dict[str, Any]) -> tuple[Any, ...]:
        words = {word for word in of["overrides"] if not word.lstrip("+~").startswith("hydra")}
        return words, of["config_folders"], of["config_name"], of["config_path"]

    if plan.jobs and not (earlier and subject(search | earlier) == subject(search)):
        raise UserError(f"{plan.path} holds another search or sweep. Change hydra.sweep.dir")
    sweeper = {key: launch.hydra(f"sweeper.{key}") for key in (*COUNTS, "direction", "sampler")}
    plan.search = search | sweeper | {"trials": earlier.get("trials", [])}


def recorded_launch(search: dict[str, Any]) -> Launch:
    root = Path(search["config_path"]) if search.get("config_path") else None
    composer = Composer(list(map(Path, search["config_folders"])), search["config_name"], root)
    # What a file listed there is among the overrides already.
    return Launch([*search["overrides"], "++hydra.sweeper.params=null"], composer)


class Search:
    def __init__(self, launch: Launch, plan: Plan, runner: Runner) -> None:
        require_extra("optuna", "optuna", "+search=optuna")
        assert plan.search
        self._launch, self._plan, self._runner, self._settings = launch, plan, runner, plan.search
        for key, least in COUNTS.items():
            if type(value := self._settings[key]) is not int or not least <= value <= MOST_JOBS:
                raise UserError(f"hydra.sweeper.{key} must be from {least} to {MOST_JOBS:,}.")
        if self._settings["direction"] not in ("maximize", "minimize"):
            raise UserError("hydra.sweeper.direction must be maximize or minimize.")
        self._sign = 1 if self._settings["direction"] == "maximize" else -1
        self._seed = self._settings["sampler"]["seed"] or 0
        if type(self._seed) is not int or self._seed < 0:
            raise UserError("hydra.sweeper.sampler.seed must be a whole number from 0.")
        given = {override.key: override for override in launch.overrides}
        self._seeds = given.pop("seed", Override("seed", "seed", [Choice("0", 0)]))
        self._searched = [override for override in given.values() if override.is_sweep]
        self._fixed = [(o, o.choices[0]) for o in given.values() if not o.is_sweep]
        if not self._searched or not self._seeds.choices:
            raise UserError(
                "Give a search something to try, such as 'agent.lr=interval(1e-4,1e-2)'"
            )
        self._earlier = self._planned_configs()

    def run(self) -> Found | None:
        """None if every trial failed."""
        trials, settings = self._settings["trials"], self._settings
        if self._earlier:
            picks, then = self._earlier[0]
            if keys := ", ".join(differences(then, self._as_of_now(picks, then))):
                print(f"These have changed, and stay as the search began: {keys}", file=sys.stderr)
        scores = self._score(trials) if trials else []
        while len(trials) < settings["n_trials"]:
            batch = self._ask(scores, min(settings["n_jobs"], settings["n_trials"] - len(trials)))
            trials += batch
            scores += self._score(batch, first=len(scores))
        scored = [(score, index) for index, score in enumerate(scores) if score is not None]
        if not scored:
            return None
        score, index = max(scored, key=lambda pair: self._sign * pair[0])
        return self._confirm(trials[index], score)

    def _picks(self, trial: Trial) -> Picks:
        def choice(override: Override) -> Choice:
            value = trial[override.key]
            listed = (choice for choice in override.choices if choice.text == value)
            return Choice(repr(value), value) if override.span else next(listed)

        return [(override, choice(override)) for override in self._searched]

    def _planned_configs(self) -> list[tuple[Picks, dict[str, Any]]]:
        """Of each trial so far, and of the defaults if they have been set against the best."""
        trials = {
            tuple(c.text for _, c in p): p for p in map(self._picks, self._settings["trials"])
        }
        found: dict[tuple[str, ...], tuple[Picks, dict[str, Any]]] = {}
        for folder, job in self._plan.jobs.items():
            texts = tuple((job.chosen or {}).get(o.key, "") for o in self._searched)
            if texts in trials or folder.path.is_relative_to(self._plan.path / CONFIRMING):
                found.setdefault(texts, (trials.get(texts, []), job.config))
        return list(found.values())

    def _as_of_now(self, picks: Picks, then: dict[str, Any]) -> dict[str, Any]:
        config = self._launch.job([*self._fixed, *picks], self._plan.path).config
        return config | {"seed": then["seed"], "code": then.get("code", {})}

    def _job(self, picks: Picks, folder: Path) -> Job:
        """The most alike of the earlier jobs, with only what these values change in it."""
        job = self._launch.job(picks, folder)
        if self._earlier:
            own = {o.word(choice) for o, choice in picks if o in self._searched}
            alike, then = min(self._earlier, key=lambda each: len(own ^ {*words_of(each[0])}))
            config = _rebased(job.config, self._as_of_now(alike, then), then)
            job.spec = self._launch.specs(parse_config(config))
        return job

    def _run(self, grid: list[Picks], within: str = "", first: int = 0) -> dict[Path, Any]:
        jobs = plan_jobs(self._launch, self._plan, self._runner, grid, self._job, within, first)
        return dict(zip((job.folder.path for job in jobs), self._runner.run(jobs), strict=True))

    def _score(self, trials: list[Trial], first: int = 0) -> list[float | None]:
        """Each trial's mean over the seeds, or None if one of its runs failed."""
        seeds = self._seeds.choices
        grid = [[*self._fixed, *self._picks(t), (self._seeds, s)] for t in trials for s in seeds]
        scores = list(self._run(grid, first=first * len(seeds)).values())
        groups = [scores[at : at + len(seeds)] for at in range(0, len(grid), len(seeds))]
        return [None if None in group else fmean(group) for group in groups]

    def _ask(self, scores: list[float | None], count: int) -> list[Trial]:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        space = {override.key: _distribution(override) for override in self._searched}
        (seed,) = np.random.SeedSequence([self._seed, len(scores)]).generate_state(1).tolist()
        sampler = optuna.samplers.TPESampler(
            n_startup_trials=RANDOM_TRIALS, seed=seed, constant_liar=True
        )
        study = optuna.create_study(direction=self._settings["direction"], sampler=sampler)
        for params, score in zip(self._settings["trials"], scores, strict=True):
            value = -self._sign * np.inf if score is None else score
            study.add_trial(
                optuna.trial.create_trial(params=params, distributions=space, value=value)
            )
        # Four digits, so that the overrides to use are short, and are exactly what was run.
        asked = [study.ask(space).params for _ in range(count)]
        return [{o.key: _rounded(params[o.key], o) for o in self._searched} for params in asked]

    def _confirm(self, best: Trial, score: float) -> Found:
        picks, count = self._picks(best), self._settings["confirm_seeds"]
        first = 1000 * (1 + max(choice.value for choice in self._seeds.choices) // 1000)
        fresh = [(self._seeds, Choice(str(seed), seed)) for seed in range(first, first + count)]
        grid = [[*self._fixed, *own, seed] for own in (picks, []) for seed in fresh]
        results = {"name": "optuna", "best_value": score}
        results["best_params"] = {override.prefix: choice.value for override, choice in picks}
        with replacing(self._plan.path / RESULTS_NAME) as file:
            file.write(yaml.safe_dump(results).encode())
        ended = self._run(grid, CONFIRMING)
        scores = list(ended.values())
        advice, holds = self._judge(scores[:count], scores[count:])
        words = words_of(settings_among(self._fixed) + picks * holds)
        return Found([*self._launch.composer.flags(), *words], score, advice, list(ended))

    def _judge(self, found: list[Any], defaults: list[Any]) -> tuple[str, bool]:
        """What to say of the best settings, and whether they are the ones to use."""
        from rlrun.analysis.statistics import MIN_SEEDS_TO_SEPARATE, lead_interval

        if len(found) < MIN_SEEDS_TO_SEPARATE or None in found + defaults:
            return "Too few runs on fresh seeds finished to confirm these settings:", True
        low, high = lead_interval([self._sign * np.array(found)], [self._sign * np.array(defaults)])
        if high < 0:
            return "The defaults beat the best trial's settings, so use:", False
        if low > 0:
            return "The best trial's settings beat the defaults, so use:", True
        return (
            "The fresh seeds cannot tell the defaults from the best trial's settings, which are:",
            True,
        )


def _rebased(wanted: Any, now: Any, then: Any) -> Any:
    """`then`, changed wherever `wanted` differs from `now`. `...` is a key that one lacks."""
    if not all(isinstance(each, dict) for each in (wanted, now, then)):
        return then if wanted == now else wanted
    values = {k: _rebased(*(d.get(k, ...) for d in (wanted, now, then))) for k in then | wanted}
    return {key: value for key, value in values.items() if value is not ...}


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
