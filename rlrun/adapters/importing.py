"""Finding the code that a config names, as `module:name`.

A config may come from someone else's run folder, so it can name only what its key is for: a class
of the right kind, or a function of the user's own.
"""

import inspect
import re
import sys
import sysconfig
from annotationlib import Format
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from rlrun.errors import UserError, suggest

RUN_MARKS = ("run.json", "sweep.json")


def is_installed(file: Path) -> bool:
    packages = {"site-packages", "dist-packages"} & set(file.parts)
    return bool(packages) or file.is_relative_to(sysconfig.get_path("stdlib"))


def _run_folder_around(path: Path) -> Path | None:
    folders = (path, *path.parents)
    return next((f for f in folders if any(_marks_run(f / mark) for mark in RUN_MARKS)), None)


def _marks_run(file: Path) -> bool:
    return file.is_file() and b'"format_version"' in file.read_bytes()


def import_named_module(name: str, key: str) -> ModuleType:
    words = name.split(".")
    if not all(word.isidentifier() for word in words) or name.endswith(".py"):
        raise UserError(f"{key}: {name} is not a module's name. For envs/maze.py, use envs.maze")
    if "__main__" in words:
        raise UserError(
            f"{key} names code from a script or a notebook. To go on with its run, call "
            "rlrun.train there again with the same folder, and any larger schedule.total_steps."
        )
    here, run = Path.cwd(), _run_folder_around(Path.cwd().joinpath(*words))
    if run and (here / words[0]).exists() | (here / f"{words[0]}.py").exists():
        raise UserError(
            f"{key}: {name} is inside the run folder {run}, which is only data. "
            "If the code is yours, keep it outside."
        )
    if not run and str(here) not in sys.path:
        sys.path.insert(0, str(here))
    for depth in range(1, len(words) + 1):
        prefix = ".".join(words[:depth])
        parent = sys.modules.get(prefix.rpartition(".")[0])
        is_in_package = depth == 1 or hasattr(parent, "__path__")
        if prefix not in sys.modules and not (is_in_package and find_spec(prefix)):
            raise UserError(f"{key}: there is no module {name}. Install it, or work in its folder.")
        module = import_module(prefix)
    return module


def find_named(reference: str, key: str) -> tuple[Any, bool]:
    """What a module holds by that name, and whether it is a function of the user's own."""
    module_name, _, name = reference.rpartition(":")
    if not module_name:
        raise UserError(f"{key}={reference} should have the form module:Name")
    module = import_named_module(module_name, key)
    if not hasattr(module, name):
        names = [name for name, member in vars(module).items() if callable(member)]
        raise UserError(f"{key}={reference}: {module_name} has no {name}. {suggest(name, names)}")
    return getattr(module, name), _is_own_function(getattr(module, name), module)


def load_class(reference: str, key: str, kind: type) -> Any:
    member, _ = find_named(reference, key)
    if not (isinstance(member, type) and issubclass(member, kind)):
        package = re.sub(r"\.(core|modules\.module)$", "", kind.__module__)  # As users know it.
        raise UserError(f"{key}={reference} is not a subclass of {package}.{kind.__name__}.")
    return member


def load_function(reference: str, key: str, own_only: bool = False) -> Any:
    """What the user has just typed may be any function. What a folder names may not."""
    member, is_own = find_named(reference, key)
    if not callable(member):
        raise UserError(f"{key}={reference} is not a function.")
    if own_only and not is_own:
        raise UserError(
            f"A run's folder names {key}={reference}, which is not a function of your own under "
            "the working directory. To use it, launch the same command into that folder."
        )
    return member


def _is_own_function(member: Any, module: ModuleType) -> bool:
    if not inspect.isfunction(member):
        return False
    # Both, since a module of the user's own may hold any function that it imported.
    homes = module, sys.modules.get(member.__module__)
    files = [Path(getattr(home, "__file__", None) or "/").resolve() for home in homes]
    here = Path.cwd().resolve()
    return all(
        file.is_relative_to(here) and not is_installed(file) and not _run_folder_around(file)
        for file in files
    )


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """A user's annotations may name what only a type checker imports."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def check_arguments(creator: Any, what: str, key: str, *args: Any, **kwargs: Any) -> None:
    try:
        signature_of(creator).bind(*args, **kwargs)
    except TypeError as error:
        raise UserError(
            f"{key} do not suit {what}: {error}. Set each as +{key}.NAME=VALUE"
        ) from None
