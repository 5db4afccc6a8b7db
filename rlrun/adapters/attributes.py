"""The data that an environment and its wrappers hold: reading it, and putting it back.

It is packed into tuples, lists and scalars, which a checkpoint can carry and `==` can compare.
"""

import inspect
import random
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

# A layer's class, how many of that class lie beneath it, and then the keys that lead to a value.
Path = tuple[Any, ...]
Attributes = dict[Path, Any]

DEEPEST = 6
CONTAINERS = {kind.__name__: kind for kind in (list, tuple, deque, set, frozenset)}
GENERATORS: dict[type, Callable[[int], Any]] = {
    np.random.Generator: np.random.default_rng,
    np.random.RandomState: np.random.RandomState,
    random.Random: random.Random,
}


class Place(NamedTuple):
    path: Path
    holder: Any
    key: Any
    packed: Any


def layers(env: gymnasium.Env) -> list[Any]:
    """The innermost first."""
    return [*layers(env.env), env] if isinstance(env, gymnasium.Wrapper) else [env]


def read(env: gymnasium.Env, wanted: Callable[[Any], bool] = lambda layer: True) -> Attributes:
    return {place.path: place.packed for place in places(env, wanted)}


def put(env: gymnasium.Env, values: Attributes) -> None:
    """Only where there is such a value now, since the paths may come from a file."""
    for path, holder, key, _ in list(places(env)) if values else ():
        if path in values:
            with suppress(TypeError, ValueError):  # A tuple holds it, or it has another shape.
                holder[key] = _like(holder[key], unpack(values[path]))


def name_of(path: Path) -> str:
    return f"{path[0]}.{path[2]}"


def places(env: gymnasium.Env, wanted: Callable[[Any], bool] = lambda _: True) -> Iterator[Place]:
    every, counts = layers(env), Counter[str]()
    seen = set(map(id, every))
    for layer in every:
        name = type(layer).__name__
        if wanted(layer):
            yield from _within(vars(layer), (name, counts[name]), seen)
        counts[name] += 1


def _within(holder: Any, above: Path, seen: set[int]) -> Iterator[Place]:
    for index, key in enumerate(list(holder) if isinstance(holder, dict) else range(len(holder))):
        path, value = (*above, key if type(key) in (str, int) else index), holder[key]
        try:
            packed = pack(_plain_form(value))
        except TypeError, RuntimeError:  # Such as a tensor on a GPU, or a list within itself.
            if len(above) < 2 + DEEPEST and id(value) not in seen and _may_hold_data(value):
                seen.add(id(value))
                is_container = isinstance(value, dict | list | tuple | deque)
                inner = value if is_container else getattr(value, "__dict__", {})
                yield from _within(inner, path, seen)
        else:
            yield Place(path, holder, key, packed)


def _may_hold_data(value: Any) -> bool:
    """A space's generator is seeded by the clock, and seldom used."""
    is_code = inspect.ismodule(value) or inspect.isclass(value) or inspect.isroutine(value)
    return not (is_code or isinstance(value, gymnasium.Space | EnvSpec))


def _plain_form(value: Any) -> Any:
    """Of those kinds that `_like` can make again."""
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, tuple):
        return tuple(value)
    if hasattr(type(value), "select_dtypes"):  # A DataFrame.
        return value.select_dtypes("number").to_numpy()
    is_array_like = hasattr(type(value), "__array__") and not isinstance(value, np.generic)
    return np.asarray(value) if is_array_like else value


def _like(present: Any, value: Any) -> Any:
    if isinstance(present, Enum):
        return type(present)[value]
    if hasattr(present, "_make"):  # A named tuple.
        return present._make(value)
    if isinstance(present, deque):
        return deque(value, present.maxlen)
    if hasattr(present, "new_tensor"):
        return present.new_tensor(value)
    if hasattr(present, "iloc"):  # pandas
        table = present.copy()
        table[table.select_dtypes("number").columns if table.ndim == 2 else slice(None)] = value
        return table
    return value


def pack(value: Any) -> Any:
    """Raises TypeError for what is not plain data."""
    kind = type(value)
    if value is None or kind in (bool, int, float, str, bytes):
        return value if value == value else ("nan",)
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind not in "OV":
        tag = "array" if isinstance(value, np.ndarray) else "number"
        return tag, value.dtype.str, value.shape, value.tobytes()
    if kind in (set, frozenset):
        return kind.__name__, sorted(map(pack, value), key=repr)
    if kind in (list, tuple, deque):
        return kind.__name__, list(map(pack, value))
    if kind is dict:
        return "dict", list(map(pack, value.items()))
    if kind is np.random.Generator:
        return "generator", pack(value.bit_generator.state)
    if kind in GENERATORS:
        return "generator", pack(value.getstate() if kind is random.Random else value.get_state())
    raise TypeError(kind)


def unpack(packed: Any) -> Any:
    match packed:
        case ("array" | "number" as tag, dtype, shape, data):
            array = np.frombuffer(data, dtype).reshape(shape).copy()
            return array if tag == "array" else array[()]
        case ("dict", items):
            return dict(map(unpack, items))
        case (tag, items):
            return CONTAINERS[tag](map(unpack, items))
        case ("nan",):
            return float("nan")
    return packed


def tag_of(packed: Any) -> str:
    return packed[0] if isinstance(packed, tuple) else "scalar"
