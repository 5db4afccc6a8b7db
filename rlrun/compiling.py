"""Compiling kernels with Numba, and calling them cheaply."""

import hashlib
import inspect
import logging
import re
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from threading import Lock
from types import CodeType
from typing import Any

import numba
import numpy as np
from filelock import FileLock
from numba.extending import intrinsic, register_jitable
from platformdirs import user_cache_path

# These two flags let sums vectorise. Full fastmath would also delete the checks for NaN.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}
SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean}
ARGUMENT_BYTES = 8192  # An array takes under 100.
OWN_SOURCE = Path(__file__).read_bytes()
_compiling = Lock()


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Mark a function that `bind` or another kernel will compile. Its indices go unchecked."""
    return register_jitable(forceinline=True, **OPTIONS)(function)


def inlined[F: Callable[..., Any]](function: F) -> F:
    """A large kernel with one caller. Numba would compile it alone, and again inside that."""
    return numba.njit(inline="always", **OPTIONS)(function)


def bind(function: Callable[..., Any], *fixed: Any) -> Callable[..., Any]:
    """`partial`, compiled for exactly the types of `fixed`.

    Taking in a few arrays costs Numba as long as a small kernel runs. So every array is bound
    here, once, and only numbers are left to give at each call.
    """
    rest = list(inspect.signature(function).parameters.values())[len(fixed) :]
    if unbound := [parameter.name for parameter in rest if parameter.annotation not in SCALARS]:
        raise TypeError(f"{function.__name__} needs {', '.join(unbound)} to be bound.")
    scalars = numba.types.Tuple([SCALARS[parameter.annotation] for parameter in rest])
    compiled = _compile(function, (numba.optional(numba.typeof(fixed)), numba.intp, scalars))
    memory = np.zeros(ARGUMENT_BYTES, np.uint8)
    address = memory.ctypes.data
    compiled(fixed, address, (0,) * len(rest))
    call = partial(compiled, None, address, ())
    bound = (lambda *numbers: compiled(None, address, numbers)) if rest else call
    vars(bound).update(fixed=fixed, memory=memory)  # The address alone would not keep them alive.
    return bound


def compile_failure(error: Exception) -> str:
    """The innermost cause in one of Numba's long errors, and the line that it points at."""
    text = re.sub(r"\x1b\[\d*m", "", str(error))
    cause = re.split(r"Failed in nopython mode pipeline.*\n", text)[-1].strip().splitlines()[0]
    place = re.search(r'File "(.+)", line (\d+)', text)
    return cause.rstrip(".:") + (f" ({place[1]}, line {place[2]})." if place else ".")


@intrinsic
def _store(typing: Any, arguments: Any, address: Any) -> Any:
    """In Numba's own form, at that address."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        native = values[0].type
        if context.get_abi_sizeof(native) > ARGUMENT_BYTES:
            raise TypeError("Too many arrays are bound to one kernel.")
        builder.store(values[0], builder.inttoptr(values[1], native.as_pointer()))

    return numba.void(arguments.type, address), generate


@intrinsic
def _borrow(typing: Any, arguments: Any, address: Any) -> Any:
    """What was stored there, with arrays that nobody counts references to.

    Counting is atomic, and on every view and call it would cost as much as a small network does.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def disown(kind: Any, value: Any) -> Any:
            if isinstance(kind, numba.types.Array):
                place = context.data_model_manager[kind].get_field_position("meminfo")
                return builder.insert_value(value, value.type.elements[place](None), place)
            parts: Any = kind if isinstance(kind, numba.types.BaseTuple) else ()
            for index, part in enumerate(parts):
                item = disown(part, builder.extract_value(value, index))
                value = builder.insert_value(value, item, index)
            return value

        pointer = builder.inttoptr(values[1], context.get_value_type(arguments.type).as_pointer())
        return disown(arguments.type, builder.load(pointer))

    return arguments.type(arguments, address), generate


def _entry(function: Callable[..., Any]) -> Callable[..., Any]:
    """One compilation serves both to bind the arguments, and to call with them."""

    def entry(fixed: tuple | None, address: int, numbers: tuple) -> Any:
        if fixed is not None:
            return _store(fixed, address)  # type: ignore[call-arg]
        return function(*_borrow(fixed, address), *numbers)  # type: ignore[call-arg]

    return entry


@cache
def _compile(function: Callable[..., Any], types: tuple) -> Callable[..., Any]:
    """Numba's cache sees edits only in a kernel's own file, and has no lock. This adds both."""
    digest = hashlib.sha256(OWN_SOURCE + repr((types, _contents(function))).encode()).hexdigest()
    entry = _entry(function)
    with _compiling, ExitStack() as stack:
        root = numba.config.CACHE_DIR  # type: ignore[attr-defined]
        folder = Path(root or user_cache_path("rlrun"), f"{function.__name__}-{digest[:16]}")
        if not folder.exists():
            _explain_the_wait()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / "lock"))
        except OSError:
            return numba.njit(nogil=True, **OPTIONS)(entry).compile(types)
        stack.callback(setattr, numba.config, "CACHE_DIR", root)
        numba.config.CACHE_DIR = str(folder)  # type: ignore[attr-defined]
        return numba.njit(cache=True, nogil=True, **OPTIONS)(entry).compile(types)


@cache
def _contents(function: Callable[..., Any]) -> tuple:
    """A kernel's code, and that of every kernel and constant that it names."""
    named = inspect.getclosurevars(function)
    by_name = sorted({**named.globals, **named.nonlocals}.items())
    values = [inspect.unwrap(value) for _, value in by_name]
    return _instructions(function.__code__), [
        _contents(value) if inspect.isfunction(value) else repr(value)
        for value in values
        if not inspect.ismodule(value)
    ]


def _instructions(code: CodeType) -> tuple:
    constants = [_instructions(each) if inspect.iscode(each) else each for each in code.co_consts]
    return code.co_code, code.co_names, code.co_varnames, constants


@cache
def _explain_the_wait() -> None:
    logging.getLogger("rlrun").warning("Compiling for this machine. Later runs start sooner.")
