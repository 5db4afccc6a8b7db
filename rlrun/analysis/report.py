"""Rankings as plain text."""

import math
import textwrap
from collections.abc import Iterator, Sequence

from rlrun.analysis.groups import EnvGroup
from rlrun.analysis.labels import counted
from rlrun.analysis.ranking import Standing, verdict
from rlrun.analysis.statistics import MIN_SEEDS_FOR_INTERVAL

Ranking = tuple[EnvGroup, list[Standing]]

SEEDS_FOR_SOUND_INTERVAL = 10
FEW = 10
GAP = "  "
MISSING = "-"


def as_text(rankings: Sequence[Ranking], width: int, metric: str) -> str:
    blocks = [_block(environment, rows, width) for environment, rows in rankings]
    methods = _wrap(
        " ".join(_methods([row for _, rows in rankings for row in rows], metric)), width
    )
    return "\n\n".join("\n".join(lines) for lines in [*blocks, methods] if lines)


def _block(environment: EnvGroup, rows: list[Standing], width: int) -> list[str]:
    threshold = environment.solved_return
    goal = (
        "near the reference controller" if environment.has_reference else f"at {threshold or 0:g}"
    )
    title = environment.title + ("" if threshold is None else f" (solved {goal})")
    notes = [verdict(rows)]
    if capped := sum(outcome.capped for row in rows for outcome in row.outcomes):
        notes.append(
            f"In {counted(capped, 'run')}, schedule.eval_max_steps cut final episodes short."
        )
    if (fewest := min((o.episodes for row in rows for o in row.outcomes), default=math.inf)) < FEW:
        notes.append(f"A final score here rests on only {counted(int(fewest), 'episode')}.")
    if environment.shared:
        notes.append(f"All with {environment.shared}")
    if environment.unlabelled_keys:
        notes.append(
            f"Also differing, with the keys shown: {', '.join(environment.unlabelled_keys)}."
        )
    wrapped_notes = [line for note in notes if note for line in _wrap(note, width)]
    return [*_wrap(title, width), *_table(rows, width), *wrapped_notes]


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
        yield from lines(row.rank or MISSING, row.label, figures)
        missing = {"failed": row.failed, "unfinished": row.unfinished}
        if tally := ", ".join(f"{count} {state}" for state, count in missing.items() if count):
            yield f"{indent}({tally})"


def cells_of(row: Standing) -> dict[str, str]:
    finished = len(row.outcomes)
    return {
        "Seeds": str(finished),
        "Score": _number(row.score, 4),
        "95% interval": (
            MISSING if math.isnan(row.low) else f"{_number(row.low, 4)} to {_number(row.high, 4)}"
        ),
        "Solved": MISSING if row.solved is None else f"{row.solved}/{finished}",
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


def _methods(rows: list[Standing], metric: str) -> Iterator[str]:
    seeds = {len(row.outcomes) for row in rows} - {0}
    if not seeds:
        yield "No run has finished, so there are no scores."
        return
    yield f"Score: interquartile mean of {metric} in finished runs' last evaluations."
    if min(seeds) < MIN_SEEDS_FOR_INTERVAL:
        yield f"An interval takes {MIN_SEEDS_FOR_INTERVAL} seeds."
    if any(MIN_SEEDS_FOR_INTERVAL <= count < SEEDS_FOR_SOUND_INTERVAL for count in seeds):
        yield f"Bootstrap intervals from under {SEEDS_FOR_SOUND_INTERVAL} seeds are too narrow."
    if any(row.solved is not None for row in rows):
        yield "Solved: by the last evaluation. Steps, Secs: median until a run stayed solved."
    if any(not math.isnan(row.overestimation) for row in rows):
        yield "Overest: predicted minus realised value at the last evaluation."


def _wrap(text: str, width: int, first: str = "", rest: str = "") -> list[str]:
    return textwrap.wrap(
        text, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )
