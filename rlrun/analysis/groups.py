"""Sorting runs by environment and then by configuration, each run counted once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from rlrun.analysis import labels
from rlrun.analysis.labels import Settings
from rlrun.analysis.run_data import RunData
from rlrun.runs.finding import find_runs
from rlrun.runs.folder import Record
from rlrun.runs.tables import Warn

IDENTITY_KEYS = (
    *("env.name", "env.id", "env.max_episode_steps", "env.atari", "horizon", "code.env"),
    *("env.opponent", "code.opponent"),
)


@dataclass
class Group:
    """Runs that differ only in their seed."""

    label: str
    runs: list[RunData]


@dataclass
class EnvGroup:
    title: str
    groups: list[Group]
    unlabelled_keys: list[str]
    shared: str  # The values that the user chose for them all.

    @property
    def runs(self) -> list[RunData]:
        return [run for group in self.groups for run in group.runs]

    @property
    def solved_return(self) -> float | None:
        return solved_return(self.runs)

    @property
    def has_reference(self) -> bool:
        return self.runs[0].has_reference


def solved_return(runs: Sequence[RunData]) -> float | None:
    """The threshold, if the runs agree on one. A reference's moves a little with the episodes."""
    known = [run.solved_return for run in runs if run.solved_return is not None]
    agree = len({run.settings.get("env.solved_return") for run in runs}) == 1
    return mean(known) if agree and known else None


def load_environments(paths: Sequence[Path], warn: Warn) -> list[EnvGroup]:
    by_environment = _split(_without_duplicates(_find(paths, warn), warn), _identity)
    titles = labels.environment_titles([_identity(runs[0]) for runs in by_environment])
    return [_environment(*named) for named in zip(titles, by_environment, strict=True)]


def _find(paths: Sequence[Path], warn: Warn) -> Iterator[RunData]:
    for path in paths:
        started, waiting = find_runs(path)
        yield from (RunData(folder, folder.read_record(), warn) for folder in started)
        for folder, job in waiting.items():
            yield RunData(folder, Record(job.config, chosen=job.chosen), warn)


def _without_duplicates(runs: Iterable[RunData], warn: Warn) -> list[RunData]:
    kept, dropped = [], []
    for copies in _split(runs, lambda run: run.settings):
        best = max(copies, key=lambda run: (run.finished, run.record.step))
        kept.append(best)
        dropped += [(copy, best) for copy in copies if copy is not best]
    if dropped:
        copy, best = dropped[0]
        warn(
            f"Left out {labels.counted(len(dropped), 'duplicate')} (same config and seed), "
            f"such as {copy.folder.path} in favour of {best.folder.path}."
        )
    return kept


def _environment(title: str, runs: list[RunData]) -> EnvGroup:
    by_configuration = _split(runs, _configuration)
    variants = [_configuration(seeds[0]) | _recipe(seeds[0]) for seeds in by_configuration]
    known = [run.record.chosen for run in runs if run.record.chosen is not None]
    chosen = {key for given in known for key in given}
    keys = labels.telling_keys(variants, chosen, complete=len(known) == len(runs))
    groups = [
        Group(labels.describe(variant, keys or list(labels.SHORT_KEYS)), seeds)
        for variant, seeds in zip(variants, by_configuration, strict=True)
    ]
    unlabelled = [key for key in labels.differing_keys(variants) if key not in keys]
    shared = [key for key in variants[0] if key in chosen and key not in (*keys, "env.id")]
    return EnvGroup(title, groups, unlabelled, labels.describe(variants[0], shared))


def _recipe(run: RunData) -> Settings:
    return {"recipe": labels.printable(str((run.record.chosen or {}).get("recipe", "default")))}


def _split(runs: Iterable[RunData], by: Callable[[RunData], Settings]) -> list[list[RunData]]:
    parts: dict[frozenset[tuple[str, str]], list[RunData]] = {}
    for run in runs:
        parts.setdefault(frozenset(by(run).items()), []).append(run)
    return list(parts.values())


def _identity(run: RunData) -> Settings:
    return {
        key: text
        for key, text in run.settings.items()
        if key in IDENTITY_KEYS or key.startswith(("env.kwargs.", "env.eval_kwargs."))
    }


def _configuration(run: RunData) -> Settings:
    return {key: text for key, text in run.settings.items() if key != "seed"}
