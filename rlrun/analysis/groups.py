"""Sorting runs by environment and then by configuration, each run counted once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rlrun.analysis import labels
from rlrun.analysis.labels import Settings
from rlrun.analysis.run import Run
from rlrun.runs.folder import Record
from rlrun.runs.search import find_runs
from rlrun.runs.tables import Warn

IDENTITY_KEYS = ("env.name", "env.id", "env.max_episode_steps", "env.atari")


@dataclass
class Group:
    """Runs that differ only in their seed."""

    label: str
    runs: list[Run]


@dataclass
class Environment:
    title: str
    groups: list[Group]
    unlabelled_keys: list[str]

    @property
    def runs(self) -> list[Run]:
        return [run for group in self.groups for run in group.runs]

    @property
    def solved_return(self) -> float | None:
        """The solved threshold, if the runs agree on one."""
        thresholds = {run.solved_return for run in self.runs}
        return thresholds.pop() if len(thresholds) == 1 else None


def load_environments(paths: Sequence[Path], warn: Warn) -> list[Environment]:
    by_environment = _split(_without_duplicates(_find(paths, warn), warn), _identity)
    titles = labels.environment_titles([_identity(runs[0]) for runs in by_environment])
    return [_environment(*named) for named in zip(titles, by_environment, strict=True)]


def _find(paths: Sequence[Path], warn: Warn) -> Iterator[Run]:
    for path in paths:
        started, waiting = find_runs(path)
        yield from (Run(folder, folder.read_record(), warn) for folder in started)
        yield from (Run(folder, Record(config), warn) for folder, config in waiting.items())


def _without_duplicates(runs: Iterable[Run], warn: Warn) -> list[Run]:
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


def _environment(title: str, runs: list[Run]) -> Environment:
    by_configuration = _split(runs, _configuration)
    variants = [_configuration(seeds[0]) for seeds in by_configuration]
    keys = labels.telling_keys(variants)
    groups = [
        Group(labels.describe(variant, keys or list(labels.SHORT_KEYS)), seeds)
        for variant, seeds in zip(variants, by_configuration, strict=True)
    ]
    unlabelled = [key for key in labels.differing_keys(variants) if key not in keys]
    return Environment(title, groups, unlabelled)


def _split(runs: Iterable[Run], by: Callable[[Run], Settings]) -> list[list[Run]]:
    parts: dict[frozenset[tuple[str, str]], list[Run]] = {}
    for run in runs:
        parts.setdefault(frozenset(by(run).items()), []).append(run)
    return list(parts.values())


def _identity(run: Run) -> Settings:
    return {
        key: text
        for key, text in run.settings.items()
        if key in IDENTITY_KEYS or key.startswith("env.kwargs.")
    }


def _configuration(run: Run) -> Settings:
    return {key: text for key, text in run.settings.items() if key != "seed"}
