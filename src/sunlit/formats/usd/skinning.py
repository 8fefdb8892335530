"""UsdSkel: blend shapes and skins, which USD computes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pxr import Usd, UsdSkel, Vt

from sunlit.formats.usd.prims import Prim
from sunlit.formats.usd.timing import Moment
from sunlit.scene.transforms import cofactors

Points = NDArray[np.float64]


class Skins:
    """The skins under the SkelRoots that it has been shown, by the paths of their meshes."""

    def __init__(self) -> None:
        self._cache = UsdSkel.Cache()
        self.by_path: dict[Any, Skin] = {}

    def add(self, root: Prim) -> None:
        schema = UsdSkel.Root(root.usd)
        everywhere = Usd.TraverseInstanceProxies()
        self._cache.Populate(schema, everywhere)
        for binding in self._cache.ComputeSkelBindings(schema, everywhere):
            skeleton = self._cache.GetSkelQuery(binding.GetSkeleton())
            for target in binding.GetSkinningTargets() if skeleton else ():
                mesh = root.other(target.GetPrim())
                self.by_path[mesh.usd.GetPath()] = Skin(mesh, target, skeleton)


class Skin:
    def __init__(self, mesh: Prim, query: Any, skeleton: Any) -> None:
        self._mesh = mesh
        self._query = query
        self._skeleton = skeleton
        self._motion = skeleton.GetAnimQuery()
        self._shapes = None
        if query.HasBlendShapes() and self._motion:
            self._shapes = UsdSkel.BlendShapeQuery(UsdSkel.BindingAPI(mesh.usd))
            self._moved = self._shapes.ComputeBlendShapePointIndices()
            self._offsets = self._shapes.ComputeSubShapePointOffsets()

    @property
    def placed_by(self) -> Any:
        """The prim whose space its points are in."""
        return self._skeleton.GetPrim() if self._query.HasJointInfluences() else self._mesh.usd

    def points(self, now: Moment, rest: Points) -> Points:
        return self._skinned(now, self._blended(now, rest))

    def bends(self, now: Moment, rest: Points) -> NDArray[np.float64]:
        """For each point, the matrix that turns its normal. A skin is linear in each point."""
        step = np.abs(rest).max() or 1
        origins = self._skinned(now, rest)
        axes = [self._skinned(now, rest + step * each) - origins for each in np.eye(3)]
        return cofactors(np.stack(axes, axis=2) / step)

    def _blended(self, now: Moment, rest: Points) -> Points:
        if self._shapes is None:
            return rest
        may_vary = self._motion.BlendShapeWeightsMightBeTimeVarying()
        weights = now.watch(self._motion.ComputeBlendShapeWeights, may_vary) or ()
        named = dict(zip(self._motion.GetBlendShapeOrder(), weights, strict=False))
        own = Vt.FloatArray([named.get(each, 0) for each in self._query.GetBlendShapeOrder()])
        points = _for_usd(rest)
        parts = self._shapes.ComputeSubShapeWeights(own)
        if not self._shapes.ComputeDeformedPoints(*parts, self._moved, self._offsets, points):
            self._mesh.warn("blend shapes that do not fit their mesh are left out")
            return rest
        return np.asarray(points, np.float64)

    def _skinned(self, now: Moment, rest: Points) -> Points:
        if not self._query.HasJointInfluences():
            return rest
        may_vary = bool(self._motion) and self._motion.JointTransformsMightBeTimeVarying()
        joints = now.watch(self._skeleton.ComputeSkinningTransforms, may_vary)
        points = _for_usd(rest)
        if not joints or not self._query.ComputeSkinnedPoints(joints, points, now.time):
            self._mesh.warn("skins that do not fit their skeleton are left at rest")
            return rest
        return np.asarray(points, np.float64)


def _for_usd(points: Points) -> Any:
    return Vt.Vec3fArray.FromNumpy(points.astype(np.float32))
