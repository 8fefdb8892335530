"""Embree 4's C API, in the copy of the library that the `embreex` wheel carries."""

import ctypes
import functools
import importlib
import importlib.metadata
import importlib.util
import math
import weakref
from collections.abc import Sequence
from ctypes import c_char_p, c_size_t, c_ssize_t, c_uint, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.language import Address
from sunlit.devices.base import DeviceError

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

    def entry_points(self, lanes: int) -> tuple[Address, Address, Address, Address]:
        """The first fields of the kernels' `Embree`."""
        functions = (getattr(self.api, f"rtc{name}{lanes}") for name in ("Intersect", "Occluded"))
        intersect, occluded = (Address(ctypes.cast(f, c_void_p).value or 0) for f in functions)
        coherent, incoherent = (Address(ctypes.addressof(x)) for x in (_COHERENT, _INCOHERENT))
        return intersect, occluded, coherent, incoherent

    def check(self) -> None:
        if code := self.api.rtcGetDeviceError(self.handle):
            cause = "ran out of memory" if code == _OUT_OF_MEMORY else f"failed with error {code}"
            raise DeviceError(f"Embree {cause}")


class Tree:
    """One of Embree's scenes, which never changes once it is committed. It keeps what it reads.

    Geometries are numbered from 0, as they are added.
    """

    def __init__(self, device: EmbreeDevice) -> None:
        self._device = device
        self._api = device.api
        self._held: list[object] = []
        self.geometries = 0
        self.handle: int = self._api.rtcNewScene(device.handle)
        device.check()
        weakref.finalize(self, self._api.rtcReleaseScene, self.handle).atexit = False
        self._api.rtcSetSceneFlags(self.handle, _SCENE_ROBUST)

    def add_triangles(self, vertices: NDArray[Any], triangles: NDArray[Any], mask: int) -> None:
        """Each row of the arrays begins with a position, and with three indices."""
        mesh = self._api.rtcNewGeometry(self._device.handle, _TRIANGLES)
        self._share(mesh, _VERTEX_BUFFER, _FLOAT3, vertices)
        self._share(mesh, _INDEX_BUFFER, _UINT3, triangles)
        self._attach(mesh, mask)

    def add_curves(self, points: NDArray[Any], segments: NDArray[Any], mask: int) -> None:
        curves = self._api.rtcNewGeometry(self._device.handle, _ROUND_LINEAR_CURVES)
        self._share(curves, _VERTEX_BUFFER, _FLOAT4, points)
        self._share(curves, _INDEX_BUFFER, _UINT, segments)
        self._attach(curves, mask)

    def add_instances(
        self, prototypes: Sequence["Tree"], columns: NDArray[np.float32], keys: NDArray[np.float32],
        runs: Sequence[range], mask: int,
    ) -> None:  # fmt: skip
        """Each has a matrix in `columns`, or moves through its run of `keys` if that has several.

        A key is an RTCQuaternionDecomposition.
        """
        api = self._api
        self._held += prototypes
        matrices = _addresses(columns)
        steps = _addresses(keys)
        for prototype, matrix, run in zip(prototypes, matrices, runs, strict=True):
            instance = api.rtcNewGeometry(self._device.handle, _INSTANCE)
            api.rtcSetGeometryInstancedScene(instance, prototype.handle)
            if len(run) > 1:
                api.rtcSetGeometryTimeStepCount(instance, len(run))
                for step, key in enumerate(run):
                    api.rtcSetGeometryTransformQuaternion(instance, step, steps[key])
            else:
                api.rtcSetGeometryTransform(instance, 0, _COLUMNS_3X4, matrix)
            self._attach(instance, mask)

    def commit(self) -> None:
        self._api.rtcCommitScene(self.handle)
        self._device.check()

    def _share(self, geometry: int, kind: int, element: int, array: NDArray[Any]) -> None:
        self._held.append(array)
        self._api.rtcSetSharedGeometryBuffer(
            geometry, kind, 0, element, array.ctypes.data, 0, array.strides[0], len(array)
        )

    def _attach(self, geometry: int, mask: int) -> None:
        self._api.rtcSetGeometryMask(geometry, mask)
        self._api.rtcCommitGeometry(geometry)
        self._api.rtcAttachGeometryByID(self.handle, geometry, self.geometries)
        self._api.rtcReleaseGeometry(geometry)
        self.geometries += 1


def _addresses(rows: NDArray[np.float32]) -> range:
    size = rows.itemsize * math.prod(rows.shape[1:])
    return range(rows.ctypes.data, rows.ctypes.data + rows.nbytes, size)
