"""Checkpoint files: plain data and tensors only, so that opening one can run no code."""

import io
import pickle
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from rlrun.errors import UserError
from rlrun.runs.files import replacing
from rlrun.runs.folder import FORMAT_VERSION, check_format
from rlrun.runs.migrations import upgrade_checkpoint

# What a file with the wrong bytes in it, or the wrong contents, can cause.
SYMPTOMS = (
    *(zipfile.BadZipFile, pickle.UnpicklingError, EOFError, OSError, RuntimeError),
    *(ValueError, TypeError, LookupError, AttributeError, OverflowError),
)


def save_checkpoint(path: Path, contents: dict[str, Any]) -> None:
    # Through memory, because torch would report a full disk as a failed assertion.
    buffer = io.BytesIO()
    tensors = _convert(contents, np.ndarray, torch.from_numpy)
    torch.save({"format_version": FORMAT_VERSION, **tensors}, buffer)
    with replacing(path) as file:
        file.write(buffer.getbuffer())


def load_checkpoint(path: Path) -> dict[str, Any]:
    """Tensors come back as NumPy arrays."""
    with reading(path):
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():  # torch writes checksums, but does not check them.
                raise ValueError
        contents = torch.load(path, map_location="cpu", weights_only=True)
        check_format(path, contents)
        return upgrade_checkpoint(_convert(contents, torch.Tensor, torch.Tensor.numpy))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, PermissionError) as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except SYMPTOMS as error:
        raise UserError(
            f"{path} is damaged, or is not a checkpoint of this run. Restore it from a copy."
        ) from error


def _convert(value: Any, kind: type, conversion: Callable[[Any], Any]) -> Any:
    if isinstance(value, kind):
        return conversion(value)
    if isinstance(value, dict):
        return {key: _convert(item, kind, conversion) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_convert(item, kind, conversion) for item in value)
    return value.item() if isinstance(value, np.generic) else value
