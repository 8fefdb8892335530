"""Optical flow between the frames of an animated file."""

import numpy as np

import sunlit
from models.test_gltf_animation import about_z, skin


def test_flow_follows_a_skin(gltf):
    _, tip = skin(gltf, [0, 1, 1, 0])
    gltf.channel("rotation", [0, 1], [about_z(0), about_z(40)], node=tip)
    animation = gltf.animation()
    now, later = animation.at(0), animation.at(1)
    camera = sunlit.Camera(sunlit.look_at((0, 0, 5), (0, 0, 0)), ortho_width=4, width=40, height=40)
    result = sunlit.render(
        now, next_scene=later, camera=camera, passes="flow,position", spp=1, device="cpu"
    )
    [before], [after] = now.objects, later.objects
    corners = before.positions[before.triangles] + (0, 0, 1)
    is_seen = result.passes["flow.valid"]
    points = result.passes["position"][is_seen] + (0, 0, 1)
    weights = np.einsum("pi,tij->ptj", points, np.linalg.inv(corners))
    faces = weights.min(axis=2).argmax(axis=1)
    steps = (after.positions - before.positions)[before.triangles[faces]]
    expected = np.einsum("pi,pij->pj", weights[np.arange(len(faces)), faces], steps)
    assert np.abs(expected).max() > 0.3
    np.testing.assert_allclose(
        result.passes["flow"][is_seen], expected[:, :2] * (10, -10), atol=1e-4
    )
