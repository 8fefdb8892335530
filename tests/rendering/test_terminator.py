"""The edge of the shadow on coarse meshes with smooth normals."""

from dataclasses import replace

import numpy as np
import pytest

import sunlit
from sunlit import AreaLight, BoxFilter, Diffuse, Mesh, Scene, Sphere, SunLight, scale
from support.scenes import assert_same_light, camera, picture
from tools.shapes import cube, sphere


def rounded(mesh):
    return replace(mesh, normals=mesh.positions)


def hollow(mesh, inner):
    return Mesh(
        np.r_[mesh.positions, inner * mesh.positions],
        np.r_[mesh.triangles, len(mesh.positions) + mesh.triangles[:, ::-1]],
        np.r_[mesh.normals, -mesh.normals],
    )


COARSE = {
    "a cube": [rounded(cube()).moved(scale(0.6))],
    "an octahedron": [sphere(2)],
    "a thin shell": [hollow(sphere(6), 0.995)],
    "a ball in a ball": [sphere(6), sphere(6).moved(scale(0.99))],
}


@pytest.mark.parametrize("name", COARSE)
def test_what_faces_the_sun_is_lit(device, name):
    view = replace(camera((1, 0.8, 5), fov=26, size=(64, 64)), filter=BoxFilter())
    shares = []
    for toward in np.random.default_rng(0).normal(size=(8, 3)) * (1, 1, 0.3):
        scene = Scene(COARSE[name], view, [SunLight(-toward)])
        result = sunlit.render(scene, device=device, spp=1, max_depth=1, passes="normal")
        is_facing = result.passes["normal"] @ toward > 0.1 * np.linalg.norm(toward)
        shares.append(np.mean(result.rgb[is_facing] == 0))
    assert max(shares) < 0.005


@pytest.mark.parametrize("name", COARSE)
def test_no_light_leaks_out(name):
    bulb = Sphere(radius=0.2, material=Diffuse(0), light=AreaLight(100))
    scene = Scene([*COARSE[name], bulb], camera((1, 0.8, 5), fov=26, size=(32, 32)))
    with pytest.warns(sunlit.SceneWarning, match="black"):
        assert not sunlit.render(scene, spp=256).rgb.any()


@pytest.mark.parametrize("rings", [3, 6])
@pytest.mark.parametrize("height", [0.1, 3])
def test_the_integrators_agree_at_the_shadow_edge_of_a_coarse_mesh(device, rings, height):
    bulb = Sphere((2.5, 0, 0), 0.9, Diffuse(0), AreaLight(5))
    scene = Scene([sphere(rings), bulb], camera((0, height, 4), (0.2, 0, 0), fov=10, size=(10, 10)))
    expected = picture(scene, device, spp=2048)
    assert_same_light(picture(scene, device, spp=16384, integrator="path_mats"), expected, 0.01)
    assert_same_light(picture(scene, device, spp=2048, integrator="path_ems"), expected, 0.01)
