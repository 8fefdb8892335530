"""Damaged stages get an error that names them."""

import random
import sys

import numpy as np
import pytest
from models.looking import assert_loads_or_is_refused, encoded

import sunlit
from usd.stages import BOX, SQUARE, at, layer, load, package, prim, textured, write

PIXEL = encoded(np.zeros((1, 1, 3)))
SAMPLE = layer(
    textured("wood.png"),
    prim("Mesh", "box", BOX, at(3), "int[] cornerIndices = [1]", "float[] cornerSharpnesses = [2]"),
    prim("SphereLight", "lamp", at(0, 5), "float inputs:intensity = 9"),
    prim("Camera", "camera", at(0, 0, 9), "float focalLength = 30"),
)


def sample(suffix):
    from pxr import Sdf

    write("wood.png", PIXEL)
    Sdf.Layer.OpenAsAnonymous(str(write("sample.usda", SAMPLE))).Export("sample.usdc")
    with open("sample.usdc", "rb") as crate:  # noqa: PTH123
        package("sample.usdz", {"sample.usdc": crate.read(), "wood.png": PIXEL})
    with open(f"sample{suffix}", "rb") as file:  # noqa: PTH123
        return file.read()


def damaged(content, generator):
    copy = bytearray(content)
    for _ in range(generator.choice([1, 1, 3])):
        start = generator.randrange(len(copy))
        junk = generator.choice([generator.randbytes(1), b"\xff\xff\xff\x7f", b"9", b"-", b"\0"])
        copy[start : start + len(junk)] = junk
    return bytes(copy[: generator.randrange(len(copy)) if generator.random() < 0.1 else None])


@pytest.mark.parametrize("suffix", [".usda", ".usdc", ".usdz"])
def test_a_damaged_file_loads_or_is_refused(suffix, tmp_path, capfd):
    content = sample(suffix)
    assert len(sunlit.load(f"sample{suffix}").objects) == 2
    generator = random.Random(0)
    for _ in range(40):
        assert_loads_or_is_refused(write(tmp_path / f"bad{suffix}", damaged(content, generator)))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.usda", "", "not a USD layer"),
        ("a.usd", "version https://git-lfs", "not a USD layer"),
        ("a.usda", "#usda 1.0\n\ndef Cube {", "damaged .line 3: "),
        ("a.usdc", "PXR-USDC\0\0", "damaged"),
        ("a.usdz", "PK", "the package is damaged"),
        ("a.usda", "#usda 1.0", "nothing to draw"),
        ("a.usda", layer(prim("Cube", "c"), metres=0), "metersPerUnit must be above 0"),
    ],
)
def test_the_cause_is_told(name, content, cause):
    with pytest.raises(sunlit.SceneError, match=f"{name}: .*{cause}"):
        sunlit.load(write(name, content))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (SQUARE.replace("2, 3]", "2, 4]"), "faceVertexIndices must be from 0 to 3, not 4"),
        (SQUARE.replace("[4]", "[5]"), "5 corners, but 4 indices"),
        (SQUARE.replace("(1, 0, 0)", "(nan, 0, 0)"), "points must be finite"),
        (SQUARE + at("inf"), "its transform must be"),
        (SQUARE + "int[] creaseIndices = [0, 1]", "do not agree"),
    ],
    ids=range(5),
)
def test_a_flawed_mesh_is_named(lines, cause):
    with pytest.raises(sunlit.SceneError, match=f"stage.usda: /m: .*{cause}"):
        load(prim("Mesh", "m", lines))


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_text_may_come_from_any_editor(ending):
    text = f"\ufeff{layer(prim('Cube', 'c'))}".replace("\n", ending).encode() + b"# Gr\xfcn"
    assert sunlit.load(write("Gr\xfcn [1].USDA", text)).objects[0].name == "/c"


def test_nesting_that_overflows_the_parsers_stack_is_an_error():
    with pytest.raises(sunlit.SceneError, match=r"stage\.usda"):
        load('def "a" {\n' * 100_000 + "}\n" * 100_000)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pxr", None)
    with pytest.raises(sunlit.SceneError, match=r"sunlit\[usd\]"):
        load(prim("Cube", "c"))
