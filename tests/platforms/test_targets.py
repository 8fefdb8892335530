"""The render kernel, compiled for the processors and systems that this machine is not."""

import struct

import llvmlite.binding as llvm
import numpy as np
import pytest

import sunlit
from sunlit.compiler.frontend import translate_entry
from sunlit.compiler.llvm import codegen, modules, printer
from sunlit.devices import cpu
from support.scenes import camera, lamp

# What the loader has to find in the process. Each system's C library has these.
COPIES = {"memcpy", "memmove", "memset", "bzero"}


class ReachedError(Exception):
    pass


@pytest.fixture(scope="module")
def program():
    """As a render would ask for it, with Sunlit's own BVH, since Linux on arm64 has no Embree."""

    def stop(entry, flags, lanes):
        raise ReachedError(entry, flags)

    corners = np.random.default_rng(1).random((120, 3))
    litter = sunlit.Mesh(corners, np.arange(120).reshape(-1, 3))
    scene = sunlit.Scene([litter, lamp((0, 3, 0))], camera=camera((0, 1, 4)))
    with pytest.MonkeyPatch.context() as patch, pytest.raises(ReachedError) as reached:  # noqa: PT012
        patch.setattr(cpu, "compile_native", stop)
        sunlit.render(scene, spp=1, device="cpu:bvh")
    return translate_entry(*reached.value.args)


def elf_symbols(code):
    """Each global's name, and whether it is defined."""
    start, size, count = struct.unpack_from("<40xQ10xHH", code)
    sections = [struct.unpack_from("<4xI16xQQI", code, start + i * size) for i in range(count)]
    [(_, table, length, link)] = [each for each in sections if each[0] == 2]
    for name, kind, section in struct.iter_unpack("<IBxH16x", code[table : table + length]):
        if kind >> 4:
            yield text_at(code, sections[link][1] + name), section != 0


def mach_o_symbols(code):
    at = 32
    while (command := struct.unpack_from("<6I", code, at))[0] != 2:
        at += command[1]
    _, _, table, count, names, _ = command
    for name, kind, section in struct.iter_unpack("<IBB10x", code[table : table + 16 * count]):
        if kind & 1:
            yield text_at(code, names + name).removeprefix("_"), section != 0


def text_at(code, start):
    return code[start : code.index(0, start)].decode()


@pytest.mark.parametrize(
    ("triple", "processor", "lanes", "machine", "helpers"),
    [
        ("aarch64-unknown-linux-gnu", "generic", 4, (18, b"\xb7\0"), set()),
        ("arm64-apple-darwin23.0.0", "apple-m1", 4, (4, b"\x0c\0\0\1"), set()),
        # On Windows, llvmlite loads ELF, and supplies the probe of large stack frames.
        ("x86_64-pc-windows-msvc-elf", "haswell", 8, (18, b"\x3e\0"), {"__chkstk"}),
    ],
)
def test_the_kernel_compiles_and_needs_no_library(
    program, triple, processor, lanes, machine, helpers
):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    options = printer.Options(lanes=lanes, check_bounds=False, is_x86=triple.startswith("x86"))
    texts = []
    modules.print_modules(program, options, lambda text, _: texts.append(text))
    objects = [codegen.assemble(text, (triple, processor, "")) for text in texts]

    place, mark = machine
    assert all(code[place:].startswith(mark) for code in objects)
    read = mach_o_symbols if "apple" in triple else elf_symbols
    symbols = [each for code in objects for each in read(code)]
    defined = {name for name, is_defined in symbols if is_defined}
    assert modules.ENTRY_SYMBOL in defined
    assert {name for name, _ in symbols} - defined <= COPIES | helpers
