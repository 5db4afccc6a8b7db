import gc
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest

from rlrun.compiling import bind, kernel
from tests.running import ENVIRONMENT

KERNELS = """
import sys
import numpy as np
from constants import FACTOR
from rlrun.compiling import bind, inlined, kernel

@inlined
def inner(x):
    return FACTOR * x[1]

@kernel
def outer(x):
    return inner(x)

print(*(bind(outer, np.array([1, 2], dtype))() for dtype in sys.argv[1:]))
"""


@kernel
def corner(array: np.ndarray, row: int):
    return array[row, 0]


def test_an_array_is_always_read_as_what_it_is():
    array = np.arange(6.0).reshape(2, 3)
    for same in (array, np.asfortranarray(array), array.astype(np.int32)):
        assert bind(corner, same)(1) == 3
    with pytest.raises(TypeError, match="needs array to be bound"):
        bind(corner)


def test_a_bound_array_is_shared_and_lives_as_long_as_the_function():
    array = np.zeros((2, 3))
    read, watched = bind(corner, array), weakref.ref(array)
    array[1, 0] = 7
    del array
    gc.collect()
    assert watched() is not None and read(1) == 7
    del read
    assert watched() is None


def start(*dtypes, cache="cache"):
    command = [sys.executable, "-B", "kernels.py", *dtypes]
    environment = ENVIRONMENT | {"NUMBA_CACHE_DIR": cache}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=environment, **pipes)


def test_the_cache_is_never_crossed_or_stale_and_need_not_be_writable():
    Path("kernels.py").write_text(KERNELS)
    Path("constants.py").write_text("FACTOR = 3")
    for process in [start("f8"), start("i1")]:
        assert "Compiling" in process.communicate()[1]
    assert start("i1", "f8").communicate() == ("6 6.0\n", "")
    Path("constants.py").write_text("FACTOR = 5")
    for process in [start("f8"), start("f8", cache="constants.py/no folder can be here")]:
        assert process.communicate()[0] == "10.0\n"
