"""What the language rejects, and how it says so."""

import pytest

from sunlit.compiler.frontend import translate_entry
from sunlit.compiler.source import CompileError
from support.kernels import define

PRELUDE = """@resources
class R:
    data: Buffer[float]
@struct
class S:
    x: float
@kernel
def entry(r: R) -> None:
    n = 1
"""


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("x = [1, 2]", "no such expression"),
        ("assert n", "no such statement"),
        ("print(n)", "print is not a kernel"),
        ("n = 1.5", "expected int, not float"),
        ("x = n + uint(n)", "cannot mix int and uint"),
        ("if n: pass", "expected bool, not int"),
        ("x = 'text'", "str is not a value"),
        ("x = r.data[-1]", "cannot be negative"),
        ("x = r.nothing", "R has no field 'nothing'"),
        ("S(1.0).x = 2.0", "structs are immutable"),
        ("x = 2.0 ** n", "exponent must be a positive whole constant"),
        ("entry(r)", "cannot be recursive"),
        ("x = x + 1", "x is not assigned on every path"),
        ("x = n + 4294967296", "does not fit int"),
        ("for i in parallel(4): n += 1", "n is shared by all iterations"),
        ("for i in parallel(4): break", "cannot leave a parallel loop"),
        ("return 1", "does not match the function's return type"),
    ],
)
def test_an_error_shows_file_line_and_source(code, reason):
    with pytest.raises(CompileError) as error:
        translate_entry(define(f"{PRELUDE}    {code}\n")["entry"], ())
    first, source, _ = str(error.value).splitlines()
    assert first.startswith("<generated")
    assert ">:10: " in first
    assert reason in first
    assert source.strip() == code
