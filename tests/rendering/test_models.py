"""What a bare model gets: framing, light, a ground, alpha, data passes and denoising."""

from dataclasses import replace

import numpy as np
import pytest

import sunlit
from sunlit import (
    Camera,
    Diffuse,
    Environment,
    ImageTexture,
    Kiss,
    Mesh,
    PointCloud,
    Renderer,
    Scene,
    Sphere,
    SunLight,
    Unlit,
    look_at,
    rotate,
    scale,
    translate,
)
from sunlit.images.reading import read_pixels
from sunlit.images.writing import write_image
from support.scenes import camera, picture, still_life
from tools.shapes import cube, quad, sphere

HEAD_ON = camera((0, 0, 5), size=(8, 8), ortho_width=1.9)


@pytest.mark.parametrize("size", [(48, 24), (24, 48)])
@pytest.mark.parametrize(
    "place", [scale(1e-4), translate((1e5, 0, 9)) @ scale((30, 1, 1)), scale((1, 30, 1))]
)
def test_a_bare_model_is_lit_and_fills_the_frame(size, place):
    result = sunlit.render(
        Scene(cube(to_world=place)),
        device="cpu",
        width=size[0],
        height=size[1],
        spp=4,
        transparent=True,
        filter="box",
    )
    rows, columns = np.nonzero(result.alpha)
    assert min(rows.min(), columns.min(), size[1] - 1 - rows.max(), size[0] - 1 - columns.max()) > 0
    assert max(np.ptp(rows) / size[1], np.ptp(columns) / size[0]) > 0.65
    assert 0.15 < result.rgb.sum() / 3 / result.alpha.sum() < 0.6


def test_look_from_alone_looks_at_the_model():
    view = Renderer(Scene(Sphere((1, 2, 3))), device="cpu").camera(look_from=(1, 2, 9), fov=20)
    np.testing.assert_allclose(view.to_world, look_at((1, 2, 9), (1, 2, 3)), atol=1e-9)
    assert view.fov == 20


def test_an_orbit_keeps_its_distance():
    views = Renderer(Scene(cube(to_world=scale((3, 1, 1)))), device="cpu").orbit(6, elevation=30)
    lens = Camera(aperture_radius=0.1, focus_distance=99)
    [focused] = Renderer(Scene(cube(), lens), device="cpu").orbit(1)
    assert focused.focus_distance == pytest.approx(np.linalg.norm(focused.to_world[:3, 3]))
    eyes = np.array([view.to_world[:3, 3] for view in views])
    np.testing.assert_allclose(eyes[:, 1], np.linalg.norm(eyes[0]) / 2)
    np.testing.assert_allclose(eyes[:, [0, 2]].sum(axis=0), 0, atol=1e-9)


def test_vertex_face_and_point_colours(device):
    def albedo(shape):
        result = sunlit.render(Scene([shape], HEAD_ON), device=device, passes="albedo", spp=4)
        return result.passes["albedo"]

    by_vertex = albedo(quad(colors=[(0.0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]))
    np.testing.assert_allclose(by_vertex[0, -1], (0.916, 0.916, 0), atol=0.02)
    by_face = albedo(quad().with_face_colors(np.uint8([(255, 0, 0), (0, 188, 0)])))
    np.testing.assert_allclose(by_face[[-1, 0], [-1, 0]], [(1, 0, 0), (0, 0.503, 0)], atol=1e-3)
    dots = albedo(PointCloud([(-0.5, 0, 0), (0.5, 0, 0)], 0.5, [(1.0, 0, 0), (0, 0, 1)]))
    np.testing.assert_allclose(dots[4, [1, 6]], [(1, 0, 0), (0, 0, 1)], atol=1e-6)


@pytest.mark.parametrize("convention", ["opencv", "opengl"])
def test_depth_back_projects_onto_the_mesh(device, convention):
    k = np.array([[60, 0, 21.3], [0, 50, 17], [0, 0, 1]])
    flips = (-1, -1, 1, 1) if convention == "opencv" else (-1, 1, -1, 1)
    pose = look_at((103, 2, 4), (100, 0, 0)) * flips
    turn = rotate((1, 2, 3), 30)
    view = replace(
        Camera.from_intrinsics(k, pose, 48, 36, convention), aperture_radius=0.3, focus_distance=1
    )
    scene = Scene([cube(to_world=translate((100, 0, 0)) @ turn)], view)
    passes = sunlit.render(scene, device=device, spp=2, passes="depth,position").passes
    rows, columns = np.nonzero(passes["depth"])
    pixels = np.column_stack([columns, rows]) + (0.5 if convention == "opengl" else 0)
    rays = np.column_stack([pixels, np.ones(len(rows))]) @ np.linalg.inv(k).T
    local = (
        rays * passes["depth"][rows, columns, None] * ((1, -1, -1) if convention == "opengl" else 1)
    )
    points = local @ pose[:3, :3].T + pose[:3, 3]
    assert len(points) > 400
    np.testing.assert_allclose(
        np.abs((points - (100, 0, 0)) @ turn[:3, :3]).max(axis=1), 1, atol=2e-5
    )
    np.testing.assert_allclose(passes["position"][rows, columns], points, atol=2e-5)


def test_ids_count_a_half_transparent_surface_but_not_a_leafs_holes(device):
    holes = ImageTexture(np.array([[0.0, 1]]), nearest=True)
    leaf = quad(
        material=Diffuse(opacity=holes, name="green"), name="leaf", to_world=translate((0, 0, 2))
    )
    veil = quad(material=Diffuse(opacity=0.5), name="veil", to_world=translate((0, 1, 1)))
    result = sunlit.render(
        Scene([quad(name="wall"), veil, leaf], HEAD_ON), device=device, passes="id,depth"
    )
    expected = np.kron([[2, 3], [1, 3]], np.ones((4, 4)))
    np.testing.assert_array_equal(result.passes["id.object"], expected)
    np.testing.assert_allclose(
        result.passes["depth"], 6 - expected, atol=5e-5
    )  # Cut-outs are lifted.
    assert result.names["id.object"] == {1: "wall", 2: "veil", 3: "leaf"}
    assert result.names["id.material"][result.passes["id.material"][0, -1]] == "green"


def test_normals_in_world_and_camera_space(device):
    scene = Scene([cube()], camera((5, 0, 5), fov=10))
    world, local = (
        sunlit.render(scene, device=device, passes="normal", normal_space=space, spp=1).passes[
            "normal"
        ][15, 0]
        for space in ("world", "camera")
    )
    np.testing.assert_allclose([world, local], [(0, 0, 1), (-(0.5**0.5), 0, 0.5**0.5)], atol=1e-6)


def test_png_alpha_is_straight_and_exr_alpha_premultiplied(tmp_path):
    scene = Scene(
        [sphere(material=Unlit((1, 0.5, 0)))], camera((0, 0, 5)), environment=Environment((0, 0, 1))
    )
    result = sunlit.render(scene, device="cpu", transparent=True, filter="gaussian")
    for name in ("a.png", "a.exr"):
        result.save(tmp_path / name)
    png = read_pixels(tmp_path / "a.png")
    exr = read_pixels(tmp_path / "a.exr")
    assert ((png[..., 3] > 0) & (png[..., 3] < 255)).sum() > 50
    assert (png[png[..., 3] > 0, :3] == (255, 188, 0)).all()
    np.testing.assert_allclose(exr[..., :3], exr[..., 3:] * (1, 0.5, 0), atol=1e-6)
    assert result._repr_png_() == (tmp_path / "a.png").read_bytes()


@pytest.mark.parametrize("exposure", [0, -6])
def test_a_png_shows_bright_light_however_clear_its_pixel(tmp_path, exposure):
    alpha = np.float32([[0, 1e-6, 0.05, 0.5, 0.5, 0]])
    rgb = np.float32([[20, 20, 20, 20, 0.5, 0]])[..., None].repeat(3, 2) / 2**exposure
    write_image(tmp_path / "a.png", rgb, alpha, exposure=exposure)
    png = read_pixels(tmp_path / "a.png")[0]
    assert png[:, 3].tolist() == [243, 243, 243, 243, 128, 0]
    assert (png[:5, :3] == 255).all()


@pytest.mark.filterwarnings("ignore:the picture is black")
def test_the_ground_shows_the_share_of_light_that_is_blocked(device):
    lit = Scene(
        [Sphere((0, 1, 0))],
        lights=[SunLight((1, -1, 0), np.pi * 2**0.5)],
        environment=Environment(1),
        ground=True,
    )

    def ground_at(x, **settings):
        view = camera((x, 3, 5), (x, 0, 0), fov=0.1, size=(8, 8))
        return sunlit.render(lit, device=device, camera=view, spp=64, **settings)

    def sky_blocked(x):
        return (1 + x**2) ** -1.5

    assert ground_at(-90, transparent=True).alpha.max() == 0
    assert ground_at(-2, transparent=True).alpha.mean() == pytest.approx(
        sky_blocked(2) / 2, abs=0.01
    )
    assert ground_at(2).rgb.mean() == pytest.approx((1 - sky_blocked(2)) / 2, abs=0.01)


def test_the_camera_sees_through_the_back_of_a_one_sided_material(device):
    red = Unlit((1, 0, 0), one_sided=True)
    blue = quad(material=Unlit((0, 0, 1)))
    for turn, expected in (0, (1, 0, 0)), (180, (0, 0, 1)):
        near = quad(material=red, to_world=translate((0, 0, 1)) @ rotate((0, 1, 0), turn))
        assert (
            picture(Scene([near, blue], HEAD_ON, environment=None), device, spp=1) == expected
        ).all()


def test_ten_thousand_instances_store_their_mesh_once():
    ball = sphere(158)
    copies = [ball.moved(translate((3 * (i % 100), 0, 3 * (i // 100)))) for i in range(10_000)]
    renderer = Renderer(Scene(copies), device="cpu")
    assert len(renderer._packed.world.geometry.triangles) < 100_000
    assert len(np.unique(renderer.render(width=200, spp=1, passes="id").passes["id.object"])) > 3000


def test_denoising_beats_eight_times_the_samples():
    scene = replace(
        still_life(Kiss(roughness=0.6), integrator="path_mats"), environment=Environment(0.2)
    )
    truth = picture(scene, width=96, spp=256, integrator="path_mis")
    raw = picture(scene, width=96, spp=128)
    denoised = picture(scene, width=96, spp=16, denoise=True)
    assert np.mean((denoised - truth) ** 2) < np.mean((raw - truth) ** 2)


def test_a_mesh_from_lists_has_clear_errors():
    with pytest.raises(sunlit.SceneError, match="triangles must be indices from 0 to 2, not 3"):
        Mesh(np.eye(3), [[0, 1, 3]])
    with pytest.raises(sunlit.SceneError, match=r"colors must be .* \(3, 3 or 4\)"):
        Mesh(np.eye(3), [[0, 1, 2]], colors=np.ones((3, 2)))
