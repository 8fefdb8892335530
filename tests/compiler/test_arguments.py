"""Entry points with more resources than OpenCL promises room for."""

import functools

import numpy as np
import pytest

from sunlit.compiler import opencl, types
from sunlit.compiler.language import Buffer
from sunlit.devices.opencl_runtime import source_of
from sunlit.kernels.maths.vectors import Vec3
from support.kernels import define

BUFFERS = 150


@functools.cache
def summing(count):
    """A kernel that adds up the last elements of the first `count` of its buffers."""
    fields = "".join(f"    b{i}: Buffer[int]\n" for i in range(BUFFERS))
    terms = " + ".join(f"t.b{i}[len(t.b{i}) - 1]" for i in range(count))
    scope = define(
        f"@resources\nclass Table:\n    scale: Vec3\n{fields}    sums: Buffer[float]\n"
        "@kernel\ndef entry(t: Table) -> None:\n"
        f"    for i in parallel(len(t.sums)):\n        t.sums[i] = t.scale.y * ({terms} + i)",
        Vec3=Vec3,
    )
    return scope["entry"], scope["Table"]


@pytest.mark.parametrize("count", [3, 100])
def test_a_kernel_gets_each_resource_that_it_reads(backend, count):
    entry, table = summing(count)
    buffers = [Buffer(np.arange(1 + i, dtype=np.int32)) for i in range(BUFFERS)]
    for scale in 2, 3:
        sums = types.zeros(float, 5)
        backend.run(entry, table(Vec3(0, scale, 0), *buffers, sums))
        assert sums.array.tolist() == [scale * (sum(range(count)) + i) for i in range(5)]


@pytest.mark.parametrize(("count", "direct", "packed"), [(3, 9, 0), (100, 101, 102)])
def test_values_are_packed_only_if_what_is_read_would_not_fit(count, direct, packed):
    taken = opencl.arguments_taken(source_of(summing(count)[0], ()))
    assert (len(taken.direct), len(taken.packed)) == (direct, packed)
