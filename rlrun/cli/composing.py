"""Telling Hydra about rlrun's settings, and taking a composed config back out of it."""

import secrets
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.core_plugins import file_config_source
from hydra._internal.sources_registry import SourcesRegistry
from hydra.core.config_store import ConfigStore
from hydra.plugins.config_source import ConfigResult
from omegaconf import DictConfig, OmegaConf

from rlrun.cli.conf import CONF
from rlrun.config import Config
from rlrun.errors import UserError
from rlrun.runs.search import OUTPUTS
from rlrun.validation import parse_config


class FileConfigSource(file_config_source.FileConfigSource):
    """Hydra's reader of YAML files, under the name that its registry insists on."""

    def load_config(self, config_path: str) -> ConfigResult:
        file = Path(self.path, self._normalize_file_name(config_path))
        try:
            result = super().load_config(config_path)
        except UnicodeError:
            raise UserError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
        except yaml.YAMLError as error:
            raise UserError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from None
        # Behind a byte order mark, Hydra misses `# @package _global_`.
        result.header = self._get_header_dict(file.read_text("utf-8-sig"))
        return result


def register_with_hydra(callback: str) -> None:
    SourcesRegistry.instance().types["file"] = FileConfigSource
    folder = f"{OUTPUTS}/{time.strftime('%Y-%m-%d_%H%M%S')}_{secrets.token_hex(3)}"
    launch = {
        "run": {"dir": folder},
        "sweep": {"dir": folder},
        "callbacks": {"preflight": {"_target_": callback}},
    }
    # Plain values rather than the dataclasses, whose types Hydra would hold against 1e5.
    ConfigStore.instance().store("general_defaults", asdict(Config()) | {"hydra": launch})


def to_config(composed: DictConfig) -> Config:
    settings = OmegaConf.masked_copy(composed, [str(key) for key in composed if key != "hydra"])
    values: Any = OmegaConf.to_container(settings, resolve=True, throw_on_missing=True)
    return parse_config(values)


def check_shadowing(composed: DictConfig) -> None:
    """Hydra prefers a built-in file to the user's of the same name, and does not say so."""
    runtime = composed.hydra.runtime
    used = {f"{group}/{choice}.yaml" for group, choice in runtime.choices.items()}
    folders = [Path(source.path) for source in runtime.config_sources if source.schema == "file"]
    for built_in in CONF.rglob("*.yaml"):
        name = built_in.relative_to(CONF).as_posix()
        for own in (folder / name for folder in folders):
            if own.is_file() and own.read_bytes() != built_in.read_bytes():
                message = f"{own} is hidden by rlrun's built-in {name}. Give it another name."
                if name in used or name == "config.yaml":
                    raise UserError(message)
                print(f"Warning: {message}", file=sys.stderr)
