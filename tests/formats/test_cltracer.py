import contextlib
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sunlit
from sunlit import AreaLight, Checker, Diffuse, SceneError, SceneWarning
from sunlit.images.writing import write_image

SCENE = """0 1 5   0 1 0   0 1 0   40
3
solid .5 .25 1
checker 0 0 0  1 1 1  2.5
texmap wood.ppm  1 0 0 0.5  0 0 2 0
2
1 0 1 0 0 0
.1 .2 50 .3 .4 1.45
3
0 0 sphere 0 9 0 2  4 5 6
2 1 sphere 1 1 0 1  0 0 0
1 0 polyhedron 2
  0 2 0 0
  0 0 1 -7
"""


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scène")
    write_image(folder / "wood.ppm", np.ones((8, 8, 3), np.float32))
    (folder / "cut.ppm").write_bytes((folder / "wood.ppm").read_bytes()[:-50])

    def load(text):
        (folder / "a.in").write_bytes(text.encode())
        return sunlit.load(folder / "a.in")

    return load


@pytest.mark.parametrize(
    "text",
    [
        SCENE,
        "\ufeff" + SCENE.replace("\n", "\r\n\r\n"),
        " ".join(SCENE.split()),
        SCENE.replace(" ", "\t"),
    ],
    ids=["clean", "windows", "one line", "tabs"],
)
def test_every_part_is_read(load, text):
    scene = load(text)
    lamp, ball, ground = scene.objects
    assert (lamp.material, lamp.light) == (Diffuse(0), AreaLight((4, 5, 6), two_sided=True))
    assert [getattr(ball.material, name) for name in ball.material.ranges()][1:] == pytest.approx(
        [0.1, 0.2, 50, 0.3, 0.4, 1.45]
    )
    assert ball.material.color.s.tolist() == [1, 0, 0, 0.5]
    assert isinstance(ground.material.color, Checker)
    assert ground.planes.tolist() == [[0, 2, 0, 0], [0, 0, 1, -7]]
    assert scene.camera.half_size()[1] == pytest.approx(np.tan(np.radians(20)))
    assert (scene.camera.width, scene.camera.height, scene.view) == (800, 600, "linear")


def test_shares_above_one_are_scaled_with_a_warning(load):
    with pytest.warns(SceneWarning, match="a.in:7: .* add up to 2,"):
        scene = load(SCENE.replace("1 0 1 0 0 0", "1.5 0 1 0.5 0 0"))
    assert (scene.objects[2].material.diffuse, scene.objects[2].material.mirror) == (0.75, 0.25)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  0 0 1 -7\n", "", "13: the file ends before the plane of object 3 of the 3"),
        ("3\nsolid", "4\nsolid", '6: the kind of texture 4 of the 4 announced on line 2 .*"2"'),
        ("3\n0 0 sphere", "2\n0 0 sphere", '12: "1" follows object 2 .* count too low'),
        ("3\n0 0 sphere", "99999999\n0 0 sphere", '9: the count of the objects .*"99999999"'),
        ("2 1 sphere", "3 1 sphere", '11: the texture index .* below 3, .*"3"'),
        ("2 1 sphere", "2 -1 sphere", '11: the material index .*"-1"'),
        ("0 2 0 0\n  0", "0 0 0 1\n  0", "13: this plane's normal is zero"),
        ("0 9 0 2", "0 9 0 -2", '10: the radius .*"-2"'),
        (".25", "0,25", '3: the colour .*"0,25"'),
        (".25", "nan", '3: the colour .*"nan"'),
        ("wood", "oak", '5: cannot read the texture "oak.ppm": No such file'),
        ("wood.ppm", "a.in", '5: cannot read the texture "a.in": not an image'),
        ("0 1 5 ", "0 1 0 ", "1: the camera: the eye and the target are the same"),
    ],
)
def test_a_mistake_gets_its_line_and_cause(load, old, new, message):
    with pytest.raises(SceneError, match=f"a.in:{message}"):
        load(SCENE.replace(old, new))


def test_a_truncated_texture_is_blamed_on_its_line(load):
    with pytest.raises(SceneError, match=r"a\.in:5: .*cut\.ppm: not an image, or a damaged one"):
        sunlit.Renderer(load(SCENE.replace("wood", "cut")), device="cpu")


@given(st.data())
def test_damage_gives_nothing_but_scene_errors(load, data):
    words = SCENE.split()
    odd = (
        st.sampled_from(["", "0", "-1", "1e99", "1e-320", "inf", "sphere", "\0", "9" * 5000])
        | st.text()
    )
    for _ in range(data.draw(st.integers(1, 3))):
        words[data.draw(st.integers(0, len(words) - 1))] = data.draw(odd)
    with (
        contextlib.suppress(SceneError),
        warnings.catch_warnings(action="ignore", category=SceneWarning),
    ):
        assert isinstance(load(" ".join(words)), sunlit.Scene)
