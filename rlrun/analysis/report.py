"""Rankings as plain text."""

import math
import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from rich.table import Column

from rlrun.analysis.ranking import Ranking, Standing, verdict
from rlrun.analysis.statistics import MIN_SEEDS_FOR_INTERVAL
from rlrun.analysis.text_table import lay_out

SEEDS_FOR_SOUND_INTERVAL = 10
MISSING = "-"


def as_text(rankings: Sequence[Ranking], width: int) -> str:
    wrap = partial(textwrap.fill, width=width, break_on_hyphens=False)
    blocks = []
    for ranking in rankings:
        title = ranking.title + (f" (solved {ranking.goal})" if ranking.goal else "")
        notes = map(wrap, filter(None, [verdict(ranking.rows), *ranking.notes]))
        blocks.append("\n".join([wrap(title), *_table(ranking.rows, width, wrap), *notes]))
    rows = [row for ranking in rankings for row in ranking.rows]
    return "\n\n".join([*blocks, wrap(" ".join(_methods(rows, rankings[0].method)))])


def _table(rows: list[Standing], width: int, wrap: Callable[[str], str]) -> list[str]:
    """Where the rows are too wide, each one's label goes above its figures."""
    names, figures = figures_of(rows)
    columns = [Column(name, justify="right") for name in names]
    words = [(str(row.rank or MISSING), row.label, _tally(row)) for row in rows]
    header, *body = lay_out(
        [Column("#", justify="right"), Column("Config"), *map(Column.copy, columns), Column()],
        ([*said[:2], *cells, said[2]] for said, cells in zip(words, figures, strict=True)),
    )
    if max(map(len, [header, *body])) > width:
        header, *lines = lay_out([Column("#  Config"), *columns], (["", *f] for f in figures))
        body = []
        for (rank, label, tally), line in zip(words, lines, strict=True):
            body += filter(None, [wrap(f"{rank}  {label}"), line, tally and tally.rjust(len(line))])
    return [header, "-" * len(header), *body]


def _tally(row: Standing) -> str:
    missing = {"failed": row.failed, "unfinished": row.unfinished}
    tally = ", ".join(f"{count} {state}" for state, count in missing.items() if count)
    return tally and f"({tally})"


def figures_of(rows: Sequence[Standing]) -> tuple[list[str], list[list[str]]]:
    """The columns that some row can fill, and each row's cells in them."""
    cells = list(map(_cells, rows))
    names = [name for name in cells[0] if any(row[name] != MISSING for row in cells)]
    return names, [[row[name] for name in names] for row in cells]


def _cells(row: Standing) -> dict[str, str]:
    return {
        "Seeds": str(row.seeds),
        "Score": _number(row.score, 4),
        "95% interval": (
            MISSING if math.isnan(row.low) else f"{_number(row.low, 4)} to {_number(row.high, 4)}"
        ),
        "Solved": MISSING if row.solved is None else f"{row.solved}/{row.finished}",
        "Steps": _number(row.steps_to_solve, 3),
        "Secs": _number(row.seconds_to_solve, 3),
        "Overest": _number(row.overestimation, 3),
    }


def _number(value: float, digits: int) -> str:
    if not math.isfinite(value):
        return MISSING if math.isnan(value) else "never"
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if max(size, 10**digits) <= abs(float(f"{value:.{digits}g}")) < size * 1000:
            return f"{value / size:.{digits}g}{suffix}"
    return f"{value:.{digits}g}"


def _methods(rows: list[Standing], method: str) -> Iterator[str]:
    seeds = {row.seeds for row in rows} - {0}
    if not seeds:
        yield "No run has finished, so there are no scores."
        return
    yield f"Score: {method}"
    if min(seeds) < MIN_SEEDS_FOR_INTERVAL:
        yield f"An interval takes {MIN_SEEDS_FOR_INTERVAL} seeds."
    if any(MIN_SEEDS_FOR_INTERVAL <= count < SEEDS_FOR_SOUND_INTERVAL for count in seeds):
        yield f"Bootstrap intervals from under {SEEDS_FOR_SOUND_INTERVAL} seeds are too narrow."
    if any(row.solved is not None for row in rows):
        yield "Solved: by the last evaluation."
    if any(not math.isnan(row.steps_to_solve) for row in rows):
        yield "Steps, Secs: median until a run stayed solved."
    if any(not math.isnan(row.overestimation) for row in rows):
        yield "Overest: predicted minus realised value at the last evaluation."
