"""Finish or extend a run, or every unfinished run of a sweep."""

import argparse
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rlrun.cli.paths import named_or_newest
from rlrun.config import MACHINE_KEYS, Config, flatten
from rlrun.errors import UserError, suggest
from rlrun.runs.folder import RunFolder
from rlrun.runs.search import find_runs
from rlrun.validation import parse_config

LENGTH_KEYS = ("schedule.total_steps", "schedule.max_episodes")
CHANGEABLE = (*LENGTH_KEYS, *MACHINE_KEYS)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        metavar="PATH | KEY=VALUE",
        help=f"a run or a sweep (default: the newest), and any of {', '.join(CHANGEABLE)}",
    )


def run(args: argparse.Namespace) -> None:
    paths = [Path(word) for word in args.words if "=" not in word or Path(word).exists()]
    changes = dict(_parse_change(word) for word in args.words if Path(word) not in paths)
    if len(paths) > 1:
        raise UserError(f"resume takes one folder, not {len(paths)}. Name a folder above them.")
    path = named_or_newest(paths[0] if paths else None)
    configs = _unfinished(path, changes)
    if not configs:
        print(f"{path} is already finished. To train on, add schedule.total_steps=N")
        return

    from rlrun.cli.single import train_one
    from rlrun.training.spec import make_spec

    jobs = {folder: make_spec(config) for folder, config in configs.items()}
    if list(jobs) == [RunFolder(path)]:
        train_one(jobs[RunFolder(path)], RunFolder(path), extend=True)
    else:
        from rlrun.cli.sweep import finish_sweep

        finish_sweep(path, jobs)


def _parse_change(word: str) -> tuple[str, Any]:
    key, _, text = word.partition("=")
    if key not in CHANGEABLE:
        known = dict(flatten(asdict(Config())))
        if key in known or key.startswith(("+", "~")) or "." not in key:
            raise UserError(
                f"Changing {key} would make this another experiment. Start a new run for that; "
                f"resume can change only {', '.join(CHANGEABLE)}."
            )
        raise UserError(f"There is no setting {key}. {suggest(key, known)}")
    with suppress(ValueError):
        return key, float(text)
    return key, None if text == "null" else text


def _unfinished(path: Path, changes: dict[str, Any]) -> dict[RunFolder, Config]:
    runs, waiting = find_runs(path)
    configs = {}
    for folder in runs:
        record = folder.read_record()
        before, after = parse_config(record.config), _changed(record.config, changes)
        if after.schedule.total_steps < min(record.step, before.schedule.total_steps):
            raise UserError(
                f"schedule.total_steps={after.schedule.total_steps} is behind {folder.path}, "
                f"which has reached step {record.step}. Give a larger number."
            )
        lengths = [(c.schedule.total_steps, c.schedule.max_episodes) for c in (before, after)]
        if record.status != "finished" or lengths[0] != lengths[1]:
            configs[folder] = after
    return configs | {folder: _changed(values, changes) for folder, values in waiting.items()}


def _changed(saved: dict[str, Any], changes: dict[str, Any]) -> Config:
    values = asdict(parse_config(saved))
    for key, value in changes.items():
        section, _, name = key.rpartition(".")
        (values[section] if section else values)[name] = value
    # An episode limit that is left in place would end the extension where it starts.
    if "schedule.total_steps" in changes and "schedule.max_episodes" not in changes:
        values["schedule"]["max_episodes"] = None
    return parse_config(values)
