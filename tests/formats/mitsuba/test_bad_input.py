"""Errors, limits and fuzzing."""

import random
import re
import struct
import warnings
from contextlib import suppress
from pathlib import Path

import pytest

import sunlit
from sunlit import SceneError, SceneWarning
from support.mitsuba_cases import CASES, matte
from support.mitsuba_xml import (
    bsdf,
    emitter,
    load,
    scale,
    serialized_shape,
    shape,
    steps,
    tag,
    texture,
    write_assets,
    write_scene,
    write_serialized,
)


def on_cube(xml):
    return shape("cube", xml)


def sensor(*children, **properties):
    return tag("sensor", "perspective", *children, **properties)


def ref(name):
    return f'<ref id="{name}"/>'


MISTAKES = {
    'name each <medium> "interior" or "exterior"': on_cube(tag("medium", "homogeneous")),
    '"albedo" from 0 to 1, not 2': sensor(tag("medium", "homogeneous", albedo=2.0)),
    '"sigma_t" from 0 to .*, not -1': sensor(tag("medium", "homogeneous", sigma_t=-1.0)),
    "sggx.*is not supported": sensor(tag("medium", "homogeneous", tag("phase", "sggx"))),
    "sdfgrid.*is not supported": shape("sdfgrid"),
    "principledthin.*is not supported": on_cube(bsdf("principledthin")),
    "directionalarea.*is not supported": emitter("directionalarea"),
    "specfilm.*is not supported": sensor(tag("film", "specfilm")),
    "transform flattens it": emitter("projector", to_world=steps(scale(1, 0, 1))),
    "checkerboard.*is not supported here": emitter("point", intensity=texture("checkerboard")),
    "only in a shape or a sensor": emitter("point", '<animation name="to_world"/>'),
    "needs a <transform>": shape("cube", '<animation name="to_world"/>'),
    'property "radios".*nearest known is "radius"': shape("sphere", radios=2.0),
    'property "toWorld".*nearest known is "to_world"': shape("cube", toWorld=steps()),
    '"none.obj" is missing': shape("obj", filename="none.obj"),
    '"none.png" is missing': on_cube(matte(texture("bitmap", filename="none.png"))),
    'cannot read "tent.obj": not an image': emitter("envmap", filename="tent.obj"),
    '"none.xml" is missing': '<include filename="none.xml"/>',
    'needs the property "filename"': shape("ply"),
    "an id that nothing has": on_cube(ref("nothing")),
    "already taken": bsdf("diffuse", id="a") + bsdf("diffuse", id="a"),
    "refers to itself": bsdf("twosided", ref("a"), id="a") + on_cube(ref("a")),
    r'"\$depth" has no value.*-D depth=': tag("integrator", "path", max_depth="$depth"),
    "reflectance must be.*0 to 1": on_cube(matte((2, 0, 0))),
    "alpha must be a finite number": on_cube(bsdf("roughconductor", alpha=float("nan"))),
    'such as "diamond"': on_cube(bsdf("dielectric", int_ior="dimond")),
    "let no light through": on_cube(bsdf("twosided", bsdf("dielectric"))),
    "needs 2 <bsdf>, not 1": on_cube(bsdf("blendbsdf", matte(0.5), weight=0.5)),
    "a second bsdf": on_cube(matte(0.5) * 2),
    "rising": on_cube(matte('<spectrum value="500:1, 400:1"/>')),
    'no attribute "vertex_hue"': shape(
        "ply", matte(texture("mesh_attribute", name="vertex_hue")), filename="tent.ply"
    ),
    "out of range: the file has 2 shapes": shape(
        "serialized", filename="3.serialized", shape_index=2
    ),
    "not a serialized mesh": shape("serialized", filename="tent.ply"),
    "may not hold an emitter": shape("instance", shape("shapegroup", on_cube(emitter("area")))),
    "instance.*is not supported here": shape("instance", shape("shapegroup", shape("instance"))),
    "belongs in a <shape>": emitter("area"),
    "may not be scaled": sensor(to_world=steps(scale(2))),
    '"fov" or "focal_length"': sensor(fov=30.0, focal_length="50mm"),
    "fov must be": sensor(fov=180.0),
    "pixel_format must be": sensor(tag("film", "hdrfilm", pixel_format="luminance")),
    "crop of <film.*width": sensor(tag("film", "hdrfilm", crop_offset_x=5)),
    "does not belong": "<mesh/>",
}


@pytest.mark.parametrize("message", MISTAKES)
def test_an_error_has_the_file_the_line_and_the_cause(message):
    write_assets()
    with pytest.raises(SceneError, match=rf"^scene\.xml:3: .*{message}"):
        load("<!-- Line 2 -->", MISTAKES[message])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<scene><shape type="cube"/></scene>', "needs a version"),
        ('<scene version="new"/>', "version must be"),
        ('<bsdf version="3.0.0" type="diffuse"/>', "must be <scene>"),
        ('<!DOCTYPE scene [<!ENTITY a "aa">]><scene version="3.0.0">&a;</scene>', "XML entities"),
    ],
)
def test_a_wrong_root(text, message):
    Path("scene.xml").write_text(text)
    with pytest.raises(SceneError, match=message):
        sunlit.load("scene.xml")


def test_includes_may_not_loop_or_multiply():
    write_scene('<include filename="scene.xml"/>', name="other.xml")
    with pytest.raises(SceneError, match=r"other\.xml:2: the includes form a loop"):
        load('<include filename="other.xml"/>')
    write_scene(name="0.xml")
    for level in range(9):
        write_scene(*[f'<include filename="{level}.xml"/>'] * 10, name=f"{level + 1}.xml")
    with pytest.raises(SceneError, match="limit of 10,000 repeated includes"):
        sunlit.load("9.xml")


def test_parameters_may_not_multiply():
    growing = [f'<default name="p{n + 1}x" value="{f"$p{n}x" * 10}"/>' for n in range(12)]
    with pytest.raises(SceneError, match="parameters pass the limit"):
        load('<default name="p0x" value="ha"/>', *growing)


@pytest.mark.parametrize("depth", [20, 200])
def test_shared_textures_may_not_multiply_or_nest_without_end(depth):
    cells = [
        texture("checkerboard", color0=ref(f"t{n}"), color1=ref(f"t{n}"), id=f"t{n + 1}")
        for n in range(depth)
    ]
    with pytest.raises(SceneError, match="passes the limit"):
        load(texture("checkerboard", id="t0"), *cells, on_cube(matte(ref(f"t{depth}"))))


def test_instances_are_counted_before_they_are_made():
    cubes = shape("merge", *[ref("cube")] * 1100)
    group = shape("shapegroup", cubes, id="group")
    with pytest.raises(SceneError, match="limit of 1,000,000 objects"):
        load(shape("cube", id="cube"), group, *[shape("instance", ref("group"))] * 1000)
    merged = [shape("merge", *[ref(f"m{n}")] * 10, id=f"m{n + 1}") for n in range(12)]
    with pytest.raises(SceneError, match="limit of 1,000,000 objects"):
        load(shape("cube", id="m0"), *merged)


def test_a_serialized_file_may_not_be_a_bomb_or_claim_more_than_it_has():
    write_serialized("bomb.serialized", bytes(100 << 20), serialized_shape())
    with pytest.raises(SceneError, match=r"scene\.xml:2: .*inflates past the limit"):
        load(shape("serialized", filename="bomb.serialized"))
    assert load(shape("serialized", filename="bomb.serialized", shape_index=1)).objects
    write_serialized("vast.serialized", struct.pack("<IxQQ", 0x1000, 2**60, 2**60))
    with pytest.raises(SceneError, match="cut short"):
        load(shape("serialized", filename="vast.serialized"))


ODD = [
    "",
    "0",
    "-1",
    "1e30",
    "-1e-40",
    "1e308",
    "nan",
    "0 0 0",
    "1 2",
    "9" * 30,
    "$x",
    "é",
    "..",
    "1:1 2:2",
]


def mutated(text, words, dice):
    """With a value, a name or a whole tag changed."""
    pattern = dice.choice(
        [r'(?<=value=")[^"]*', r'(?<==")[^"]*', r"<[^<>]*/>", r"(?<=<)\w+(?= [^<>]*/>)"]
    )
    if not (found := [*re.finditer(pattern, text)]):
        return text
    target = dice.choice(found)
    others = re.findall(pattern, words)
    choices = (
        ["", target[0] * 2, dice.choice(others)]
        if "<" in target[0]
        else [dice.choice(ODD), dice.choice(others)]
    )
    return text[: target.start()] + dice.choice(choices) + text[target.end() :]


def load_or_refuse(file):
    with warnings.catch_warnings(action="ignore", category=SceneWarning), suppress(SceneError):
        return sunlit.load(file)
    return None


def test_fuzzed_scenes_load_or_are_refused():
    count = 500
    write_assets()
    dice = random.Random(0)
    scenes = ["\n".join(parts) for parts in CASES.values()]
    words = "".join(scenes)
    loaded = 0
    for _ in range(count):
        text = dice.choice(scenes)
        for _ in range(dice.randint(1, 2)):
            text = mutated(text, words, dice)
        file = write_scene(text, version=dice.choice(["3.0.0", "0.6.0"]))
        loaded += load_or_refuse(file) is not None
    assert 0.1 < loaded / count < 0.9


def test_fuzzed_serialized_files_load_or_are_refused():
    count = 200
    dice = random.Random(0)

    def damaged(data):
        data = bytearray(data)
        data[dice.randrange(len(data))] = dice.choice([0, 127, 255, dice.randrange(256)])
        return data[: dice.choice([None, None, None, dice.randrange(len(data))])]

    whole = serialized_shape(has_colors=True)
    scene = write_scene(shape("serialized", filename="m.serialized", shape_index=1))
    loaded = 0
    for number in range(count):
        write_serialized("m.serialized", whole, damaged(whole) if number % 2 else whole)
        if not number % 2:
            Path("m.serialized").write_bytes(damaged(Path("m.serialized").read_bytes()))
        loaded += load_or_refuse(scene) is not None
    assert 0.1 < loaded / count < 0.9
