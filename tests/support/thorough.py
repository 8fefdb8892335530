"""The tests that run only with SUNLIT_ALL_TESTS=1, so that the rest take under 20 minutes.

Each compiles kernels of its own, to check again what another test checks on the CPU or against a
closed form, or to check a test.
"""

import re

_AGAIN_ON_OPENCL = (
    *("blends", "caustics", "coincident_faces", "geometry", "long_paths", "models"),
    *(
        "nested_solids",
        "page",
        "panes",
        "shaped_lights",
        "shells",
        "sized_lights",
        "surface_detail",
    ),
)
THOROUGH = re.compile(
    "|".join([
        rf"rendering/test_({'|'.join(_AGAIN_ON_OPENCL)})\.py.*\[.*opencl",
        r"(learning/test_learned_bias|jobs/test_rounds)\.py.*\[.*opencl",
        r"rendering/test_(caustics|panes)\.py.*with_plain_path_tracing(?!\[glass)",
        r"test_cltracer\[opencl-test",
        r"test_a_planted_bias",
        r"test_schedules\.py::test_(passes|each_feature.*\[(?!cut-outs))",
        r"test_auto\.py::test_each_kernel",
        r"rendering/test_retraced",
        r"paging/test_paged_renders\.py::test_(photons_and|broad|a_shader|one_pixel.*opencl)",
    ])
)  # fmt: skip
