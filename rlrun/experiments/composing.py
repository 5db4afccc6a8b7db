"""Overrides and YAML files -> configs. The only module that knows Hydra."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from threading import RLock
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.object_type import ObjectType
from hydra.core.override_parser import types
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rlrun.config import Config, flatten
from rlrun.errors import UserError, suggest
from rlrun.experiments.overrides import MOST_JOBS, Choice, Override, Picks, Span, words_of
from rlrun.experiments.user_yaml import read_yaml
from rlrun.presets import CONF, GROUPS, choices

_hydra_in_use = RLock()
_users_keys: dict[str, str] = {}  # What the user's own files set, in the composition under way.

# Settings that only Hydra's own launcher acts on: what rlrun does anyway, and what to do instead.
UNHEEDED = {
    "job.env_set": (None, "Set the variables in the shell, which jobs inherit."),
    "job.chdir": (None, "Leave it out: jobs work in the folder that they were launched from."),
    "output_subdir": (".hydra", "Leave it out."),
    "callbacks": (None, "Give rlrun.train a callback."),
    "verbose": (None, "Leave it out."),
}


class UserFiles(ConfigSource):
    """Hydra's own reader misses a header behind a byte order mark or `---`, and has no limits."""

    @staticmethod
    def scheme() -> str:
        return "rlrun"

    def _file(self, name: str) -> Path:
        return Path(self.path, name.removesuffix(".yaml") + ".yaml")

    def load_config(self, config_path: str) -> ConfigResult:
        text, package = read_yaml(self._file(config_path))
        config = OmegaConf.create(text)
        section = (package or config_path.rpartition("/")[0]).replace("_global_", "")
        values: Any = OmegaConf.to_container(config)
        settings = {key: value for key, value in values.items() if key not in ("defaults", "hydra")}
        _users_keys.update(flatten(settings, section and f"{section}."))
        return ConfigResult(self.provider, self.full_path(), config, {"package": package})

    def available(self) -> bool:
        return self.is_group("")

    def is_group(self, config_path: str) -> bool:
        return Path(self.path, config_path).is_dir()

    def is_config(self, config_path: str) -> bool:
        return self._file(config_path).is_file()

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        pattern = "*/" if results_filter == ObjectType.GROUP else "*.yaml"
        return sorted(file.stem for file in Path(self.path, config_path).glob(pattern))


# Plain values rather than the dataclasses, whose types Hydra would hold against 1e5.
_DEFAULTS = {
    key: value for key, value in asdict(Config()).items() if key not in ("code", "derived")
}
ConfigStore.instance().store("rlrun_defaults", _DEFAULTS)


@dataclass
class Composed:
    """One composition, in which values can be changed far more quickly than by composing again."""

    tree: DictConfig
    groups: dict[str, str]
    from_files: dict[str, Any]

    def set(self, key: str, value: Any) -> None:
        # Hydra's resolver reads a global that only its launcher sets. This tree has the same node.
        if "${hydra:" in repr(value):
            value = json.loads(json.dumps(value).replace("${hydra:", "${hydra."))
        with _explaining_errors():
            OmegaConf.update(self.tree, key, value, merge=False, force_add=True)

    def get(self, key: str) -> Any:
        with _explaining_errors():
            node = OmegaConf.select(self.tree, key, throw_on_missing=True)
            if not OmegaConf.is_config(node):
                return node
            return OmegaConf.to_container(node, resolve=True, throw_on_missing=True)

    def settings(self) -> dict[str, Any]:
        return {str(key): self.get(str(key)) for key in self.tree if key != "hydra"}

    def as_yaml(self, part: str, package: str | None, resolve: bool) -> str:
        keys = [
            str(key) for key in self.tree if part == "all" or (key == "hydra") == (part == "hydra")
        ]
        with _explaining_errors():
            shown = OmegaConf.select(self.tree, package) if package else None
            if package and not OmegaConf.is_config(shown):
                return f"{self.get(package)}\n"
            return OmegaConf.to_yaml(
                shown or OmegaConf.masked_copy(self.tree, keys), resolve=resolve
            )


@dataclass
class Composer:
    folders: list[Path] = field(default_factory=list)  # Of the user's own files.
    name: str = "config"
    root: Path | None = None  # In place of the built-in files, for the config of that name.

    def __post_init__(self) -> None:
        self.folders = [folder.resolve() for folder in self.folders]
        self.root = self.root and self.root.resolve()
        for folder in filter(None, [*self.folders, self.root]):
            if not folder.is_dir():
                raise UserError(f"The config folder {folder} does not exist.")

    def flags(self) -> list[str]:
        """As the command line gives them."""
        flags: list[Any] = [("-cp", self.root), *(("-cd", folder) for folder in self.folders)]
        flags += [("-cn", self.name)] * (self.name != "config")
        return [str(word) for flag in flags if flag[1] for word in flag]

    def parse(self, words: Sequence[str]) -> list[Override]:
        with _explaining_errors():
            parsed = OverridesParser.create().parse_overrides(list(words))
            return [self._as_plain_data(override) for override in parsed]

    def _as_plain_data(self, override: types.Override) -> Override:
        key, prefix, value = override.key_or_group, override.get_key_element(), override.value()
        if not override.is_sweep_override():
            text = "" if override.value_type is None else override.get_value_element_as_str()
            return Override(key, prefix, [Choice(text, value)])
        log = "log" in getattr(value, "tags", ())
        if isinstance(value, types.IntervalSweep):
            step = 1 if "int(" in str(override.input_line) else None
            return Override(
                key, prefix, [], True, Span(value.start or 0, value.end or 0, step, log)
            )
        if isinstance(value, types.Glob):
            files = (file for root in (CONF, *self.folders) for file in (root / key).glob("*.yaml"))
            texts = value.filter(sorted({file.stem for file in files}))
            return Override(key, prefix, [Choice(text, text) for text in texts], True)
        if isinstance(value, types.RangeSweep):
            numbers = list(islice(value.range(), MOST_JOBS + 1))
            if not 0 < len(numbers) <= MOST_JOBS:
                raise UserError(f"{override.input_line} must have from 1 to {MOST_JOBS:,} values.")
            step = type(numbers[0])(value.step)
            span = Span(min(numbers), max(numbers), abs(step), log)
            return Override(key, prefix, [Choice(repr(n), n) for n in numbers], True, span)
        singles = self.parse([f"{prefix}={text}" for text in override.sweep_string_iterator()])
        return Override(key, prefix, [single.choices[0] for single in singles], True)

    def compose(self, picks: Picks) -> Composed:
        # Whether a file has already set one of these, the plus means the same to the user.
        words = [re.sub(r"^\+(?=\w+\.\w*kwargs\.)", "++", word) for word in words_of(picks)]
        words = [re.sub(r"^\+(?=recipe=)", "", word) for word in words]
        holders = (f for f in (CONF, *self.folders) if (f / f"{self.name}.yaml").exists())
        root = self.root or next(holders, CONF)
        others = [f"rlrun://{f}" for f in self.folders] + [f"file://{CONF}"] * (root != CONF)
        quoted = ",".join(
            types.QuotedString(path, types.Quote.single).with_quotes() for path in others
        )
        with _explaining_errors(), _own_hydra(root):
            _users_keys.clear()
            search = [f"hydra.searchpath=[{quoted}]"] if others else []
            try:
                tree = hydra.compose(self.name, [*search, *words], return_hydra_config=True)
            except KeyError as error:
                raise UserError(f"hydra.job.env_copy names {error}, which is not set.") from None
            composed = Composed(tree, dict(tree.hydra.runtime.choices), dict(_users_keys))
        OmegaConf.set_readonly(tree.hydra, False)
        values: Any = OmegaConf.to_container(tree)
        for key, value in flatten(values):
            if "${hydra:" in repr(value):
                composed.set(key, value)
        variables = composed.get("hydra.job.env_set").items()  # With those of env_copy.
        composed.set("hydra.job.env_set", dict(variables - os.environ.items()))  # Not inherited.
        for key, (usual, fix) in UNHEEDED.items():
            if (composed.get(f"hydra.{key}") or None) != usual:
                raise UserError(f"hydra.{key} would have no effect. {fix}")
        if root == CONF:
            self._check_shadowing(composed)
        return composed

    def _check_shadowing(self, composed: Composed) -> None:
        """Hydra prefers a built-in file to the user's of the same name, and does not say so."""
        used = ["config.yaml", *(f"{group}/{name}.yaml" for group, name in composed.groups.items())]
        for own, name in ((folder / name, name) for folder in self.folders for name in used):
            built_in = CONF / name
            if own.is_file() and built_in.is_file() and own.read_bytes() != built_in.read_bytes():
                raise UserError(
                    f"{own} is hidden by rlrun's built-in {name}. Give it another name."
                )


@contextmanager
def _own_hydra(root: Path) -> Iterator[None]:
    """The caller may be a Hydra application itself."""
    with _hydra_in_use:
        theirs = GlobalHydra.instance().hydra
        GlobalHydra.instance().clear()
        try:
            Plugins.instance().register(UserFiles)
            hydra.initialize_config_dir(str(root), "rlrun")
            yield
        finally:
            GlobalHydra.instance().clear()
            if theirs:
                GlobalHydra.instance().initialize(theirs)


def ask_hydra() -> None:
    """Have Hydra answer one of its own flags on the command line, such as --info."""
    os.environ["HYDRA_FULL_ERROR"] = "1"  # It then raises its errors instead of printing them.
    with _explaining_errors(), suppress(SystemExit):
        hydra.main(str(CONF), "config")(print)()


@contextmanager
def _explaining_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, RecursionError) as error:
        raise UserError(_explain(error)) from None


def _explain(error: Exception) -> str:
    """Hydra's complaint, cut down to the key, the cause and the fix."""
    text = str(error).strip()
    if isinstance(error, RecursionError):
        return "An override is nested too deeply."
    if isinstance(error, MissingConfigException) and error.missing_cfg_file:
        group, _, choice = error.missing_cfg_file.rpartition("/")
        if options := error.options or (group in GROUPS and choices(group)):
            return f"{group}={choice} is not a choice. {suggest(choice, options)}"
    if isinstance(error, OverrideParseException):
        return (
            f"Cannot read the override {error.override[:200]}. Write it as key=value, and quote a "
            "value with spaces, `=` or non-ASCII letters twice: key=\"'the value'\""
        )
    if unknown := re.match(r"Could not override '([^']+)'", text):
        key = unknown[1]
        if key == "search" or "kwargs." in key:
            return f"{key} is an addition, so it takes a plus: +{key}=..."
        mappings = "env.kwargs", "env.eval_kwargs", "network.kwargs"
        keys = [*GROUPS, *dict(flatten(_DEFAULTS)), *mappings]
        if key not in keys:
            return (
                f"There is no setting {key}. {suggest(key, keys, 'See them all: rlrun --cfg job')}"
            )
    if isinstance(error, OmegaConfBaseException) and error.full_key:
        if late := re.search(r"hydra\.(job\.num|job\.id|runtime\.output_dir)", text):
            return f"{error.full_key} cannot use {late[0]}, which follows from the job's settings."
        return f"{error.full_key}: {text.splitlines()[0]}"
    cause = str(error.__cause__ or "").partition("\n")[0]
    return " ".join([*text.splitlines()[:2], cause]).strip()
