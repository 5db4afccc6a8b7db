"""Short digests that tell whether the user's code, or an environment's state, is what it was."""

import ast
import hashlib
import inspect
import random
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from importlib import metadata
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np
from gymnasium import Space

from rlrun.adapters.importing import is_installed

# These give an environment a new id when its rules change.
VERSIONED_BY_ID = ("gymnasium", "rlrun", "ale_py")
DEEPEST = 5


def _digest(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return digest.hexdigest()[:8]


def code_fingerprint(modules: Iterable[str], given: Any = None) -> str | None:
    """Of these modules, the user's own that they import, and a factory given from Python.

    Comments and layout do not count. An installed package counts by its version.
    """
    pending = set(modules)
    parts = list(_code(given, pending, set())) if given else []
    packages = {name.partition(".")[0] for name in pending} - set(VERSIONED_BY_ID)
    files = {name: _file(name) for name in sorted(packages)}
    parts += [_version(name) for name, file in files.items() if file and is_installed(file)]
    sources: dict[str, str] = {}
    seen: set[str] = set()
    while pending:
        seen.add(name := pending.pop())
        if name.partition(".")[0] in VERSIONED_BY_ID:
            continue
        if (file := _file(name)) and file.suffix == ".py" and not is_installed(file):
            tree = ast.parse(file.read_bytes())
            sources[name] = ast.unparse(tree)
            pending |= set(_imports(tree, name, file)) - seen
    return _digest([*parts, *sorted(sources.values())]) if parts or sources else None


def _file(name: str) -> Path | None:
    """Found without importing the module, or any package above it."""
    top, *below = name.split(".")
    with suppress(ValueError):  # It was made at run time, and has no file.
        if top != "__main__" and (spec := find_spec(top)):
            if not below:
                return Path(spec.origin) if spec.origin and spec.has_location else None
            folders = [Path(root, *below) for root in spec.submodule_search_locations or ()]
            files = (f for at in folders for f in (at / "__init__.py", at.with_suffix(".py")))
            return next((file for file in files if file.is_file()), None)
    return None


@cache
def _version(package: str) -> str:
    if version := getattr(sys.modules.get(package), "__version__", None):
        return str(version)
    return " ".join(map(metadata.version, metadata.packages_distributions().get(package, [])))


def _imports(tree: ast.AST, name: str, file: Path) -> Iterator[str]:
    package = name if file.name == "__init__.py" else name.rpartition(".")[0]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


def _code(value: Any, modules: set[str], seen: set[int]) -> Iterator[object]:
    """A notebook has no files, so go by the bytecode, and by whatever that names."""
    if inspect.ismodule(value):
        modules.add(value.__name__)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names
        yield from (part for constant in value.co_consts for part in _code(constant, modules, seen))
    elif isinstance(value, partial):
        yield from _code(value.func, modules, seen)
        yield from _plain([value.args, value.keywords])
    elif not (inspect.isfunction(value) or inspect.isclass(value)):
        yield from _plain(value)
    elif _file(value.__module__) and "<" not in value.__qualname__:
        modules.add(value.__module__)
    elif id(value) not in seen:
        seen.add(id(value))
        if inspect.isclass(value):
            own = (
                item for key, item in vars(value).items() if key == "__init__" or key[:2] != "__"
            )
            named = [*value.__bases__, *own]
        else:
            outer = inspect.getclosurevars(value)
            named = [value.__code__, value.__defaults__, *outer.nonlocals.values()]
            named += [item for _, item in sorted(outer.globals.items())]
        yield from (part for item in named for part in _code(item, modules, seen))


def state_fingerprint(env: Any) -> str:
    """Of the plain attributes of an environment and its wrappers."""
    layers = [env]
    while layers[-1] is not env.unwrapped:
        layers.append(layers[-1].env)
    seen = set(map(id, layers))
    return _digest(part for layer in layers for part in _plain(vars(layer), seen=seen))


def _plain(value: Any, depth: int = 0, seen: set[int] | None = None) -> Iterator[object]:
    seen = set() if seen is None else seen
    if value is None or isinstance(value, int | float | str | bytes | np.generic):
        yield value
    elif isinstance(value, np.ndarray) and value.dtype.kind != "O":
        yield value.tobytes()
    elif isinstance(value, np.random.Generator):
        yield value.bit_generator.state
    elif isinstance(value, np.random.RandomState):
        yield from _plain(value.get_state())
    elif isinstance(value, random.Random):
        yield value.getstate()
    elif isinstance(value, Space):  # Its generator is seeded by the clock, and seldom used.
        return
    elif isinstance(value, set | frozenset):
        yield sorted(_digest(_plain(item, depth + 1)) for item in value)
    elif depth < DEEPEST and id(value) not in seen:
        if isinstance(value, Mapping):
            value = list(value.items())
        elif not isinstance(value, list | tuple | deque):
            seen.add(id(value))
            is_object = not (inspect.ismodule(value) or inspect.isroutine(value))
            value = list(getattr(value, "__dict__", {}).values()) if is_object else []
        for item in value:
            yield from _plain(item, depth + (not isinstance(item, tuple)), seen)
