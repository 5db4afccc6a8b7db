"""`rlrun [OVERRIDE...]` and `rlrun -m`: Hydra composes the config, and calls back to here."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import hydra
from hydra._internal.utils import get_args_parser
from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig

from rlrun.cli.composing import check_shadowing, register_with_hydra, to_config
from rlrun.cli.conf import CONF
from rlrun.cli.hydra_errors import explaining_hydra_errors
from rlrun.errors import UserError
from rlrun.runs.folder import RunFolder

# A sweep begins in Hydra's callback and ends when Hydra returns or raises, which this spans.
_sweep_scope = ExitStack()


def run(argv: list[str]) -> None:
    warnings.filterwarnings("ignore", r"(?s).*Hydra 1\.5")  # Advice for rlrun, not for its users.
    register_with_hydra(callback=f"{__name__}.Preflight")
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors instead of printing them.
    # Hydra wants its overrides together, and people put flags among them.
    sys.argv[1:] = sorted(argv, key=_is_override)
    _check_flags()
    with _sweep_scope, explaining_hydra_errors():
        try:
            hydra.main(str(CONF), "config", version_base="1.3")(task)()
        except Refusal as refusal:
            raise refusal.args[0] from None


def _is_override(word: str) -> bool:
    return word.startswith("~") or ("=" in word and not word.startswith("-"))


def _check_flags() -> None:
    flags, unknown = get_args_parser().parse_known_args()
    if unknown:
        raise UserError(f"unrecognized arguments: {' '.join(unknown)}. See: rlrun --help")
    if flags.multirun and (flags.cfg or flags.info):
        raise UserError("--cfg and --info describe one run. Leave out -m, and name single values.")


def task(composed: DictConfig) -> float | None:
    from rlrun.cli.single import train_one
    from rlrun.training.spec import make_spec

    launch = HydraConfig.get()
    path = Path(launch.runtime.output_dir)
    folder = RunFolder(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    if launch.mode == RunMode.MULTIRUN:
        from rlrun.cli.worker import sweep_job

        return sweep_job(lambda: make_spec(to_config(composed)), folder)
    train_one(make_spec(to_config(composed)), folder)
    return None


class Preflight(Callback):
    """Finds mistakes before Hydra makes a folder for them."""

    def on_run_start(self, config: DictConfig, **kwargs: Any) -> None:
        with _past_hydra():
            check_shadowing(config)
            parsed = to_config(config)

            from rlrun.training.job import claim_folder
            from rlrun.training.spec import make_spec

            claim_folder(RunFolder(Path(config.hydra.run.dir)), make_spec(parsed).config)

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        with _past_hydra():
            from rlrun.cli.planning import plan_sweep
            from rlrun.cli.sweep import supervising, worker_count

            jobs = plan_sweep(config)
            # What joblib makes of n_jobs=-1. Hydra 1.4 forbids changing the launcher's config here.
            os.environ["LOKY_MAX_CPU_COUNT"] = str(worker_count(jobs))
            _sweep_scope.enter_context(supervising(Path(config.hydra.sweep.dir), jobs))


class Refusal(BaseException):
    pass


@contextmanager
def _past_hydra() -> Iterator[None]:
    """Hydra turns an Exception in a callback into a warning, and carries on."""
    try:
        yield
    except Exception as error:
        raise Refusal(error) from None
