"""The registers and spills of each OpenCL kernel on an NVIDIA GPU, by `ptxas`. It needs no GPU.

python -m benchmarks.registers [--architecture sm_86] [--clang clang-19] [--learning] [SCENE...]

It prints registers, plus any bytes of spill stores.
A scene is a name or a file. Clang and libclc turn the kernels into PTX, where a driver would use
NVIDIA's own compiler, so a card's figures may differ a little. Debian has them as `clang-19` and
`libclc-15`, and `ptxas` is part of CUDA.
"""

import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import click

import sunlit
from benchmarks.opencl import load
from sunlit.compiler.language import Flag, Kernel
from sunlit.devices.opencl_runtime import source_of
from sunlit.devices.opencl_schedules import stage_kernels, staged_flags
from sunlit.kernels.geometry.tracers import TREE
from sunlit.kernels.learning.records import LEARNING
from sunlit.kernels.photons.records import PHOTONS
from sunlit.kernels.schedules.lanes import RELAY, trace_in_lanes
from sunlit.kernels.schedules.waves import Stage, drain_pool
from sunlit.pack.images import TextureBudget
from sunlit.rendering.prepared import PreparedScene

SCENES = "box", "brass", "kitchen"
STAGES = Stage.START, Stage.EXTEND, Stage.SHADE, Stage.CONNECT


class Toolchain(NamedTuple):
    clang: str
    libclc: Path
    architecture: str

    def usage(self, entry: Kernel, flags: frozenset[Flag]) -> str:
        with tempfile.TemporaryDirectory() as folder:
            source, ptx, cubin = (Path(folder, f"kernel.{each}") for each in ("cl", "ptx", "cubin"))
            source.write_text(source_of(entry, flags))
            target = "-target", "nvptx64--nvidiacl", f"-march={self.architecture}"
            library = "-Xclang", "-mlink-builtin-bitcode", "-Xclang", self.libclc
            options = "-cl-std=CL1.2", "-cl-denorms-are-zero", "-O3", "-w", "-S"
            _run(self.clang, *target, *library, *options, source, "-o", ptx)
            report = _run("ptxas", "-v", f"-arch={self.architecture}", ptx, "-o", cubin)
        labels = "registers", "bytes spill stores"
        registers, spills = (max(map(int, re.findall(rf"(\d+) {x}", report))) for x in labels)
        return f"{registers} + {spills:,} B" if spills else f"{registers}"


def _run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise click.ClickException(done.stderr)
    return done.stdout + done.stderr


@click.command()
@click.argument("names", nargs=-1)
@click.option("--architecture", default="sm_86")
@click.option("--clang", default="clang-19")
@click.option("--libclc", type=Path, default=Path("/usr/lib/clc/nvptx64--nvidiacl.bc"))
@click.option("--learning", is_flag=True, help="With the code for learning.")
@click.option("--photons", is_flag=True, help="With the code that merges photons.")
def main(
    names: tuple[str, ...], architecture: str, clang: str, libclc: Path, learning: bool,
    photons: bool,
) -> None:  # fmt: skip
    toolchain = Toolchain(clang, libclc, architecture)
    wanted = {TREE: True, LEARNING: learning, PHOTONS: photons}
    print(f"| Scene | Single | {' | '.join(each.name.title() for each in STAGES)} | Drain |")
    print("|---" * (3 + len(STAGES)) + "|")
    for name in names or SCENES:
        flags = flags_of(load(name)) | {flag for flag in wanted if wanted[flag]}
        cells = [toolchain.usage(trace_in_lanes, flags | {RELAY})]
        flags = staged_flags(flags)
        entries = *map(stage_kernels(flags).get, STAGES), drain_pool
        cells += [toolchain.usage(entry, flags) if entry else "none" for entry in entries]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def flags_of(scene: sunlit.Scene) -> frozenset[Flag]:
    return PreparedScene(scene, TextureBudget()).packed.flags


if __name__ == "__main__":
    main()
