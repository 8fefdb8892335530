"""OpenCL programs whose inlined copies would multiply."""

import functools

import numpy as np
import pytest

from sunlit.compiler import inlining, opencl, types
from sunlit.compiler.frontend import translate_entry
from support.kernels import OpenCl, define


@functools.cache
def doubling(levels):
    """Each function calls the last one twice, and the first adds a number of the table's."""
    source = "@resources\nclass Table:\n    step: int\n    values: Buffer[int]\n"
    source += "@kernel\ndef f0(t: Table, x: int) -> int:\n    return x + t.step\n"
    for i in range(levels):
        source += (
            f"@kernel\ndef f{i + 1}(t: Table, x: int) -> int:\n    return f{i}(t, f{i}(t, x))\n"
        )
    source += "@kernel\ndef entry(t: Table) -> None:\n    for i in parallel(len(t.values)):\n"
    scope = define(f"{source}        t.values[i] = f{levels}(t, i)")
    return scope["entry"], scope["Table"]


@pytest.mark.parametrize(("levels", "apart"), [(10, 0), (14, 1)])
def test_only_a_large_program_keeps_a_function_apart(levels, apart):
    source = opencl.print_program(translate_entry(doubling(levels)[0], ()))
    assert source.count("\nAPART ") == apart


def test_opencl_calls_a_function_that_is_kept_apart(monkeypatch, tmp_path):
    monkeypatch.setenv("SUNLIT_CACHE", str(tmp_path))
    monkeypatch.setattr(inlining, "MOST_LINES", 100)
    entry, table = doubling(7)
    assert "\nAPART " in opencl.print_program(translate_entry(entry, ()))
    values = types.zeros(int, 9)
    OpenCl().run(entry, table(3, values))
    np.testing.assert_array_equal(values.array, np.arange(9) + 3 * 2**7)
