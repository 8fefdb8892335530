import sys
from contextlib import suppress

import numpy as np
import pytest

import sunlit
from models.looking import SAMPLES, damaged_copies, encoded
from sunlit.images.reading import read_header, read_pixels
from sunlit.scene.textures import EncodedImage

Y, X = np.mgrid[:20, :28]
PICTURE = np.dstack(
    [np.where(X < 12, 230, 20), np.where(Y < 8, 200, 40), 0 * X + 90, 255 * (X < 20)]
)
UASTC = (SAMPLES / "uastc.ktx2").read_bytes()


def use(gltf, content, **fields):
    slot = gltf.texture(content)
    basis = {"KHR_texture_basisu": gltf.json["textures"][0]}
    gltf.json["textures"][0] = {"extensions": basis, **fields}
    gltf.json["extensionsRequired"] = [*basis]
    gltf.material(pbrMetallicRoughness={"baseColorTexture": slot})


@pytest.mark.parametrize(("name", "channels", "error"), [("etc1s", 3, 8), ("uastc", 4, 1)])
def test_both_codecs(name, channels, error):
    pixels = read_pixels(SAMPLES / f"{name}.ktx2")
    assert read_header(SAMPLES / f"{name}.ktx2").channels == channels
    assert np.abs(pixels - PICTURE[..., :channels]).max() <= error


@pytest.mark.parametrize("is_embedded", [True, False])
def test_in_gltf(gltf, write, is_embedded):
    write("paint.ktx2", UASTC)
    use(gltf, UASTC if is_embedded else "paint.ktx2")
    assert read_pixels(gltf.mesh().material.base_color.source).shape == PICTURE.shape


def test_the_extra_is_needed_only_without_a_fallback(gltf, monkeypatch):
    monkeypatch.setitem(sys.modules, "opengl_basisu", None)
    use(gltf, UASTC)
    with pytest.raises(sunlit.SceneError, match=r"sunlit\[models\]"):
        gltf.load()
    fallback = gltf.add("images", {"bufferView": gltf.view(encoded(PICTURE))})
    gltf.json["textures"][0]["source"] = fallback
    assert gltf.mesh().material.base_color.source.name.endswith(".png")


@pytest.mark.parametrize("name", ["etc1s", "uastc"])
def test_damage(name):
    content = (SAMPLES / f"{name}.ktx2").read_bytes()
    for cut in range(12, len(content), 7):
        with pytest.raises(sunlit.SceneError, match="damaged"):
            read_pixels(EncodedImage(content[:cut], "cut.ktx2"))
    for each in damaged_copies(content[28:], 300):
        with suppress(sunlit.SceneError):
            assert read_pixels(EncodedImage(content[:28] + each, "x.ktx2")).shape[:2] == X.shape


def test_a_vast_size_is_refused():
    with pytest.raises(sunlit.SceneError, match=r"limits|damaged"):
        read_pixels(EncodedImage(UASTC[:20] + 2 * b"\xff\xff\0\0" + UASTC[28:], "vast.ktx2"))
