"""Hydra's complaints about a command line, cut down to the key, the cause and the fix."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf.errors import OmegaConfBaseException

from rlrun.cli.conf import GROUPS, choices
from rlrun.config import Config, flatten
from rlrun.errors import UserError, require_extra, suggest

PLUGINS = {  # A word in the missing config's name: the extra that brings it, and its module.
    "submitit": ("slurm", "hydra_plugins.hydra_submitit_launcher"),
    "optuna": ("optuna", "hydra_plugins.hydra_optuna_sweeper"),
}


@contextmanager
def explaining_hydra_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        raise UserError(_explain(error)) from None


def _explain(error: Exception) -> str:
    text = str(error).strip()
    if isinstance(error, MissingConfigException) and error.missing_cfg_file:
        group, _, choice = error.missing_cfg_file.rpartition("/")
        for word, (extra, module) in PLUGINS.items():
            if word in choice:
                require_extra(extra, module, f"{group}={choice}")
        if options := error.options or (group in GROUPS and choices(group)):
            return f"{group}={choice} is not a choice. {suggest(choice, options)}"
    if isinstance(error, OverrideParseException):
        return (
            f"Cannot read the override {error.override}. Write it as key=value, and quote a value "
            "with spaces, `=` or non-ASCII letters twice: key=\"'the value'\""
        )
    if unknown := re.match(r"Could not override '([^']+)'", text):
        key = unknown[1]
        if key == "recipe" or key.startswith("env.kwargs."):
            return f"{key} is an addition, so it takes a plus: +{key}=..."
        keys = [*GROUPS, *dict(flatten(asdict(Config())))]
        if key not in keys:
            return f"There is no setting {key}. {suggest(key, keys)}"
    if ambiguous := re.match(r"Ambiguous value for argument '(.+)'", text):
        return f"{ambiguous[1]} has several values. To sweep, add -m. For a list, write [a,b]."
    if isinstance(error, OmegaConfBaseException) and error.full_key:
        return f"{error.full_key}: {text.splitlines()[0]}"
    cause = str(error.__cause__ or "").partition("\n")[0]
    return " ".join([*text.splitlines()[:2], cause]).strip()
