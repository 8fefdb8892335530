"""A scene as plain files, for peers that run in interpreters of their own."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import numpy as np

import sunlit
from sunlit.pack.meshes import pack_meshes


def export(scene: sunlit.Scene, folder: Path) -> Path:
    meshes = []
    for index, mesh in enumerate(scene.objects):
        path = folder / f"mesh{index}.npz"
        if isinstance(mesh, sunlit.Curves):  # Linear ones, which are not scaled.
            points = mesh.points @ mesh.to_world[:3, :3].T + mesh.to_world[:3, 3]
            np.savez(path, points=points, radius=mesh.radius, counts=np.asarray(mesh.counts))
            meshes.append({"file": str(path), "material": mesh.material, "light": None})
            continue
        packed = pack_meshes([mesh], mesh.to_world[None])
        columns = {name: packed.vertices[name] for name in ("position", "normal", "uv")}
        np.savez(path, triangles=packed.triangles[:, :3], **columns)
        meshes.append({"file": str(path), "material": mesh.material, "light": mesh.light})
    description = vars(scene) | {"objects": meshes}
    (folder / "scene.json").write_text(json.dumps(description, default=_plain))
    return folder / "scene.json"


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {"type": type(value).__name__, **vars(value)}
    return value.tolist() if isinstance(value, np.ndarray) else str(value)
