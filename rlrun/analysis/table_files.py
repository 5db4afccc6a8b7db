"""Rankings as CSV, Markdown or LaTeX, by the file's name. Users' text stays text in each."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from rlrun.analysis.ranking import Ranking, Standing
from rlrun.analysis.report import figures_of
from rlrun.errors import UserError
from rlrun.runs.files import replacing

LATEX_WORDS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum"}
LATEX_WORDS |= {"<": "less", ">": "greater", "|": "bar"}


def write_table(rankings: Sequence[Ranking], path: Path) -> None:
    writers = {".csv": _csv, ".md": _markdown, ".tex": _latex}
    if path.suffix.lower() not in writers:
        raise UserError(f"Cannot write a table as {path.name}. End the name in .csv, .md or .tex")
    text = writers[path.suffix.lower()](rankings)
    with replacing(path) as file:
        file.write(text.encode())


def _csv(rankings: Sequence[Ranking]) -> str:
    records = [_record(ranking.title, row) for ranking in rankings for row in ranking.rows]
    return csv_text([records[0], *(record.values() for record in records)])


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_spreadsheet_cell, row) for row in rows)
    return text.getvalue()


def _record(title: str, row: Standing) -> dict[str, object]:
    return {
        "environment": title,
        "rank": row.rank,
        "configuration": row.label,
        "finished": row.finished,
        "failed": row.failed,
        "unfinished": row.unfinished,
        "score": row.score,
        "score_low": row.low,
        "score_high": row.high,
        "solved_return": row.solved_return,
        "solved": row.solved,
        "steps_to_solve": row.steps_to_solve,
        "seconds_to_solve": row.seconds_to_solve,
        "overestimation": row.overestimation,
    }


def _spreadsheet_cell(value: object) -> object:
    if isinstance(value, str) and value.lstrip('" ').startswith(("=", "+", "-", "@")):
        return f"'{value}"  # Or a spreadsheet would run it as a formula.
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _grid(rankings: Sequence[Ranking]) -> list[list[str]]:
    """The header, then the figures that are printed."""
    shown, figures = figures_of([row for each in rankings for row in each.rows])
    named = ([each.title, row.label] for each in rankings for row in each.rows)
    body = [names + cells for names, cells in zip(named, figures, strict=True)]
    return [["Environment", "Configuration", *shown], *body]


def _markdown(rankings: Sequence[Ranking]) -> str:
    header, *body = (
        [re.sub(r"[\\`*_\[\]<>|$&~]", r"\\\g<0>", cell) for cell in row] for row in _grid(rankings)
    )
    rule = ["---", "---", *["---:"] * (len(header) - 2)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *body))


def _latex(rankings: Sequence[Ranking]) -> str:
    def escaped(found: re.Match[str]) -> str:
        word = LATEX_WORDS.get(found[0])
        return f"\\text{word}{{}}" if word else f"\\{found[0]}"

    grid = _grid(rankings)
    header, *body = (
        " & ".join("{" + re.sub(r"[\\~^<>|#$%&_{}]", escaped, cell) + "}" for cell in row) + r" \\"
        for row in grid
    )
    start = r"\begin{tabular}{ll" + "r" * (len(grid[0]) - 2) + "}"
    return "\n".join([start, r"\hline", header, r"\hline", *body, r"\hline", "\\end{tabular}\n"])
