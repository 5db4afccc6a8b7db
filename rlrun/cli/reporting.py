"""What the user sees while a run, a sweep or a search goes on, and as it ends."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from rlrun.analysis.labels import AGENTS
from rlrun.cli.compare import print_table
from rlrun.cli.plot import save_default_figure
from rlrun.cli.progress import Progress
from rlrun.errors import UserError, command_line
from rlrun.experiments.api import carry_out
from rlrun.experiments.launch import Launch
from rlrun.experiments.runner import Runner
from rlrun.experiments.search import Search
from rlrun.runs.plan import Plan
from rlrun.training.job import Job, check_folder


def score_line(
    score: float, interval: Sequence[float] | None, episodes: int, threshold: float | None
) -> str:
    spread = f" (95% interval {_number(interval[0])} to {_number(interval[1])})" if interval else ""
    line = f"{_number(score)}{spread} over {episodes:,} episode{'s' * (episodes > 1)}"
    if threshold is None:
        return line
    verdict = "solved" if score >= threshold else "not solved"
    return f"{line}; threshold {_number(threshold)}, {verdict}"


def games_line(games: Mapping[str, Any], opponent: str | None) -> str:
    outcomes = "{wins:,} wins, {draws:,} draws and {losses:,} losses, or {points:.1%} of the points"
    spread = " (95% interval {points_low:.1%} to {points_high:.1%})"
    text = outcomes if games["points_low"] is None else outcomes + spread
    return f"Against {opponent}, from both seats: {text.format(**games)}"


def _number(value: float) -> str:
    return f"{value:.2f}" if abs(value) >= 1 else f"{value:.3g}"


def train_one(job: Job) -> None:
    check_folder(job)  # Which may go back to the length that the run began with.
    config, path = job.spec.config, job.folder.path
    agent = AGENTS.get((config.agent.algorithm, config.agent.head), config.agent.algorithm)
    title = f"{config.env.id if config.env.name == 'gym' else config.env.name} {agent}"
    with _saying_how_to_go_on(path), Progress(title, config.schedule.total_steps) as progress:
        run = carry_out(job, progress)
    record = run.record
    for note in record.notes:
        print(note, file=sys.stderr)
    early = ", and stopped as solved" if record.stopped_by == "solved" else ""
    print(f"Trained for {record.step:,} steps in {record.train_seconds:.1f} s{early}")
    print(f"Run folder: {path}")
    beside = {
        f"The guide, {config.agent.guide}, on the same episodes": record.guide_return,
        "On the data that it trained on": record.training_return,
    }
    for name, score in beside.items():
        if score is not None:
            gap = run.score - score
            side = "lower" if gap < 0 else "higher"
            print(f"{name}: {_number(score)}. The final score is {_number(abs(gap))} {side}")
    if record.final_games:
        print(games_line(record.final_games, config.env.opponent))
    if record.final_episodes:
        line = score_line(run.score, record.final_interval, record.final_episodes, record.threshold)
        print(f"Final score: {line}")


def run_sweep(plan: Plan, runner: Runner, jobs: Sequence[Job]) -> None:
    with _showing(plan, runner):
        runner.run(jobs)
    print_table([plan.path])
    _close(plan, runner)


def run_search(launch: Launch, plan: Plan) -> None:
    runner = Runner(plan)
    search = Search(launch, plan, runner)
    with _showing(plan, runner):
        found = search.run()
    if found:
        print(f"The best trial scored {_number(found.score)}.")
        if found.folders:
            print("Its settings and the defaults, on seeds that the search did not use:\n")
            print_table(found.folders)
        print(f"\n{found.advice}\n  {command_line(*found.overrides)}")
    _close(plan, runner)


@contextmanager
def _showing(plan: Plan, runner: Runner) -> Iterator[None]:
    with _saying_how_to_go_on(plan.path), Progress("sweep", None) as progress, runner.running():

        def show(steps: int, total: int, finished: int, jobs: int) -> None:
            progress.show(steps, f"{finished} of {jobs} jobs finished", total)
            # This process is idle, so load now what the report will need.
            for module in ("rlrun.analysis.figures", "scipy.stats"):
                import_module(module)

        runner.progress = show
        yield


def _close(plan: Plan, runner: Runner) -> None:
    with suppress(UserError):  # There may be nothing to draw, as the failures below explain.
        save_default_figure(plan.path)
    print(f"Sweep folder: {plan.path}", flush=True)
    if failures := sorted(f"  {run.path}: {error}" for run, error in runner.failures.items()):
        again = command_line("resume", plan.path)
        raise UserError(
            "\n".join([f"{len(failures)} of the jobs failed. Try again with: {again}", *failures])
        )


@contextmanager
def _saying_how_to_go_on(path: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print(f"Interrupted. Continue with: {command_line('resume', path)}", file=sys.stderr)
        raise
