"""Training one run in the foreground."""

import shlex
import sys
from pathlib import Path

from rlrun.cli.plot import save_default_figure
from rlrun.cli.progress import Progress
from rlrun.runs.folder import RunFolder
from rlrun.training.job import run_job
from rlrun.training.signals import Stopped
from rlrun.training.spec import RunSpec


def train_one(spec: RunSpec, folder: RunFolder, extend: bool = False) -> None:
    config = spec.config
    title = (
        f"{config.env.id if config.env.name == 'gym' else config.env.name} {config.agent.algorithm}"
    )
    try:
        with Progress(title, config.schedule.total_steps) as progress:
            record = run_job(spec, folder, progress, extend)
    except (Stopped, KeyboardInterrupt):
        say_interrupted(folder.path)
        raise
    effort = f"{record.step:,} steps in {record.train_seconds:.1f} s"
    print(f"Final score: {record.final_return:.2f} (greedy), after {effort}")
    save_default_figure(folder.path)
    print(f"Run folder: {folder.path}")


def say_interrupted(path: Path) -> None:
    print(f"Interrupted. Continue with: {resume_command(path)}", file=sys.stderr)


def resume_command(path: Path) -> str:
    return shlex.join(["rlrun", "resume", str(path)])
