"""Stages are compiled apart: once, side by side, and only when they have changed."""

import logging
import os
import re
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

import sunlit
from sunlit.compiler import native, notices, workers
from sunlit.compiler.frontend import translate_entry
from sunlit.compiler.language import Buffer, Cases, Flag
from sunlit.compiler.llvm import codegen, modules, printer
from sunlit.compiler.source import CompileError
from sunlit.kernels.recipes import recipe_of
from support.kernels import Native, define

DOUBLE = Flag("doubling")
SOURCE = """
@struct
class State:
    x: float
    kept: float
    cleared: float

@resources
class Out:
    values: Buffer[float]

@stage
def first(state: State) -> State:
    return State(state.x * 2.0 if DOUBLE else state.x * 3.0, state.kept, 0.0)

@stage
def second(out: Out, index: int, state: State) -> float:
    out.values[index] = state.x + state.kept + state.cleared + {offset}
    return state.x + 1.0

@kernel
def entry(out: Out) -> None:
    for index in parallel(len(out.values)):
        second(out, index, first(State(out.values[index], 100.0, 7.0)))
"""


@pytest.fixture(autouse=True)
def _fresh(tmp_path, monkeypatch, small_stages):
    monkeypatch.setenv("SUNLIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(native, "_loaded", {})
    monkeypatch.setattr(notices, "_wait", None)


def program(offset=0.0):
    return define(SOURCE.format(offset=offset), DOUBLE=DOUBLE)


def run(scope, flags=()):
    out = scope["Out"](Buffer(np.arange(21, dtype=np.float32)))
    Native().run(scope["entry"], out, flags=flags)
    return out.values.array


def texts(scope, flags=()):
    found = []
    entry = translate_entry(scope["entry"], flags)
    modules.print_modules(entry, printer.Options(8, False, True), lambda x, _: found.append(x))
    return {re.search(r'define \S+ @"?(\w+)', text)[1]: text for text in found}


def test_a_stage_keeps_its_effects_when_its_result_is_unused():
    assert (run(program()) == 3 * np.arange(21) + 100).all()


def test_only_the_stage_that_changed_is_compiled_again(monkeypatch):
    monkeypatch.setattr(workers, "can_start_python", lambda: False)
    built = []
    assemble = codegen.assemble
    monkeypatch.setattr(codegen, "assemble", lambda *x: built.append(x[0]) or assemble(*x))
    run(program())
    assert len(built) == 3
    assert (run(program(), [DOUBLE]) == 2 * np.arange(21) + 100).all()
    assert (run(program(offset=5.0)) == 3 * np.arange(21) + 105).all()
    assert [re.search(r'define \S+ @"(\w+)', text)[1] for text in built[3:]] == ["first", "second"]


def test_words_that_only_pass_through_or_are_constant_are_not_passed():
    header = re.search(r"define .*", texts(program())["first"])[0]
    assert header.count("float") == 1
    assert "= type {<8 x float>}" in texts(program())["first"]


def test_stages_are_built_by_other_processes_that_end_with_the_compile(monkeypatch):
    own = []
    assemble = codegen.assemble
    monkeypatch.setattr(codegen, "assemble", lambda *x: own.append(x) or assemble(*x))
    before = set(psutil.Process().children())
    assert run(program())[1] == 103
    assert len(own) == 1
    assert set(psutil.Process().children()) <= before


def test_a_python_that_cannot_be_started_is_done_without(monkeypatch):
    monkeypatch.setattr(sys, "executable", "python-that-has-gone")
    assert run(program())[1] == 103


def test_two_stages_cannot_share_a_symbol():
    scope = define(
        "@resources\nclass Out:\n values: Buffer[float]\n"
        "@kernel\ndef entry(out: Out) -> None:\n out.values[0] = a(1.0) + b(2.0)",
        a=define("@stage\ndef f(x: float) -> float:\n return x + 1.0")["f"],
        b=define("@stage\ndef f(x: float) -> float:\n return x + 2.0")["f"],
    )
    with pytest.raises(CompileError, match="two stages are named"):
        texts(scope)


def test_only_a_long_wait_is_announced_and_only_once(monkeypatch, caplog):
    caplog.set_level(logging.WARNING)
    monkeypatch.setattr(notices, "PATIENCE_SECONDS", 600)
    with notices.announcing("glass", "this CPU"):
        pass
    assert not caplog.messages
    monkeypatch.setattr(notices, "PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(notices, "_PAUSE_SECONDS", 600)
    with notices.announcing("sheen", "this CPU"):
        while not caplog.messages:
            time.sleep(0.01)
    with notices.announcing("hair", "this CPU"):
        time.sleep(0.05)
    assert caplog.messages == ["Compiling for this CPU: sheen. It is kept for next time"]


def test_a_notice_names_what_is_new():
    @sunlit.texture
    def stripes(at):
        return at.uv.x

    entry = program()["entry"]
    shaders = Cases("recipes", (recipe_of(stripes), recipe_of(sunlit.Mix)))
    assert notices.meet(entry, [DOUBLE]) == "this kind of scene"
    assert (
        notices.meet(entry, [DOUBLE, Flag("strands", feature="curves"), Flag("inner")]) == "curves"
    )
    assert notices.meet(entry, [DOUBLE, shaders]) == "the shader stripes"


FORK_WHILE_PRINTING = """
import gc, os, threading, time
from sunlit.compiler import native, notices

def compile_slowly():
    with notices.announcing("glass", "this CPU"), native._printing, native.collector_paused():
        has_begun.set()
        time.sleep(0.2)

has_begun = threading.Event()
threading.Thread(target=compile_slowly).start()
has_begun.wait()
if not os.fork():
    print(native._printing.locked(), gc.isenabled(), notices.is_compiling(), flush=True)
    os._exit(0)
os.wait()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_in_the_middle_of_a_compile_can_compile():
    done = subprocess.run([sys.executable, "-c", FORK_WHILE_PRINTING], capture_output=True)
    assert done.stdout.split() == [b"False", b"True", b"False"]
