"""Times the loading of large USD stages, and the frames of a rigid animation.

python -m benchmarks.usd_stages
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom

import sunlit
from sunlit.jobs.animation.storyboard import Storyboard
from sunlit.jobs.animation.takes import FrameRenderer
from sunlit.jobs.options import RenderOptions

_FRAMES = 24


def add_sheet(stage: Any, path: str, side: int, scheme: str = "none") -> Any:
    """A rippled square of `side`² quads."""
    x, y = np.mgrid[: side + 1, : side + 1] / side
    grid = np.arange(x.size).reshape(x.shape)
    quads = np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=-1)
    mesh = UsdGeom.Mesh.Define(stage, path)
    mesh.CreatePointsAttr(np.dstack([x, y, np.sin(9 * x * y) / 9]).reshape(-1, 3))
    mesh.CreateFaceVertexCountsAttr(np.full(side**2, 4))
    mesh.CreateFaceVertexIndicesAttr(quads.ravel())
    mesh.CreateSubdivisionSchemeAttr(scheme)
    return mesh


def rigid(stage: Any) -> None:
    """100 meshes, which all turn."""
    stage.SetEndTimeCode(_FRAMES)
    for number in range(100):
        mesh = add_sheet(stage, f"/sheet{number}", 71)
        mesh.AddTranslateOp().Set((number % 10, number // 10, 0))
        turn = mesh.AddRotateYOp()
        turn.Set(0, 0)
        turn.Set(30 + number, _FRAMES)


def scattered(stage: Any) -> None:
    instancer = UsdGeom.PointInstancer.Define(stage, "/field")
    instancer.CreatePrototypesRel().AddTarget(add_sheet(stage, "/field/leaf", 10).GetPath())
    instancer.CreatePositionsAttr(np.random.default_rng(0).random((100_000, 3)) * 100)
    instancer.CreateProtoIndicesAttr(np.zeros(100_000, int))


def instanced(stage: Any) -> None:
    stage.CreateClassPrim("/tree")
    add_sheet(stage, "/tree/leaf", 10)
    with Sdf.ChangeBlock():
        for number in range(100_000):
            prim = Sdf.PrimSpec(stage.GetRootLayer(), f"tree{number}", Sdf.SpecifierDef, "Xform")
            prim.instanceable = True
            prim.referenceList.Prepend(Sdf.Reference(primPath="/tree"))
            shift = Sdf.AttributeSpec(prim, "xformOp:translate", Sdf.ValueTypeNames.Double3)
            shift.default = Gf.Vec3d(number % 300, number // 300, 0)
            order = Sdf.AttributeSpec(prim, "xformOpOrder", Sdf.ValueTypeNames.TokenArray)
            order.default = ["xformOp:translate"]


STAGES: dict[str, Callable[[Any], object]] = {
    "a million triangles in 100 turning meshes": rigid,
    "a million triangles in one mesh": lambda stage: add_sheet(stage, "/sheet", 708),
    "a subdivision surface of 8,100 quads": lambda s: add_sheet(s, "/sheet", 90, "catmullClark"),
    "a point instancer of 100,000": scattered,
    "100,000 native instances": instanced,
}


def time_frames(animation: sunlit.Animation) -> None:
    board = Storyboard(animation, RenderOptions(overrides={"spp": 1}), None, None)
    renderer = FrameRenderer(board.take(0), board.continuity)
    poses = []
    totals = []
    for frame in range(1, _FRAMES + 1):
        start = time.perf_counter()
        scene = board.take(frame).slices[0]
        poses.append(time.perf_counter() - start)
        renderer.show(scene)
        totals.append(time.perf_counter() - start)
    pose, total = (1000 * statistics.median(each) for each in (poses, totals))
    print(f"  a frame: {pose:.1f} ms, and {total:.1f} ms with the renderer's update")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for number, (label, build) in enumerate(STAGES.items()):
            stage = Usd.Stage.CreateNew(str(path := Path(folder, f"{number}.usdc")))
            build(stage)
            stage.Save()
            start = time.perf_counter()
            animation = sunlit.load_animation(path)
            animation.at(0)
            print(f"{label}: {time.perf_counter() - start:.1f} s", flush=True)
            if animation.duration:
                time_frames(animation)


if __name__ == "__main__":
    main()
