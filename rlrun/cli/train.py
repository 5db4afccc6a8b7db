"""`rlrun [OVERRIDE...]` and `rlrun -m`."""

import argparse
from pathlib import Path

from rlrun.errors import UserError
from rlrun.process import worker_context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Hydra's flags, under Hydra's names."""
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-r", "--run", action="store_true")
    parser.add_argument("-cd", "--config-dir", type=Path)
    parser.add_argument("-cp", "--config-path", type=Path)
    parser.add_argument("-cn", "--config-name", default="config")
    parser.add_argument("-c", "--cfg", choices=["job", "hydra", "all"])
    parser.add_argument("-p", "--package")
    parser.add_argument("--resolve", action="store_true")
    parser.add_argument("-i", "--info", nargs="?", const="all")
    parser.add_argument("-sc", "--shell-completion", action="store_true")
    parser.add_argument("--hydra-help", action="store_true")


def run(args: argparse.Namespace) -> None:
    if args.multirun and (args.cfg or args.info):
        raise UserError("--cfg and --info describe one run. Leave out -m, and name single values.")
    if args.multirun:
        worker_context()
    from rlrun.experiments.composing import Composer, ask_hydra

    if args.info or args.shell_completion or args.hydra_help:
        ask_hydra()
        return
    from rlrun.cli import reporting
    from rlrun.experiments import search, sweep
    from rlrun.experiments.launch import Launch
    from rlrun.experiments.runner import Runner

    folders = [args.config_dir] if args.config_dir else []
    name = args.config_name.removesuffix(".yaml")
    launch = Launch(args.overrides, Composer(folders, name, args.config_path))
    if args.cfg:
        composed = launch.compose(launch.single_picks())
        print(composed.as_yaml(args.cfg, args.package, args.resolve), end="")
    elif not (args.multirun or "MULTIRUN" in str(launch.hydra("mode"))):
        reporting.train_one(sweep.plan_run(launch))
    elif launch.hydra("sweeper.n_trials") is not None:
        plan = sweep.open_plan(launch)
        search.record_search(launch, plan)
        reporting.run_search(launch, plan)
    else:
        runner = Runner(plan := sweep.open_plan(launch))
        reporting.run_sweep(plan, runner, sweep.plan_jobs(launch, plan, runner, launch.grid()))
