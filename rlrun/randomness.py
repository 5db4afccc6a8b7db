"""Seeds for each use of randomness in a run, and the global generators that user code draws on."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, get_args

import numpy as np

Use = Literal[
    "network", "agent", "training", "evaluation", "globals", "contest", "confirmation", "guide"
]

# Seeds start here, far from the small ones that `rlrun eval` plays, and stay below 2**31.
FIRST = 2**30


def derive_seed(seed: int, use: Use, index: int = 0) -> int:
    sequence = np.random.SeedSequence(seed, spawn_key=(get_args(Use).index(use), index))
    return FIRST + int(sequence.generate_state(1)[0]) % (FIRST // 2)


def _torch_generators() -> list[Any]:
    """Loading torch takes a second, and nothing can draw on it before that."""
    if not (torch := sys.modules.get("torch")):
        return []
    gpu = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
    return [torch.default_generator, *(torch.cuda.default_generators[index] for index in gpu)]


def seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)
    for generator in _torch_generators():
        generator.manual_seed(seed % 2**63)


def global_state() -> dict[str, Any]:
    tensors = [generator.get_state().numpy() for generator in _torch_generators()]
    return {"random": random.getstate(), "numpy": np.random.get_state(), "torch": tensors}


def set_global_state(state: dict[str, Any]) -> None:
    random.setstate(state["random"])
    np.random.set_state(state["numpy"])
    for generator, values in zip(_torch_generators(), state["torch"], strict=False):
        generator.set_state(sys.modules["torch"].from_numpy(values))


@contextmanager
def globals_put_back() -> Iterator[None]:
    state = global_state()
    try:
        yield
    finally:
        set_global_state(state)
