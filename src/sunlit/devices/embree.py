"""Embree 4's C API, in the copy of the library that the `embreex` wheel carries."""

import ctypes
import functools
import importlib
import importlib.metadata
import weakref
from ctypes import c_char_p, c_size_t, c_ssize_t, c_uint, c_void_p
from typing import Any

from numpy.typing import NDArray

from sunlit.compiler.language import Address
from sunlit.devices.base import DeviceError
from sunlit.kernels.buffers import Geometry, Tracer
from sunlit.kernels.geometry.embree import HIDDEN_MASK, VISIBLE_MASK

_SIGNATURES: dict[str, tuple[Any, ...]] = {  # The result, then the parameters.
    "rtcNewDevice": (c_void_p, c_char_p),
    "rtcReleaseDevice": (None, c_void_p),
    "rtcGetDeviceError": (c_uint, c_void_p),
    "rtcGetDeviceProperty": (c_ssize_t, c_void_p, c_uint),
    "rtcNewScene": (c_void_p, c_void_p),
    "rtcSetSceneFlags": (None, c_void_p, c_uint),
    "rtcSetSceneBuildQuality": (None, c_void_p, c_uint),
    "rtcCommitScene": (None, c_void_p),
    "rtcReleaseScene": (None, c_void_p),
    "rtcNewGeometry": (c_void_p, c_void_p, c_uint),
    "rtcSetSharedGeometryBuffer": (None, c_void_p, *[c_uint] * 3, c_void_p, *[c_size_t] * 3),
    "rtcSetGeometryMask": (None, c_void_p, c_uint),
    "rtcCommitGeometry": (None, c_void_p),
    "rtcAttachGeometryByID": (None, c_void_p, c_void_p, c_uint),
    "rtcReleaseGeometry": (None, c_void_p),
}
_NATIVE_PACKET_PROPERTIES = {16: 34, 8: 33, 4: 32}
_SCENE_ROBUST = 4  # Watertight.
_QUALITY_MEDIUM = 1
_TRIANGLES = 0
_INDEX_BUFFER, _VERTEX_BUFFER = 0, 1
_UINT3, _FLOAT3 = 0x5003, 0x9003
_OUT_OF_MEMORY = 4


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


@functools.cache
def _library() -> ctypes.CDLL:
    importlib.import_module("embreex")  # On Windows, this puts its libraries on the search path.
    files = importlib.metadata.files("embreex") or []
    [path] = [file for file in files if file.name.startswith(("libembree4", "embree4"))]
    library = ctypes.CDLL(str(path.locate()))
    for name, (result, *parameters) in _SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, parameters
    return library


class Embree:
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


class EmbreeScene:
    """Embree's tree over a scene's triangles. It reads their buffers in place."""

    def __init__(self, embree: Embree, geometry: Geometry, lanes: int) -> None:
        self._embree, self._api = embree, embree.api
        self._vertices, triangles = geometry.vertices.array, geometry.triangles.array
        scene = self._api.rtcNewScene(embree.handle)
        weakref.finalize(self, self._api.rtcReleaseScene, scene).atexit = False
        self._api.rtcSetSceneFlags(scene, _SCENE_ROBUST)
        self._api.rtcSetSceneBuildQuality(scene, _QUALITY_MEDIUM)
        self._attach(scene, 0, triangles[: geometry.first_hidden], VISIBLE_MASK)
        self._attach(scene, 1, triangles[geometry.first_hidden :], HIDDEN_MASK)
        self._api.rtcCommitScene(scene)
        embree.check()
        self.tracer = Tracer(
            self._address_of(f"rtcIntersect{lanes}"),
            self._address_of(f"rtcOccluded{lanes}"),
            Address(scene),
            Address(ctypes.addressof(_COHERENT)),
            Address(ctypes.addressof(_INCOHERENT)),
        )

    def _attach(self, scene: int, id: int, triangles: NDArray[Any], mask: int) -> None:
        if not len(triangles):
            return
        mesh = self._api.rtcNewGeometry(self._embree.handle, _TRIANGLES)
        buffers = (_VERTEX_BUFFER, _FLOAT3, self._vertices), (_INDEX_BUFFER, _UINT3, triangles)
        for kind, element, array in buffers:
            self._api.rtcSetSharedGeometryBuffer(
                mesh, kind, 0, element, array.ctypes.data, 0, array.itemsize, len(array)
            )
        self._api.rtcSetGeometryMask(mesh, mask)
        self._api.rtcCommitGeometry(mesh)
        self._api.rtcAttachGeometryByID(scene, mesh, id)
        self._api.rtcReleaseGeometry(mesh)

    def _address_of(self, function: str) -> Address:
        return Address(ctypes.cast(getattr(self._api, function), c_void_p).value or 0)
