"""Rankings as plain text."""

import math
import textwrap
from collections.abc import Iterator, Sequence

from rlrun.analysis.ranking import Ranking, Standing, verdict
from rlrun.analysis.statistics import MIN_SEEDS_FOR_INTERVAL

SEEDS_FOR_SOUND_INTERVAL = 10
GAP = "  "
MISSING = "-"


def as_text(rankings: Sequence[Ranking], width: int) -> str:
    blocks = [_block(ranking, width) for ranking in rankings]
    rows = [row for ranking in rankings for row in ranking.rows]
    methods = _wrap(" ".join(_methods(rows, rankings[0].method)), width)
    return "\n\n".join("\n".join(lines) for lines in [*blocks, methods] if lines)


def _block(ranking: Ranking, width: int) -> list[str]:
    title = ranking.title + (f" (solved {ranking.goal})" if ranking.goal else "")
    notes = [
        line
        for note in (verdict(ranking.rows), *ranking.notes)
        for line in _wrap(note or "", width)
    ]
    return [*_wrap(title, width), *_table(ranking.rows, width), *notes]


def _table(rows: list[Standing], width: int) -> Iterator[str]:
    """Aligned columns. A label too long for its column takes the lines above its figures."""
    cells = [cells_of(row) for row in rows]
    shown = filled_columns(cells)
    widths = {name: max(len(name), *(len(row[name]) for row in cells)) for name in shown}
    rank_width = len(str(len(rows)))
    indent = " " * rank_width + GAP
    room = width - len(indent) - sum(len(GAP) + column for column in widths.values())
    label_width = max(len("Config"), min(room, max(len(row.label) for row in rows)))

    def lines(rank: object, label: str, figures: dict[str, str]) -> list[str]:
        start = f"{rank:>{rank_width}}{GAP}"
        numbers = "".join(GAP + figures[name].rjust(widths[name]) for name in shown)
        if len(label) <= label_width:
            return [start + label.ljust(label_width) + numbers]
        return [*_wrap(label, width, start, indent), indent + " " * label_width + numbers]

    (header,) = lines("#", "Config", {name: name for name in shown})
    yield from (header, "-" * len(header))
    for row, figures in zip(rows, cells, strict=True):
        *above, last = lines(row.rank or MISSING, row.label, figures)
        missing = {"failed": row.failed, "unfinished": row.unfinished}
        tally = ", ".join(f"{count} {state}" for state, count in missing.items() if count)
        fits = len(last) + len(tally) + 4 <= width
        yield from (*above, last + (f"{GAP}({tally})" if tally and fits else ""))
        if tally and not fits:
            yield f"{indent}({tally})"


def cells_of(row: Standing) -> dict[str, str]:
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


def filled_columns(cells: list[dict[str, str]]) -> list[str]:
    return [name for name in cells[0] if any(row[name] != MISSING for row in cells)]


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


def _wrap(text: str, width: int, first: str = "", rest: str = "") -> list[str]:
    return textwrap.wrap(
        text, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )
