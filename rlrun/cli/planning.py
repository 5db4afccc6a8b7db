"""Working out every job of a sweep, and checking each before the first one starts."""

from dataclasses import asdict, replace
from pathlib import Path

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, OmegaConf, read_write

from rlrun.cli.composing import check_shadowing, to_config
from rlrun.errors import UserError
from rlrun.runs.folder import RunFolder
from rlrun.runs.sweep import write_plan
from rlrun.training.job import check_same_experiment
from rlrun.training.spec import RunSpec, make_spec


def plan_sweep(sweep: DictConfig) -> dict[RunFolder, RunSpec]:
    """Empty for a sweeper such as Optuna's, which picks each job after seeing the ones before."""
    path = Path(sweep.hydra.sweep.dir)
    if RunFolder(path).holds_run():
        raise UserError(f"{path} holds a single run. Choose another hydra.sweep.dir")
    planner = Planner(sweep)
    jobs: dict[RunFolder, RunSpec] = {}
    if sweep.hydra.sweeper._target_.endswith(f".{BasicSweeper.__name__}"):
        for number, overrides in enumerate(planner.grid()):
            subfolder, spec = planner.job(number, overrides)
            if (folder := RunFolder(path / subfolder)) in jobs:
                raise UserError(f"Two jobs would share {folder.path}. Change hydra.sweep.subdir")
            check_same_experiment(folder, spec.config)
            jobs[folder] = spec
    else:
        planner.job(0, planner.fixed_overrides())
    write_plan(path, {folder: asdict(job.config) for folder, job in jobs.items()})
    return jobs


class Planner:
    """Composing a config and building an environment are slow, so seeds share both."""

    def __init__(self, sweep: DictConfig) -> None:
        self._sweep = sweep
        self._loader = GlobalHydra.instance().config_loader()
        self._parser = OverridesParser.create(self._loader)
        self._composed: dict[tuple[str, ...], DictConfig] = {}
        self._specs: dict[str, RunSpec] = {}
        layout = OmegaConf.to_yaml(sweep.hydra.sweep)
        self._folders_name_overrides = "override" in layout

    def grid(self) -> list[list[str]]:
        listed = [
            f"{key}={value}" for key, value in (self._sweep.hydra.sweeper.params or {}).items()
        ]
        overrides = self._parser.parse_overrides([*listed, *self._sweep.hydra.overrides.task])
        return BasicSweeper.split_arguments(overrides, max_batch_size=None)[0]

    def fixed_overrides(self) -> list[str]:
        words = self._sweep.hydra.overrides.task
        return [word for word in words if not self._parser.parse_override(word).is_sweep_override()]

    def job(self, number: int, overrides: list[str]) -> tuple[str, RunSpec]:
        seeds = [w for w in overrides if w.startswith("seed=") and not self._folders_name_overrides]
        shared = tuple(word for word in overrides if word not in seeds)
        if shared not in self._composed:
            self._composed[shared] = self._loader.load_sweep_config(self._sweep, list(shared))
            check_shadowing(self._composed[shared])
        composed = self._composed[shared]
        with read_write(composed.hydra.job):
            composed.hydra.job.num = number
        for word in seeds:
            composed.seed = self._parser.parse_override(word).value()
        try:
            config = to_config(composed)
            unseeded = repr(replace(config, seed=0))
            if unseeded not in self._specs:
                self._specs[unseeded] = make_spec(config)
        except UserError as error:
            raise UserError(
                f"{error}\nNo job was started. This one is: {' '.join(overrides)}"
            ) from None
        spec = self._specs[unseeded]
        seeded = replace(spec, config=replace(spec.config, seed=config.seed))
        return str(composed.hydra.sweep.subdir), seeded
