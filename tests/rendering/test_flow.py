"""Optical flow, held to motions whose every point is known."""

import struct
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sunlit
from sunlit import Camera, Curves, Mesh, PointCloud, Polyhedron, Renderer, Scene, Sphere
from sunlit.images.reading import read_header
from sunlit.pack import instances
from sunlit.scene.moving import moved
from sunlit.scene.transforms import look_at, rotate, scale, translate
from tools.shapes import cube

CAMERA = Camera(look_at((0.3, 0.4, 9), (0, 0, 0)), fov=40, width=64, height=48)
STEP = translate((0.2, -0.1, 0.3)) @ rotate((1, 2, 3), 11) @ scale(1.1)
SETTINGS = {"spp": 1, "passes": "flow,position,id", "integrator": "normals"}
PIXEL = 2e-3


def pixels_of(camera, points):
    """Straight from the definition of a camera's own axes."""
    x, y, z = np.linalg.solve(camera.to_world[:3, :3], (points - camera.to_world[:3, 3]).T)
    depth = z if camera.ortho_width is None else 1
    half_width, half_height = camera.half_size()
    across = 0.5 + camera.shift[0] - x / depth / (2 * half_width)
    down = 0.5 + camera.shift[1] - y / depth / (2 * half_height)
    return np.column_stack([across * camera.width, down * camera.height]) - 0.5


def through(matrix):
    return lambda points: points @ matrix[:3, :3].T + matrix[:3, 3]


def assert_flows(result, motion, camera=CAMERA, index=None, tolerance=PIXEL):
    ids = result.passes["id.object"]
    is_seen = ids > 0 if index is None else ids == index + 1
    assert is_seen.sum() > 15
    assert result.passes["flow.valid"][is_seen].all()
    ends = pixels_of(camera, motion(result.passes["position"][is_seen].astype(float)))
    starts = np.argwhere(is_seen)[:, ::-1]
    np.testing.assert_allclose(starts + result.passes["flow"][is_seen], ends, atol=tolerance)


def sheet(side=6):
    x, y = np.meshgrid(*[np.linspace(-1, 1, side)] * 2)
    first = (np.arange(side - 1) + side * np.arange(side - 1)[:, None]).reshape(-1, 1)
    triangles = (first + np.array([0, 1, side, 1, side + 1, side])).reshape(-1, 3)
    return Mesh(np.column_stack([x.ravel(), y.ravel(), 0 * x.ravel()]), triangles)


def zoo():
    planes = np.column_stack([np.concatenate([np.eye(3), -np.eye(3)]), np.full(6, -0.5)])
    strand = [(-3, -1.8, 0), (-2, -1.2, 0.3), (-1, -1.9, 0), (0, -1.4, 0)]
    return [
        sheet().moved(translate((-2, 1, 0)) @ rotate((0, 1, 0), 20)),
        PointCloud([(0, 0, 3), (0, 1.5, 0), (0.2, 0.5, 0), (1, 1, 0.5)], [0, 0.3, 0.35, 0.4]),
        Curves(strand, np.array([0.1, 0.3, 0.2, 0.15]), basis="catmull-rom"),
        moved(Polyhedron(planes), translate((2, -1.2, 0)) @ rotate((1, 1, 0), 30)),
        Sphere((2.3, 1, 0), 0.6),
    ]


@pytest.mark.parametrize(
    "lens", [{}, {"ortho_width": 7}, {"shift": (0.1, -0.2), "pixel_aspect": 1.3}], ids=str
)
def test_a_moving_camera(lens):
    first = replace(CAMERA, **lens)
    second = replace(first, to_world=look_at((2, 1, 8), (0.2, 0, 0), (0.1, 1, 0)), fov=45)
    result = sunlit.render(Scene(zoo(), first), next_camera=second, device="cpu", **SETTINGS)
    assert_flows(result, lambda points: points, second)
    is_empty = result.passes["id.object"] == 0
    assert not result.passes["flow.valid"][is_empty].any()
    assert not result.passes["flow"][is_empty].any()


def test_every_kind_of_shape_follows_its_transform(device):
    scene = Scene(zoo(), CAMERA)
    camera = replace(CAMERA, to_world=translate((0.3, 0, 0)) @ CAMERA.to_world)
    later = Scene([moved(each, STEP) for each in scene.objects], camera)
    result = sunlit.render(scene, next_scene=later, device=device, **SETTINGS)
    for index in range(4):
        assert_flows(result, through(STEP), camera, index)
    centre = np.array(scene.objects[4].center)  # A sphere has no axes to turn.
    assert_flows(result, lambda at: through(STEP)(centre) + 1.1 * (at - centre), camera, 4)


def test_what_stays_put_has_no_flow_at_all():
    result = sunlit.render(
        Scene(zoo()), next_scene=Scene(zoo()), width=48, device="cpu", **SETTINGS
    )
    assert np.abs(result.passes["flow"]).max() < 1e-9
    assert (result.passes["flow.valid"] == (result.passes["id.object"] > 0)).all()


def test_points_and_strands_move_on_their_own(device):
    objects = zoo()
    shifts = np.array([(9, 9, 9), (0.3, 0, 0), (0, -0.2, 0.5), (-0.1, 0.1, 0)])
    cloud = objects[1]
    strand = objects[2]
    later = [*objects]
    later[1] = replace(cloud, positions=cloud.positions + shifts)
    later[2] = replace(strand, points=strand.points @ rotate((0, 0, 1), 9)[:3, :3].T)
    result = sunlit.render(
        Scene(objects, CAMERA), next_scene=Scene(later), device=device, **SETTINGS
    )

    def with_its_ball(points):
        return points + shifts[np.linalg.norm(points[:, None] - cloud.positions, axis=2).argmin(1)]

    assert_flows(result, with_its_ball, index=1)
    # A segment that leans along the axis of the turn would have to twist a little.
    assert_flows(result, through(rotate((0, 0, 1), 9)), index=2, tolerance=0.2)


def test_a_straight_strand_stretches_and_swells():
    strand = Curves([(-2, 0, 0), (0, 0, 0), (2, 0, 0)], 0.3)
    later = Curves([(-2, 0, 0), (1, 0, 0), (2, 0, 0)], 0.45)
    scene = Scene([strand, *zoo()], CAMERA)
    next_scene = Scene([later, *zoo()])
    result = sunlit.render(scene, next_scene=next_scene, device="cpu", **SETTINGS)

    def motion(points):
        x = points[:, 0]
        along = np.interp(x, (-2, 0, 2), (-2, 1, 2)) + 1.5 * (x - x.clip(-2, 2))
        return np.column_stack([along, 1.5 * points[:, 1:]])

    assert_flows(result, motion, index=0)


@pytest.mark.parametrize("is_instanced", [False, True])
def test_a_deforming_mesh_is_followed_through_its_faces(is_instanced, monkeypatch):
    """It has what packing changes: unused vertices, faces with no area, and faces wound wrongly."""
    if is_instanced:
        monkeypatch.setattr(instances, "MAX_COPIED_TRIANGLES", 0)
    random = np.random.default_rng(1)
    plain = sheet()
    triangles = np.insert(plain.triangles, [0, 7, 20], [(0, 0, 1), (0, 1, 2), (3, 3, 3)], axis=0)
    triangles[::3] = triangles[::3, ::-1]
    positions = np.concatenate([random.random((90, 3)), plain.positions])
    mesh = Mesh(positions, triangles + 90, normals=np.tile((0, 0, 1), (len(positions), 1)))
    bent = replace(mesh, positions=positions + 0.3 * random.random(positions.shape))
    places = [translate((x, 0, 0)) @ scale((-1, 1.5, 1)) for x in (-1.5, 1.5)]
    scene = Scene([mesh.moved(each) for each in places], CAMERA)
    later = Scene([bent.moved(STEP @ places[0]), mesh.moved(STEP @ places[1])])
    result = sunlit.render(scene, next_scene=later, device="cpu", **SETTINGS)

    def motion(points):
        flat = np.column_stack(
            [through(np.linalg.inv(places[0]))(points)[:, :2], 1 + 0 * points[:, 0]]
        )
        corners = plain.positions[plain.triangles] + (0, 0, 1)
        weights = np.einsum("pi,tij->ptj", flat, np.linalg.inv(corners))
        faces = weights.min(axis=2).argmax(axis=1)
        own = weights[np.arange(len(points)), faces]
        ends = np.einsum("pi,pij->pj", own, bent.positions[90 + plain.triangles[faces]])
        return through(STEP @ places[0])(ends)

    assert_flows(result, motion, index=0)
    assert_flows(result, through(STEP), index=1)


def test_a_mesh_deforms_on_each_device_after_an_update(device):
    renderer = Renderer(Scene(zoo(), CAMERA), device=device)
    objects = [moved(each, translate((0.1, 0, 0))) for each in zoo()]
    renderer.update(Scene(objects, CAMERA))
    mesh = objects[0]
    local = np.linalg.inv(mesh.to_world) @ STEP @ mesh.to_world
    later = Scene([replace(mesh, positions=through(local)(mesh.positions)), *objects[1:]])
    assert_flows(renderer.render(next_scene=later, **SETTINGS), through(STEP), index=0)


def test_a_dome_that_staging_parts_from_its_mesh_follows_that_mesh():
    dome = cube(inward=True)
    inner = cube()
    positions = np.concatenate([20 * dome.positions, inner.positions])
    triangles = np.concatenate([dome.triangles, inner.triangles + 8])
    mesh = Mesh(positions, triangles, material=sunlit.Diffuse(one_sided=True))
    later = Scene(replace(mesh, positions=through(STEP)(positions)))
    result = sunlit.render(Scene(mesh, CAMERA), next_scene=later, device="cpu", **SETTINGS)
    for index in 0, 1:
        assert_flows(result, through(STEP), index=index)


def test_blurred_frames_are_compared_half_way_through_their_exposures():
    steps = [translate((0.4 * frame**2, 0, 0)) for frame in range(3)]
    now, later = (
        Scene([replace(sheet(), to_world=steps[i], motion=steps[i + 1])], CAMERA) for i in (0, 1)
    )
    result = sunlit.render(now, next_scene=later, device="cpu", **SETTINGS)
    assert_flows(result, through(translate((1.0 - 0.2, 0, 0))))


def test_points_with_no_place_in_the_next_picture_are_not_valid():
    objects = zoo()
    later = [
        objects[0].moved(translate((0, 0, 20))),
        Sphere(),
        objects[2].moved(scale(0)),
        *objects[3:],
    ]
    result = sunlit.render(
        Scene(objects, CAMERA), next_scene=Scene(later), device="cpu", **SETTINGS
    )
    assert (result.passes["flow.valid"] == (result.passes["id.object"] > 3)).all()
    assert not result.passes["flow"].any()


def test_the_next_camera_takes_the_size_and_lens_that_are_asked_for():
    second = replace(CAMERA, to_world=translate((1, 0, 0)) @ CAMERA.to_world)
    for given in {"next_camera": second}, {"next_scene": Scene(zoo(), second)}:
        result = sunlit.render(
            Scene(zoo(), CAMERA), width=32, fov=50, device="cpu", **given, **SETTINGS
        )
        assert_flows(result, lambda at: at, replace(second, width=32, height=24, fov=50))


def test_files():
    second = replace(CAMERA, fov=45)
    result = sunlit.render(Scene(zoo(), CAMERA), next_camera=second, device="cpu", **SETTINGS)
    result.save("a.flo")
    content = Path("a.flo").read_bytes()
    assert struct.unpack_from("<fii", content) == (202021.25, 64, 48)
    values = np.frombuffer(content, "<f4", offset=12).reshape(48, 64, 2)
    is_valid = result.passes["flow.valid"]
    assert (values[is_valid] == result.passes["flow"][is_valid]).all()
    assert (values[~is_valid] > 1e9).all()
    result.save("a.exr")
    assert read_header(Path("a.exr")).width == 64
    assert all(name in Path("a.exr").read_bytes() for name in (b"flow.X", b"flow.Y", b"flow.valid"))


def test_a_still_has_no_flow():
    renderer = Renderer(Scene(zoo(), CAMERA), device="cpu")
    result = renderer.render(**SETTINGS | {"passes": "all"})
    assert "flow" not in result.passes
    with pytest.raises(sunlit.SceneError, match="no pass flow"):
        result.save("a.flo")
    with pytest.raises(sunlit.SceneError, match="needs a next frame"):
        renderer.render(**SETTINGS)
    with pytest.raises(sunlit.SceneError, match="same objects"):
        renderer.render(next_scene=Scene(zoo()[1:]), **SETTINGS)
