import numpy as np
import pytest
from PIL import Image

import sunlit
from support import commands


@pytest.fixture
def gltf(gltf):
    def unlit(name, color):
        core = {"baseColorFactor": [*color, 1]}
        fields = {"pbrMetallicRoughness": core, "extensions": {"KHR_materials_unlit": {}}}
        return gltf.add("materials", {"name": name, "doubleSided": True, **fields})

    gltf.primitive["material"] = unlit("red", (1, 0, 0))
    mappings = [{"material": unlit("blue", (0, 0, 1)), "variants": [1, 2]}]
    gltf.primitive["extensions"] = {"KHR_materials_variants": {"mappings": mappings}}
    variants = [{"name": name} for name in ("Beach", "Midnight", "Street")]
    gltf.json["extensions"] = {"KHR_materials_variants": {"variants": variants}}
    return gltf


@pytest.mark.parametrize(("variant", "name"), [(None, "red"), ("Beach", "red"), ("Street", "blue")])
def test_a_variant_changes_the_materials_that_it_maps(gltf, variant, name):
    assert gltf.load(variant=variant).objects[0].material.name == name


def test_an_unknown_name_lists_the_names(gltf):
    with pytest.raises(sunlit.SceneError, match=r'"Noon".* "Beach", "Midnight", "Street"'):
        gltf.load(variant="Noon")


@pytest.mark.usefixtures("no_children")
def test_a_batch_is_made_again_for_another_variant(gltf, write, tmp_path):
    model = write("models/shoe.glb", gltf.binary())
    for variant, channel in ("Beach", 0), ("Midnight", 2):
        options = "-w", 8, "--spp", 1, "--device", "cpu", "--variant", variant
        commands.sunlit("batch", model.parent, "-o", tmp_path / "out", *options)
        (picture,) = (tmp_path / "out").rglob("*.png")
        with Image.open(picture) as image:
            assert np.argmax(image.getpixel((4, 3))[:3]) == channel
