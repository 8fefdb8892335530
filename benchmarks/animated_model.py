"""A glTF file with each kind of animation and each interpolation, for benchmarks to share."""

import json
import math
import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sunlit import Box, Mesh, look_at, translate
from sunlit.scene.motion import poses_of
from tools.shapes import sphere

_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_COMPONENTS = {"float32": 5126, "uint32": 5125, "uint8": 5121}


class Glb:
    """Just enough of a writer. Methods that add a row return its index."""

    def __init__(self) -> None:
        self.json: dict[str, Any] = {"asset": {"version": "2.0"}, "scenes": [{"nodes": []}]}
        self._clip: dict[str, list[Any]] = {"channels": [], "samplers": []}
        self._buffer = bytearray()

    def add(self, table: str, **row: Any) -> int:
        self.json.setdefault(table, []).append(row)
        return len(self.json[table]) - 1

    def root(self, **node: Any) -> int:
        self.json["scenes"][0]["nodes"].append(index := self.add("nodes", **node))
        return index

    def accessor(self, values: ArrayLike, dtype: str = "float32") -> int:
        rows = np.asarray(values, dtype).reshape(len(values), -1)
        place = {"byteOffset": len(self._buffer), "byteLength": rows.nbytes}
        self._buffer += rows.tobytes() + bytes(-rows.nbytes % 4)
        return self.add(
            "accessors", bufferView=self.add("bufferViews", buffer=0, **place), count=len(rows),
            componentType=_COMPONENTS[dtype], type=_TYPES[rows.shape[1]],
            min=rows.min(axis=0).tolist(), max=rows.max(axis=0).tolist(),
        )  # fmt: skip

    def material(self, color: ArrayLike, roughness: float = 0.5, **fields: Any) -> int:
        core = {"baseColorFactor": [*color, 1], "metallicFactor": 0, "roughnessFactor": roughness}
        return self.add("materials", pbrMetallicRoughness=core, **fields)

    def mesh(self, mesh: Mesh, material: int, targets: Any = (), **attributes: int) -> int:
        """Its `to_world` may only scale and shift."""
        positions = mesh.positions @ mesh.to_world[:3, :3].T + mesh.to_world[:3, 3]
        attributes["POSITION"] = self.accessor(positions)
        if mesh.normals is not None:
            attributes["NORMAL"] = self.accessor(mesh.normals)
        indices = self.accessor(mesh.triangles.ravel(), "uint32")
        primitive = {"attributes": attributes, "indices": indices, "material": material}
        if len(targets):
            primitive["targets"] = [{"POSITION": self.accessor(each)} for each in targets]
        return self.add("meshes", primitives=[primitive])

    def camera(self, eye: Any, target: Any, aspect: float = 4 / 3) -> int:
        lens = {"yfov": 0.6, "znear": 0.1, "zfar": 100, "aspectRatio": aspect}
        camera = self.add("cameras", type="perspective", perspective=lens)
        [turn] = poses_of(look_at(eye, target)[None] * (-1, 1, -1, 1)).turns
        return self.root(camera=camera, translation=[*eye], rotation=turn.tolist())

    def channel(self, node: int, path: str, kind: str, times: Any, values: Any) -> None:
        output = self.accessor(np.ravel(values) if path == "weights" else values)
        sampler = {"input": self.accessor(times), "output": output, "interpolation": kind}
        target = {"node": node, "path": path}
        self._clip["channels"].append({"sampler": len(self._clip["samplers"]), "target": target})
        self._clip["samplers"].append(sampler)

    def write(self, path: Path) -> None:
        tables = {"animations": [self._clip], "buffers": [{"byteLength": len(self._buffer)}]}
        text = json.dumps(self.json | tables).encode()
        parts = (b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", bytes(self._buffer))
        chunks = b"".join(struct.pack("<I4s", len(part), kind) + part for kind, part in parts)
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)


def turn(axis: Any, degrees: float) -> list[float]:
    half = math.radians(degrees) / 2
    return [*(math.sin(half) * np.divide(axis, np.linalg.norm(axis))), math.cos(half)]


def flat_spline(values: Any) -> list[Any]:
    """Keys whose tangents are zero, so that it eases in and out."""
    return [
        each for value in values for each in (np.multiply(value, 0), value, np.multiply(value, 0))
    ]


def write_menagerie(path: Path, *, has_camera: bool = True) -> None:
    """Two seconds of a tentacle, a swelling ball, a windmill, and boxes that jump and glide."""
    glb = Glb()
    ball = sphere(24)
    _add_tentacle(glb, ball)
    _add_swelling_ball(glb, ball)
    blade = glb.mesh(Box((0.35, 0, 0), (0.7, 0.2, 0.06)), glb.material((0.8, 0.6, 0.05)))
    blades = [glb.add("nodes", mesh=blade, rotation=turn((0, 0, 1), 120 * n)) for n in range(3)]
    hub = glb.root(children=blades, translation=[1.7, 1.7, -0.5])
    glb.channel(
        hub, "rotation", "LINEAR", np.arange(13) / 6, [turn((0, 0, 1), 120 * n) for n in range(13)]
    )
    cube = glb.mesh(Box((0, 0.2, 0), 0.4), glb.material((0.1, 0.5, 0.15)))
    jumper = glb.root(mesh=cube)
    stops = [[0.9, 0, 1.2], [1.4, 0.4, 1.0], [2.0, 0, 0.8]]
    glb.channel(jumper, "translation", "STEP", [0, 0.75, 1.5], stops)
    glb.channel(jumper, "scale", "LINEAR", [0, 2], [[1, 1, 1], [0.6, 1.8, 1.2]])
    glider = glb.root(mesh=cube)
    places = [
        [0, 0, 0],
        [-2.2, 0, 1.4],
        [1, 3, 0],
        [2, -1, 0],
        [-1, 0.5, 1.5],
        [2, -1, 0],
        [0.5, -1, 0],
        [0.2, 0, 1.3],
        [0, 0, 0],
    ]
    glb.channel(glider, "translation", "CUBICSPLINE", [0, 1, 2], places)
    turns = flat_spline([turn((1, 1, 0), each) for each in (0, 80, 150)])
    glb.channel(glider, "rotation", "CUBICSPLINE", [0, 1, 2], turns)
    if has_camera:
        camera = glb.camera((0.5, 2.2, 7), (0, 1, 0))
        glb.channel(camera, "translation", "LINEAR", [0, 2], [[0.5, 2.2, 7], [0.2, 2.1, 6.5]])
    glb.write(path)


def _add_tentacle(glb: Glb, ball: Mesh) -> None:
    rod = ball.moved(translate((0, 1.2, 0)) @ np.diag([0.22, 1.2, 0.22, 1]))
    heights = (ball.positions[:, 1] + 1) * 1.2
    weights = np.clip(1 - np.abs(heights[:, None].clip(0.4, 2) - [0.4, 1.2, 2, 9]) / 0.8, 0, 1)
    joints = glb.accessor(np.tile([0, 1, 2, 0], (len(weights), 1)), "uint8")
    mesh = glb.mesh(
        rod, glb.material((0.7, 0.08, 0.05), 0.3), JOINTS_0=joints, WEIGHTS_0=glb.accessor(weights)
    )
    tip = glb.add("nodes", translation=[0, 0.8, 0])
    middle = glb.add("nodes", translation=[0, 0.8, 0], children=[tip])
    base = glb.root(children=[middle])
    unbind = glb.accessor([translate((0, -0.8 * n, 0)).T for n in range(3)])
    glb.root(
        mesh=mesh, skin=glb.add("skins", joints=[base, middle, tip], inverseBindMatrices=unbind)
    )
    sway = [turn((0, 0, 1), each) for each in (0, 50, -50, 0)]
    glb.channel(middle, "rotation", "LINEAR", [0, 0.5, 1, 2], sway)
    curl = flat_spline([turn((1, 0, 2), each) for each in (0, 70, -40)])
    glb.channel(tip, "rotation", "CUBICSPLINE", [0, 1, 2], curl)
    glb.channel(base, "translation", "STEP", [0, 1], [[0, 0, 0], [0.2, 0, -0.3]])


def _add_swelling_ball(glb: Glb, ball: Mesh) -> None:
    points = ball.positions
    targets = 0.12 * points * np.sin(9 * points[:, 1:2]), 0.4 * points * (0, 1, 0)
    mesh = glb.mesh(
        ball.moved(np.diag([0.5, 0.5, 0.5, 1])), glb.material((0.08, 0.2, 0.7)), targets
    )
    node = glb.root(mesh=mesh, translation=[-1.7, 0.9, 0])
    glb.channel(node, "weights", "LINEAR", [0, 0.5, 2], [[0, 0], [1, 0.3], [0.2, 1]])
