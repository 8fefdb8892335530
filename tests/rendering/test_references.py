"""Other renderers' scenes against their reference pictures. SUNLIT_ALL_SCENES=1 renders all."""

import os
from pathlib import Path

import pytest

import sunlit
from sunlit.formats.image_files import read_image
from support.scenes import assert_match, picture

KAZEN = ["WarmStudio", "m1_r0", "r0.5_c1"]
if os.environ.get("SUNLIT_ALL_SCENES") and os.environ.get("SUNLIT_DATA"):
    KAZEN = sorted(file.stem for file in Path(os.environ["SUNLIT_DATA"]).glob("reference/kazen/*"))


@pytest.mark.parametrize("name", KAZEN)
def test_nano_kazen(data, device, name):
    [file] = data.glob(f"scenes/kazen/*/{name}.xml")
    rgb = picture(sunlit.load(file), device, width=240, height=135, max_depth=5, spp=64)
    assert_match(rgb, read_image(data / f"reference/kazen/{name}.exr"))
