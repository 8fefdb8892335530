"""Embree 4's C API, in the copy of the library that the `embreex` wheel carries."""

import ctypes
import functools
import importlib
import importlib.metadata
import importlib.util
import weakref
from ctypes import c_char_p, c_size_t, c_ssize_t, c_uint, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.language import Address
from sunlit.devices.base import DeviceError
from sunlit.kernels.geometry.embree import CURVES_ID, FIRST_INSTANCE_ID, HIDDEN_MASK, VISIBLE_MASK
from sunlit.kernels.geometry.records import Geometry
from sunlit.kernels.geometry.tracers import Embree
from sunlit.kernels.materials.records import CUTOUTS
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.media.records import PANES
from sunlit.pack.curves import placed_curves
from sunlit.pack.world import PackedScene

_SIGNATURES: dict[str, tuple[Any, ...]] = {  # The result, then the parameters.
    "rtcNewDevice": (c_void_p, c_char_p),
    "rtcReleaseDevice": (None, c_void_p),
    "rtcGetDeviceError": (c_uint, c_void_p),
    "rtcGetDeviceProperty": (c_ssize_t, c_void_p, c_uint),
    "rtcNewScene": (c_void_p, c_void_p),
    "rtcSetSceneFlags": (None, c_void_p, c_uint),
    "rtcCommitScene": (None, c_void_p),
    "rtcReleaseScene": (None, c_void_p),
    "rtcNewGeometry": (c_void_p, c_void_p, c_uint),
    "rtcSetSharedGeometryBuffer": (None, c_void_p, *[c_uint] * 3, c_void_p, *[c_size_t] * 3),
    "rtcSetGeometryInstancedScene": (None, c_void_p, c_void_p),
    "rtcSetGeometryTransform": (None, c_void_p, c_uint, c_uint, c_void_p),
    "rtcSetGeometryTimeStepCount": (None, c_void_p, c_uint),
    "rtcSetGeometryTransformQuaternion": (None, c_void_p, c_uint, c_void_p),
    "rtcSetGeometryMask": (None, c_void_p, c_uint),
    "rtcCommitGeometry": (None, c_void_p),
    "rtcAttachGeometryByID": (None, c_void_p, c_void_p, c_uint),
    "rtcReleaseGeometry": (None, c_void_p),
}
_NATIVE_PACKET_PROPERTIES = {16: 34, 8: 33, 4: 32}
_SCENE_ROBUST = 4  # Watertight.
_TRIANGLES = 0
_ROUND_LINEAR_CURVES = 16
_INSTANCE = 121
_INDEX_BUFFER = 0
_VERTEX_BUFFER = 1
_UINT = 0x5001
_UINT3 = 0x5003
_FLOAT3 = 0x9003
_FLOAT4 = 0x9004
_COLUMNS_3X4 = 0x9234
_OUT_OF_MEMORY = 4
_SOUND_LENGTHS = 1 / 32, 1024
_MOST_ZOOM_BITS = 26
_MEASURED_SEGMENTS = 4096


class _QueryArguments(ctypes.Structure):
    _fields_ = (
        ("flags", c_uint),
        ("feature_mask", c_uint),
        ("context", c_void_p),
        ("filter", c_void_p),
        ("intersect", c_void_p),
    )


_ALL_FEATURES = 0xFFFFFFFF
_COHERENT = _QueryArguments(1 << 16, _ALL_FEATURES)
_INCOHERENT = _QueryArguments(0, _ALL_FEATURES)


def has_embree() -> bool:
    return importlib.util.find_spec("embreex") is not None


@functools.cache
def _library() -> ctypes.CDLL:
    importlib.import_module("embreex")  # On Windows, this puts its libraries on the search path.
    files = importlib.metadata.files("embreex") or []
    [path] = [file for file in files if file.name.startswith(("libembree4", "embree4"))]
    library = ctypes.CDLL(str(path.locate()))
    for name, (result, *parameters) in _SIGNATURES.items():
        function = getattr(library, name)
        function.restype = result
        function.argtypes = parameters
    return library


class EmbreeDevice:
    """An Embree device, which builds its trees on `threads` threads."""

    def __init__(self, threads: int) -> None:
        self.api = _library()
        self.handle = self.api.rtcNewDevice(f"threads={threads}".encode())
        self.check()
        weakref.finalize(self, self.api.rtcReleaseDevice, self.handle).atexit = False

    def widest_packet(self) -> int:
        properties = _NATIVE_PACKET_PROPERTIES.items()
        native = (
            size for size, key in properties if self.api.rtcGetDeviceProperty(self.handle, key)
        )
        return next(native, 4)

    def check(self) -> None:
        if code := self.api.rtcGetDeviceError(self.handle):
            cause = "ran out of memory" if code == _OUT_OF_MEMORY else f"failed with error {code}"
            raise DeviceError(f"Embree {cause}")


def _zoom_for(geometry: Geometry) -> float:
    """Embree's test of a curve's segment has a fixed tolerance, which distorts short ones."""
    segments = geometry.curves.segments.array
    firsts = segments["point"][:: 1 + len(segments) // _MEASURED_SEGMENTS]
    points = geometry.curves.points.array
    lengths = np.linalg.norm(points[firsts + 1, :3] - points[firsts, :3], axis=1)
    if not lengths.any():
        return 1
    short = np.quantile(lengths[lengths > 0], 0.05)
    if _SOUND_LENGTHS[0] <= short <= _SOUND_LENGTHS[1]:
        return 1
    return float(2 ** np.rint(-np.log2(short)).clip(-_MOST_ZOOM_BITS, _MOST_ZOOM_BITS))


def _decompositions(keys: NDArray[Any], zoom: float) -> NDArray[np.float32]:
    """A row of RTCQuaternionDecomposition for each `Key`."""
    x, y, z = (keys["stretch"][axis].T for axis in "xyz")
    scale_and_skew = x[0], y[1], z[2], y[0], z[0], z[1]
    turn = np.roll(keys["turn"], 1, axis=1)  # Its real part comes first.
    rows = np.column_stack([*scale_and_skew, zoom * keys["arm"], turn, zoom * keys["pivot"]])
    return np.ascontiguousarray(rows)


class EmbreeScene:
    """Embree's tree over a scene's triangles and curves. Unless zoomed, it reads them in place."""

    def __init__(self, device: EmbreeDevice, packed: PackedScene, lanes: int) -> None:
        self._device = device
        self._api = device.api
        geometry = self._geometry = packed.world.geometry
        self._zoom = _zoom_for(geometry)
        self._keys = _decompositions(geometry.keys.array, self._zoom)
        self._vertices = geometry.vertices.array
        self._points = geometry.curves.points.array
        if self._zoom != 1:
            self._vertices = self._vertices.copy()
            self._vertices["position"] *= self._zoom
            self._points = self._points * self._zoom
        prototypes = [self._new_scene() for _ in packed.prototypes]
        triangles = geometry.triangles.array
        for prototype, rows in zip(prototypes, packed.prototypes, strict=True):
            if rows.start < geometry.first_sphere:
                self._add_triangles(prototype, 0, triangles[rows.start : rows.stop], VISIBLE_MASK)
            else:
                self._add_curves(prototype, 0, self._segments(rows))
            self._api.rtcCommitScene(prototype)
        scene = self._new_scene()
        self._add_triangles(scene, 0, triangles[: geometry.first_hidden], VISIBLE_MASK)
        self._add_triangles(
            scene, 1, triangles[geometry.first_hidden : packed.placed.stop], HIDDEN_MASK
        )
        self._add_curves(scene, CURVES_ID, self._segments(placed_curves(geometry)))
        motions = geometry.motions.array
        for id, instance in enumerate(geometry.instances.array, FIRST_INSTANCE_ID):
            is_hidden = len(motions) and motions["is_hidden"][instance["object"]]
            mask = HIDDEN_MASK if is_hidden else VISIBLE_MASK
            self._add_instance(scene, id, prototypes[instance["prototype"]], instance, mask)
        self._api.rtcCommitScene(scene)
        veils = self._new_scene()
        self._add_veils(veils, packed, prototypes)
        self._api.rtcCommitScene(veils)
        device.check()
        self.calls = Embree(
            self._address_of(f"rtcIntersect{lanes}"),
            self._address_of(f"rtcOccluded{lanes}"),
            Address(scene),
            Address(veils),
            Address(ctypes.addressof(_COHERENT)),
            Address(ctypes.addressof(_INCOHERENT)),
            self._zoom,
        )

    def _add_veils(self, scene: int, packed: PackedScene, prototypes: list[int]) -> None:
        if not packed.flags & {CUTOUTS, PANES}:
            return
        geometry = self._geometry
        materials = packed.world.materials.table.array[geometry.objects.array["material"]]
        is_veil = (materials["opacity"] != NONE) | (materials["transmits"] != 0)
        is_veil |= materials["camera_only"] != 0
        placed = geometry.triangles.array[: packed.placed.stop]
        segments = self._segments(placed_curves(geometry))
        self._veils = placed[is_veil[placed["object"]]], segments[is_veil[segments["object"]]]
        self._add_triangles(scene, 0, self._veils[0], VISIBLE_MASK)
        self._add_curves(scene, 1, self._veils[1])
        instances = geometry.instances.array
        for id, instance in enumerate(instances[is_veil[instances["object"]]], 2):
            self._add_instance(scene, id, prototypes[instance["prototype"]], instance, VISIBLE_MASK)

    def _new_scene(self) -> int:
        scene: int = self._api.rtcNewScene(self._device.handle)
        self._device.check()
        weakref.finalize(self, self._api.rtcReleaseScene, scene).atexit = False
        self._api.rtcSetSceneFlags(scene, _SCENE_ROBUST)
        return scene

    def _add_triangles(self, scene: int, id: int, triangles: NDArray[Any], mask: int) -> None:
        if not len(triangles):
            return
        mesh = self._api.rtcNewGeometry(self._device.handle, _TRIANGLES)
        self._share(mesh, _VERTEX_BUFFER, _FLOAT3, self._vertices)
        self._share(mesh, _INDEX_BUFFER, _UINT3, triangles)
        self._attach(scene, id, mesh, mask)

    def _add_curves(self, scene: int, id: int, segments: NDArray[Any]) -> None:
        if not len(segments):
            return
        curves = self._api.rtcNewGeometry(self._device.handle, _ROUND_LINEAR_CURVES)
        self._share(curves, _VERTEX_BUFFER, _FLOAT4, self._points)
        self._share(curves, _INDEX_BUFFER, _UINT, segments)
        self._attach(scene, id, curves, VISIBLE_MASK)

    def _segments(self, primitives: range) -> NDArray[Any]:
        first = primitives.start - self._geometry.first_curve
        return self._geometry.curves.segments.array[first : first + len(primitives)]

    def _share(self, geometry: int, kind: int, element: int, array: NDArray[Any]) -> None:
        self._api.rtcSetSharedGeometryBuffer(
            geometry, kind, 0, element, array.ctypes.data, 0, array.strides[0], len(array)
        )

    def _add_instance(self, scene: int, id: int, prototype: int, row: Any, mask: int) -> None:
        instance = self._api.rtcNewGeometry(self._device.handle, _INSTANCE)
        self._api.rtcSetGeometryInstancedScene(instance, prototype)
        motions = self._geometry.motions.array
        if len(motions) and (motion := motions[row["object"]])["steps"]:
            self._set_motion(instance, int(motion["first_key"]), int(motion["steps"]))
        else:
            columns = np.array([*row["axes"], self._zoom * row["position"]], np.float32)
            self._api.rtcSetGeometryTransform(instance, 0, _COLUMNS_3X4, columns.ctypes.data)
        self._attach(scene, id, instance, mask)

    def _set_motion(self, instance: int, first: int, steps: int) -> None:
        self._api.rtcSetGeometryTimeStepCount(instance, steps + 1)
        for step, key in enumerate(self._keys[first : first + steps + 1]):
            self._api.rtcSetGeometryTransformQuaternion(instance, step, key.ctypes.data)

    def _attach(self, scene: int, id: int, geometry: int, mask: int) -> None:
        self._api.rtcSetGeometryMask(geometry, mask)
        self._api.rtcCommitGeometry(geometry)
        self._api.rtcAttachGeometryByID(scene, geometry, id)
        self._api.rtcReleaseGeometry(geometry)

    def _address_of(self, function: str) -> Address:
        return Address(ctypes.cast(getattr(self._api, function), c_void_p).value or 0)
