import gzip
import random
import re
import warnings

import pytest
from models.looking import encoded

import sunlit
from pbrt.files import GLOW, PLY, TRIANGLE, load, write
from sunlit import SceneError, SceneWarning
from sunlit.formats import limits
from sunlit.formats.pbrt import world

MOVE = "ActiveTransform EndTime Scale -1 1 1 ActiveTransform All"


@pytest.mark.parametrize(
    ("statements", "cause"),
    [
        ('Shape "nurbs"', 'shape "nurbs" is not supported'),
        ('Shape "curve"', '"P" is missing'),
        ('Shape "curve" "point3 P" [0 0 0  1 1 1]', '"P" must have 4, 7, 10 or so on'),
        ('Shape "curve" "integer degree" 4', "must be 2 or 3"),
        ('ObjectBegin "a" Shape "nurbs" ObjectEnd\nObjectInstance "a"', '"nurbs"'),
        (f'MediumInterface "fog" ""\n{TRIANGLE}', 'no medium is named "fog"'),
        (f'Material "measured"\n{TRIANGLE}', 'material "measured"'),
        (f'Material "subsurface" "string name" "Tar"\n{TRIANGLE}', 'substance "Tar"'),
        (f'Material "coateddiffuse" "texture g" "n" {TRIANGLE} Texture "n" "float" "fbm"', '"g"'),
        ('LightSource "projection"', 'needs a "string filename"'),
        ('LightSource "infinite" "point3 portal" [0 0 0]', "takes 4 points"),
        ('LightSource "infinite" "point3 portal" [0 0 0 1 0 0 0 1 0 1 1 0]', "parallelograms"),
        ('Scale 1 2 1 LightSource "spot"', "same scale"),
        (f"{MOVE} {TRIANGLE}", "mirrored at all keys or at none"),
        ('Shape "sphere" "float radios" 1', 'unused parameter "radios"'),
        ('Shape "sphere" "string radius" "1"', '"radius" must be of type float'),
        ('Shape "sphere" "float radius" [1 2]', "takes one number, not 2"),
        ('Shape "sphere" "float radius" nan', 'takes finite numbers, not "nan"'),
        ('Shape "sphere" "float radius" -1', "radius must be"),
        ('Shape "sphere" "real radius" 1', "a type and a name"),
        ('Shape "sphere" "float radius" [1', 'no closing "]"'),
        ('Shape "sphere', "does not end on its line"),
        ("shape", 'unknown statement "shape"; did you mean Shape'),
        ("Translate 1 2 Identity", 'expected a number, but found "Identity"'),
        ("Translate 1 2 3 4", 'unknown statement "4"'),
        ("Translate 1,5 0 0", 'found "1,5"'),
        ("Rotate 30 0 0 0", "Rotate"),
        ("Transform [1 0 0 5 0 1 0 0 0 0 1 0 0 0 0 1]", "perspective"),
        (f"Scale 1e30 1 1 {TRIANGLE}", "within"),
        ('Camera "perspective"', "must come before WorldBegin"),
        ("AttributeBegin", "never closed"),
        ('ObjectBegin "a" AttributeEnd', "ObjectBegin at .* is still open"),
        ('ObjectBegin "a" ObjectInstance "a"', "within an object"),
        ('ObjectInstance "a"', 'no object is named "a"'),
        (f'NamedMaterial "a"\n{TRIANGLE}', 'no material is named "a"'),
        (f'{TRIANGLE} "texture alpha" "a"', 'no float texture is named "a"'),
        ('Texture "a" "float" "fbm" Texture "a" "float" "fbm"', "already defined"),
        (f'Texture "a" "float" "scale" "texture tex" "a" {TRIANGLE} "texture alpha" "a"', "itself"),
        (f'{TRIANGLE} "integer indices" [0 1 3]', "has 3, but there are 3 points"),
        (f'{TRIANGLE} "integer indices" [0 1 1.5]', "whole numbers"),
        ('LightSource "point" "spectrum I" "metal-Fe-k"', "metal-Fe-k"),
        ('LightSource "point" "spectrum I" [500 1 400 1]', "rising"),
        ('LightSource "point" "spectrum I" "lost.spd"', '"lost.spd" is missing'),
        ('LightSource "infinite" "string filename" "lost.exr"', '"lost.exr" is missing'),
        ('LightSource "infinite" "string filename" "scene.pbrt"', "not an image"),
        ('Shape "plymesh" "string filename" "scene.pbrt"', "not a PLY file"),
        ('Include "lost.pbrt"', '"lost.pbrt" is missing'),
        ('Include "scene.pbrt"', "loop"),
        ("\0", "zero byte"),
        (f'{TRIANGLE.replace("trianglemesh", "loopsubdiv")} "integer levels" 99', "levels"),
        (2 * f'{TRIANGLE.replace("trianglemesh", "loopsubdiv")} "integer levels" 12 ', "limit"),
    ],
)
def test_errors_in_the_world_name_the_line_and_the_cause(statements, cause):
    with pytest.raises(SceneError, match=f"^scene.pbrt:3: .*{cause}"):
        load(statements)


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ('Camera "realistic"', 'camera "realistic"'),
        (f'{MOVE} Camera "perspective"', "mirrored at all keys or at none"),
        ('MediumInterface "" "fog" Camera "perspective"', 'no medium is named "fog"'),
        ('Scale 1 0 1 Camera "perspective"', "no inverse"),
        ("LookAt 1 1 1  1 1 1  0 1 0", "same point"),
        ('Camera "perspective" "float fov" 180', "fov"),
        ('Camera "perspective" "float shutterclose" 0', "shutterclose"),
        ('Film "rgb" "integer xresolution" 0', "xresolution"),
        ('Film "rgb" "float cropwindow" [0 0 0 1]', "no pixels"),
        ('PixelFilter "star"', 'filter "star"'),
        ('Option "bool forcediffuse" true', "forcediffuse"),
        ('ColorSpace "cmyk"', "cmyk"),
        (TRIANGLE, "must come after WorldBegin"),
    ],
)
def test_errors_in_the_header(header, cause):
    with pytest.raises(SceneError, match=f"^scene.pbrt:1: .*{cause}"):
        load(header=header)


def test_a_part_of_a_scene_is_refused():
    with pytest.raises(SceneError, match="no WorldBegin"):
        sunlit.load(write("part.pbrt", "Identity"))


@pytest.mark.parametrize(
    ("statements", "cause"),
    [
        (f'{TRIANGLE} "float spare" 1', 'unused parameter "spare"'),
        ("AttributeBegin", "never closed"),
        ("AttributeEnd", "closes nothing"),
    ],
)
def test_v3_only_warns_of_some_slips(statements, cause):
    with pytest.warns(SceneWarning, match=f"^scene.pbrt:3: .*{cause}"):
        load(statements, version=3)


@pytest.mark.parametrize("name", ["../../far.pbrt", "../notes.txt", "../notes.gz", ".hidden.pbrt"])
def test_files_out_of_reach_are_not_read(name):
    scene = write("project/scenes/scene.pbrt", f'WorldBegin Include "{name}"')
    write(scene.parent / name, TRIANGLE)
    with pytest.raises(SceneError, match="outside the folders"):
        sunlit.load(scene)


def test_includes_that_double_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_REPEATED_INCLUDES", 200)
    for level in range(30):
        write(f"{level}.pbrt", 2 * f'Include "{level + 1}.pbrt"\n')
    write("30.pbrt", TRIANGLE)
    with pytest.raises(SceneError, match="200 repeated includes"):
        load('Include "0.pbrt"')


def test_runaway_instancing_is_refused():
    parts = 'Shape "sphere"\n' * 1001
    with pytest.raises(SceneError, match="limit of 1,000,000 objects"):
        load(f'ObjectBegin "a" {parts} ObjectEnd ' + 'ObjectInstance "a"\n' * 1000)


def test_too_many_forms_of_quadrics_are_refused(monkeypatch):
    monkeypatch.setattr(world, "MAX_QUADRIC_TRIANGLES", 2000)
    assert load("".join(f'Shape "cylinder" "float radius" {1 + n} ' for n in range(50))).objects
    with pytest.raises(SceneError, match="quadrics of different forms"):
        load("".join(f'Shape "cylinder" "float phimax" {300 + n} ' for n in range(50)))


def test_deep_textures_are_refused():
    chain = "".join(f'Texture "{n}" "float" "mix" "texture tex1" "{n + 1}" ' for n in range(500))
    with pytest.raises(SceneError, match="nested past the limit"):
        load(f'{chain} {TRIANGLE} "texture alpha" "0"')


def test_a_gzip_bomb_and_a_cut_file_are_refused():
    with pytest.raises(SceneError, match=r"bomb.pbrt.gz: .*inflates past the limit"):
        sunlit.load(write("bomb.pbrt.gz", gzip.compress(b" " * 2**20) * 5000))
    write("cut.pbrt.gz", gzip.compress(TRIANGLE.encode())[:-12])
    with pytest.raises(SceneError, match=r"scene.pbrt:3: cut.pbrt.gz: .*cut short"):
        load('Include "cut.pbrt.gz"')


EVERYTHING = f"""Option "seed" 1 Scale -1 1 1 LookAt 0 1 5 0 0 0 0 1 0 TransformTimes 0 1
Camera "perspective" "float fov" 40 "float lensradius" 0.1 "float screenwindow" [ -1 1 -1 1 ]
PixelFilter "gaussian" Sampler "sobol" "integer pixelsamples" 4
Integrator "path" "integer maxdepth" 3
{{film}} "integer xresolution" 32 "float cropwindow" [ 0 1 0 0.5 ] WorldBegin ColorSpace "rec2020"
LightSource "spot" "point3 from" [ 0 1 0 ] "float coneangle" 20 "spectrum I" [ 400 1 700 2 ]
LightSource "distant" "rgb L" [ 1 2 3 ] LightSource "infinite" "float scale" 2
Texture "t" "spectrum" "imagemap" "string filename" "t.png" "float uscale" 2
Texture "f" "float" "fbm" "integer octaves" 2 Attribute "shape" "float phimax" 180
MakeNamedMaterial "a" "string type" "coateddiffuse" "texture reflectance" "t" "float thickness" 0.1
MakeNamedMaterial "b" "string type" "conductor" "rgb reflectance" [ 1 0.5 0 ] "float uroughness" 0.2
AttributeBegin Material "mix" "string materials" [ "a" "b" ] "texture amount" "f" ReverseOrientation
Shape "bilinearmesh" "point3 P" [ 0 0 0 1 0 0 0 1 0 1 1 1 ] "point2 uv" [ 0 0 1 0 0 1 1 1 ]
{GLOW} "float power" 5 Rotate 30 1 0 0 Shape "plymesh" "string filename" "m.ply" AttributeEnd
ObjectBegin "o" Material "uber" "rgb Kt" [ 0.5 0 0 ] "float roughness" 0.1 "float index" 1.3
Shape "loopsubdiv" "integer levels" 1 "point3 P" [ 0 0 0 1 0 0 0 1 0 0 0 1 ]
"integer indices" [ 0 1 2 0 2 3 0 3 1 ] ObjectEnd Translate 1 2 3 ObjectInstance "o"
ConcatTransform [ 1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1 ] Material "dielectric" "float eta" 1.2
Shape "cylinder" "float radius" 2 "float alpha" 0.5 Import "part.pbrt"
"""
NUMBERS = "0", "-1", "1", "2", "0.5", "1e-30", "1e-320", "1e9", "-3e38", "1e300", "99999999999"
JUNK = "nan", "[", "]", '"', '""', "#", "true", "é", "\\", "WorldEnd", "TransformBegin", "ObjectEnd"


@pytest.mark.parametrize("film", ['Film "rgb" "float whitebalance" 5000', 'Film "image"'])
def test_damaged_files_load_or_are_refused(film):
    write("t.png", encoded([[(1, 2, 3)]]))
    write("m.ply", PLY)
    write("part.pbrt", TRIANGLE)
    words = re.findall(r'"[^"]*"|\S+|\n', EVERYTHING.format(film=film))
    numbers = [index for index, word in enumerate(words) if word[-1].isdigit()]
    dice = random.Random(5)
    loaded = 0
    for _ in range(250):
        damaged = words.copy()
        for _ in range(dice.randint(1, 3)):
            if dice.random() < 0.75:
                damaged[dice.choice(numbers)] = dice.choice(NUMBERS)
            else:
                damaged[dice.randrange(len(words))] = dice.choice(dice.choice([JUNK, words, [""]]))
        with warnings.catch_warnings(action="ignore", category=SceneWarning):
            try:
                outcome = sunlit.load(write("scene.pbrt", " ".join(damaged)))
                loaded += 1
            except SceneError as error:
                outcome = str(error)
        assert not isinstance(outcome, str) or re.search(r"^\S*\.pbrt:\d+: ", outcome)
    assert loaded > 25
