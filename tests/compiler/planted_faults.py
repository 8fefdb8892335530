"""Kernels that Oclgrind must object to. `tools.compilers` checks that each of these tests fails."""

import pytest

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, kernel, local_array, parallel, resources
from sunlit.compiler.opencl import Resident
from support.kernels import OpenCl


@resources
class Numbers:
    values: Buffer[int]


@kernel
def race(numbers: Numbers) -> None:
    for i in parallel(len(numbers.values)):
        numbers.values[0] = numbers.values[0] + i


@kernel
def overrun(numbers: Numbers) -> None:
    for i in parallel(len(numbers.values)):
        numbers.values[i + 1] = i


@kernel
def overrun_of_a_local_array(numbers: Numbers) -> None:
    for i in parallel(len(numbers.values)):
        array = local_array(int, 15)
        array[i] = i
        numbers.values[i] = array[i]


@pytest.mark.parametrize("entry", [race, overrun, overrun_of_a_local_array])
def test_on_opencl(entry):
    OpenCl().run(entry, Numbers(types.zeros(int, 16)))


def test_an_overrun_that_stays_in_memory_that_opencl_has_set_aside():
    backend = OpenCl()
    memory, _ = backend.runtime.upload(Numbers(types.zeros(int, 64)))
    backend.run(overrun, Numbers(Resident(memory, 16)))
