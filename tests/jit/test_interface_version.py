"""The kernel names a version of XLA's interface, and XLA drops old ones."""

import ctypes

import pytest
from helpers import run_python

from game2048 import _core

WITH_A_REFUSED_HANDLER = """
import ctypes, warnings, jax, game2048

handler = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(lambda frame: None)  # version 0.0
game2048._core.xla_step_handler = lambda: jax.ffi.pycapsule(handler)
from game2048.jax import Game2048

expected = game2048.Game2048(2)
expected.reset(seed=7)
board = expected.step(0)[0]
for backend in ("xla", None):
    env = Game2048(2, backend=backend)
    with warnings.catch_warnings(record=True) as caught:
        assert (env.step(env.init(jax.random.key(7)), 0).exponents == board).all()
    print(backend, sum("cannot call the kernel" in str(each.message) for each in caught))
"""


def test_a_jax_that_refuses_the_kernel_plays_the_same_games_and_says_so():
    result = run_python("-c", WITH_A_REFUSED_HANDLER)
    assert result.stdout.splitlines() == ["xla 0", "None 1"], result.stderr


@pytest.mark.parametrize(
    ("xla", "answer"), [(None, (0, 1)), ((0, 3), (0, 3)), ((0, 99), (0, 6)), ((1, 0), (0, 6))]
)
def test_the_handler_names_the_newest_version_that_both_know(xla, answer):
    # XLA's structs, in which a version is the seventh or the ninth int and the one after it.
    metadata, api = (ctypes.c_int * 12)(), (ctypes.c_int * 16)(*[0] * 8, *xla or ())
    extension = (ctypes.c_size_t * 4)(32, 1, 0, ctypes.addressof(metadata))
    frame = (ctypes.c_size_t * 24)(192, ctypes.addressof(extension))
    frame[2] = ctypes.addressof(api) if xla else 0

    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    handler = pointer_of(_core.xla_step_handler(), b"xla._CUSTOM_CALL_TARGET")
    assert ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(handler)(frame) is None
    assert tuple(metadata[6:8]) == answer
