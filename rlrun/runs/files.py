"""Writing files so that a crash or a full disk leaves the previous version whole."""

import errno
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rlrun.errors import UserError

PARTIAL_SUFFIX = ".partial"
WAITS = (0.01, 0.03, 0.1, 0.3, 1, 3)  # Seconds.
# How a network or a container's file system says that it has no locks, or cannot sync.
UNSUPPORTED = (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL)


def patiently[T](action: Callable[[], T]) -> T:
    """Windows refuses a file for as long as another program has it open, as a reader may."""
    for wait in WAITS:
        try:
            return action()
        except PermissionError:
            time.sleep(wait)
    return action()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name the path in any error from the file system."""
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}.") from error


def sync(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in UNSUPPORTED:
            raise


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once all of it is on the disk."""
    partial = path.with_name(path.name + PARTIAL_SUFFIX)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                sync(file.fileno())
            patiently(lambda: partial.replace(path))
        finally:
            partial.unlink(missing_ok=True)
        # Windows cannot open a folder, and nor can a user who may write there but not list it.
        with suppress(PermissionError), ExitStack() as stack:
            folder = os.open(path.parent, os.O_RDONLY)
            stack.callback(os.close, folder)
            sync(folder)
