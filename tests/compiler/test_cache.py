import runpy
from pathlib import Path

import numpy as np
import pytest

from sunlit.compiler import cache, native
from sunlit.compiler.fingerprint import fingerprint, source_digest
from sunlit.compiler.language import Buffer
from support.kernels import Native, OpenCl, define


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SUNLIT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_each_key_is_built_once():
    assert cache.cached(["a"], lambda: b"first") == b"first"
    assert cache.cached(["a"], lambda: b"second") == b"first"
    assert cache.cached(["b"], lambda: b"third") == b"third"


def test_a_damaged_entry_is_rebuilt(folder):
    cache.cached(["a"], lambda: b"first")
    [entry] = folder.iterdir()
    entry.write_bytes(entry.read_bytes()[:-1])
    assert cache.cached(["a"], lambda: b"second") == b"second"


def test_a_cache_that_cannot_be_written_is_done_without(folder):
    folder.write_text("a file is in the way")
    assert cache.cached(["a"], lambda: b"built") == b"built"


MODULE = """
from sunlit.compiler.language import Buffer, kernel, resources

OFFSET = 0.0

@resources
class Out:
    values: Buffer[float]

@kernel
def entry(out: Out) -> None:
    out.values[0] = {} + OFFSET
"""


def imported(expression):
    Path("module.py").write_text(MODULE.format(expression))
    return runpy.run_path("module.py")


def result_of(module, backend):
    out = module["Out"](Buffer(np.zeros(1, np.float32)))
    backend().run(module["entry"], out)
    return out.values.array[0]


@pytest.mark.parametrize("backend", [Native, OpenCl])
def test_an_edit_after_import_neither_runs_nor_poisons_the_cache(backend):
    module = imported("1.0")
    Path("module.py").write_text("\n\n" + MODULE.format("22.0"))
    assert result_of(module, backend) == 1
    assert result_of(imported("333.0"), backend) == 333
    assert result_of(imported("1.0"), backend) == 1


@pytest.mark.parametrize("backend", [Native, OpenCl])
def test_a_changed_global_is_compiled_anew(backend):
    module = imported("1.0")
    assert result_of(module, backend) == 1
    module["entry"].__globals__["OFFSET"] = 2.0
    assert result_of(module, backend) == 3


def test_an_unchanged_kernel_is_not_compiled_again(monkeypatch):
    result_of(imported("4.0"), Native)
    monkeypatch.setattr(native, "_compile", None)
    assert result_of(imported("4.0"), Native) == 4


def test_every_type_and_constant_has_a_fingerprint_of_its_own():
    scope = define(
        "@struct\nclass Floats:\n x: float\n@struct\nclass Ints:\n x: int\n"
        "@resources\nclass Table:\n x: float\n@kernel\ndef f(x: float) -> None:\n y = C"
    )
    floats, ints, table, function = (scope[name] for name in ("Floats", "Ints", "Table", "f"))
    prints = []
    for annotation in float, int, Buffer[float], Buffer[int], floats, Buffer[floats], ints, table:
        function.__annotations__["x"] = annotation
        prints.append(fingerprint(function, ()))
    for constant in 1, 1.0, True, scope["uint"](1), floats(1), ints(1), floats(2):
        scope["C"] = constant
        prints.append(fingerprint(function, ()))
    assert len(set(prints)) == len(prints)


def test_a_source_digest_follows_meaning_and_not_layout():
    def digest(body, helper="x", constant=1.0):
        source = "@kernel\ndef g(x: float) -> float:\n return {}\n"
        source += "@kernel\ndef f(x: float) -> float:\n {}"
        return source_digest(define(source.format(helper, body), C=constant)["f"])

    plain = digest("return g(x) * C")
    assert digest("'Why.'\n\n return g( x )*C  # How.") == plain
    assert digest("return g(x) + C") != plain
    assert digest("return g(x) * C", helper="-x") != plain
    assert digest("return g(x) * C", constant=2.0) != plain
