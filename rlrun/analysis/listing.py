"""The runs and sweeps under a folder, a row each, for finding one again."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from statistics import median

from rlrun.analysis.labels import printable
from rlrun.errors import UserError
from rlrun.runs.finding import find_runs, newest_first
from rlrun.runs.folder import Record, RunFolder

COLUMNS = ("Name", "Environment", "Overrides", "Status", "Score", "Folder")
MOST_VALUES = 3
SHOWN_ELSEWHERE = ("name", "env", "env.id")


def listing(path: Path) -> list[list[str]]:
    return [[*map(printable, _row(found)), printable(str(found))] for found in newest_first(path)]


def _row(path: Path) -> list[str]:
    try:
        runs, waiting = find_runs(path)
        records = [run.read_record() for run in runs]
        statuses = Counter(map(_status, runs, records, strict=True))
        statuses += Counter({"waiting": len(waiting)})
        records += [Record(job.config, chosen=job.chosen) for job in waiting.values()]
        envs = [record.config["env"] for record in records]
        titles = [env["id"] if env["name"] == "gym" else env["name"] for env in envs]
    except UserError, LookupError, TypeError:
        return ["", "", "", "damaged", ""]
    chosen = [record.chosen or {} for record in records]
    keys = dict.fromkeys(key for given in chosen for key in given if key not in SHOWN_ELSEWHERE)
    overrides = [f"{key}={_few(given[key] for given in chosen if key in given)}" for key in keys]
    scores = [record.final_return for record in records if record.final_return is not None]
    return [
        _few(record.config.get("name") or "" for record in records),
        _few(titles),
        " ".join(overrides),
        ", ".join(f"{count} {word}" if records[1:] else word for word, count in statuses.items()),
        # Scores in different environments have no middle.
        f"{median(scores):.4g}" if scores and len(set(titles)) == 1 else "",
    ]


def _status(run: RunFolder, record: Record) -> str:
    return "killed" if record.status == "running" and not run.is_live() else record.status


def _few(values: Iterable[object]) -> str:
    distinct = list(dict.fromkeys(map(str, values)))
    return ",".join(
        distinct if len(distinct) <= MOST_VALUES else [distinct[0], "...", distinct[-1]]
    )
