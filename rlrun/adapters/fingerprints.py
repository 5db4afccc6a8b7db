"""Short digests that tell whether the user's code is what it was."""

import ast
import hashlib
import inspect
import sys
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

from rlrun.adapters.attributes import GENERATORS, pack
from rlrun.adapters.importing import is_installed

# These give an environment a new id when its rules change.
VERSIONED_BY_ID = ("gymnasium", "rlrun", "ale_py")


def digest(parts: Iterable[object]) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(part if isinstance(part, bytes) else repr(part).encode())
    return total.hexdigest()[:8]


def code_fingerprint(modules: Iterable[str], defined: Iterable[Any] = ()) -> str | None:
    """Of these modules and the user's own that they import, and of classes and functions.

    Comments and layout do not count. An installed package counts by its version.
    """
    pending = set(modules)
    parts = [part for item in defined for part in _definition(item, pending, [])]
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
    return digest([*parts, *sorted(sources.values())]) if parts or sources else None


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


def _definition(item: Any, modules: set[str], seen: list[Any]) -> Iterator[object]:
    """The text of what a script or a notebook defines. Its other lines may change freely."""
    for wrapped in ("fget", "func", "__func__"):  # Properties, static methods and the like.
        item = getattr(item, wrapped, item)
    if not (inspect.isfunction(item) or inspect.isclass(item)):
        with suppress(TypeError):
            yield pack(item)
    elif _file(item.__module__) and "<" not in item.__qualname__:
        modules.add(item.__module__)
    elif item not in seen:
        seen.append(item)
        named = vars(item)
        if inspect.isfunction(item):
            text, named = _text_and_names(inspect.unwrap(item))
            yield text
        for part in [*getattr(item, "__bases__", ()), *_fixed(named)]:
            yield from _definition(part, modules, seen)


def _text_and_names(function: Any) -> tuple[object, dict[str, Any]]:
    """A function's source, and what it reads from around it."""
    around = inspect.getclosurevars(function)
    with suppress(OSError, SyntaxError):
        if function.__name__ != "<lambda>":  # Whose source is the whole line that it stands in.
            text = ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function))))
            return text, {**around.globals, **around.nonlocals}
    code = function.__code__
    constants = [value for value in code.co_consts if not inspect.iscode(value)]
    return (code.co_code, code.co_names, constants), {**around.globals, **around.nonlocals}


def _fixed(named: Any) -> list[Any]:
    """Seeds must pool, and a list in lower case is more likely a log than a constant."""

    def counts(name: str, value: Any) -> bool:
        is_log = name.islower() and isinstance(value, list | dict | set)
        is_noise = name.startswith("__") or "seed" in name.lower() or type(value) in GENERATORS
        return callable(value) or not (is_log or is_noise)

    return [value for name, value in sorted(named.items()) if counts(name, value)]
