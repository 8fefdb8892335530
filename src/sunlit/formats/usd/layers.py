"""Opening a stage without letting USD open any file that the stage names.

Each layer is read here, as one that has no file. Every path in it is then replaced by the name of
another such layer, so that composition finds all that it needs in memory.
"""

import contextlib
import functools
import io
import re
import sys
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pxr import Sdf, Tf, Usd

from sunlit.errors import SceneError, SceneWarning
from sunlit.files.sources import excerpt, quote
from sunlit.formats.isolation import note_progress, scratch_folder
from sunlit.formats.limits import MAX_INCLUDES
from sunlit.formats.usd.clips import with_listed_assets
from sunlit.formats.usd.reach import LAYER_SUFFIXES, Reach, Source

_CRATE = b"PXR-USDC"
_COPY = "sunlit-copy.usdc"
_ITEMS = "deletedItems", "addedItems", "prependedItems", "appendedItems", "orderedItems"
_ASSET_TYPES = Sdf.ValueTypeNames.Asset, Sdf.ValueTypeNames.AssetArray
_STAND_IN = "/missing"
_NAME_OF_LAYER = re.compile(r"anon:(0x)?[0-9a-fA-F]+(:[\w.]*)?")


class _Layer(NamedTuple):
    """`variables` are those of the stack that it is in, for the expressions in its paths."""

    sdf: Any
    source: Source
    variables: dict[str, Any]


class _Cautions(list[str]):
    def warn(self, cause: str) -> None:
        self.append(cause)


class Layers:
    """All that a stage might use. What is wrong with one matters only if the stage does use it."""

    def __init__(self, path: Path, reach: Reach, choices: Mapping[str, str]) -> None:
        self._path = path
        self._reach = reach
        self._choices = choices
        self._offered: dict[str, set[str]] = {name: set() for name in choices}
        self._opened: dict[tuple[Source, str], _Layer] = {}
        self._by_name: dict[str, _Layer] = {}
        self._waiting: list[_Layer] = []
        self._cautions: dict[str, list[str]] = {}
        self._errors: dict[str, SceneError] = {}
        self._assets: dict[str, tuple[str, Source]] = {}
        self.omissions: list[str] = []
        self.root = self._open(Source(path), {}, is_stack=True).sdf
        while self._waiting:
            self._rewrite(self._waiting.pop())
            note_progress()

    def compose(self) -> Any:
        with _no_files():
            stage = Usd.Stage.Open(self.root, sessionLayer=None)
        self._account_for([each.identifier for each in stage.GetUsedLayers(False)])
        self._account_for([*_clips_of(stage)])
        self._check_choices()
        if errors := stage.GetCompositionErrors():
            cause = _NAME_OF_LAYER.sub(self._file_name, " ".join(str(errors[0]).split()))
            _warn(f"{self._path}: {excerpt(cause)} (errors of composition in all: {len(errors):,})")
        return stage

    def asset(self, value: Any) -> tuple[str, Source] | None:
        """What an attribute's path was as written, and the layer that it was written in."""
        return self._assets.get(getattr(value, "path", ""))

    def _open(self, source: Source, variables: dict[str, Any], *, is_stack: bool) -> _Layer:
        """The root of a stack adds its own variables to those that it is given."""
        key = source, repr((sorted(variables.items()), is_stack))
        if key not in self._opened:
            if len(self._opened) >= MAX_INCLUDES:
                raise SceneError(f"{self._path}: it passes the limit of {MAX_INCLUDES:,} layers")
            inner = self._reach.root_layer(source)
            sdf = _parse(inner, self._reach)
            if is_stack and sdf.HasExpressionVariables():
                own = dict(sdf.expressionVariables)
                chosen = {name: self._choices[name] for name in own.keys() & self._choices}
                for name, value in chosen.items():
                    self._offered[name].add(value)
                sdf.expressionVariables = own | chosen
                variables = own | chosen | variables
            layer = self._opened[key] = _Layer(sdf, inner, variables)
            self._by_name[sdf.identifier] = layer
            self._waiting.append(layer)
        return self._opened[key]

    def _stand_in(self, layer: _Layer) -> str:
        """An empty layer, which shows by its use whether the one that it replaces was wanted."""
        sdf = Sdf.Layer.CreateAnonymous()
        Sdf.CreatePrimInLayer(sdf, _STAND_IN)
        self._by_name[sdf.identifier] = layer._replace(sdf=sdf)
        return str(sdf.identifier)

    def _name_for(self, written: str, layer: _Layer, *, is_stack: bool) -> tuple[str, bool]:
        """The name of the layer that a path means, and whether that is a stand-in."""
        reference = _evaluated(written, layer).partition(":SDF_FORMAT_ARGS:")[0]
        cautions = _Cautions()
        try:
            source = self._reach.layer(reference, layer.source, cautions) if reference else None
            if source and not (cautions and source.path.samefile(layer.source.path)):
                name = self._open(source, layer.variables, is_stack=is_stack).sdf.identifier
                if cautions:
                    self._cautions[name] = [f"{layer.source}: {each}" for each in cautions]
                return name, False
        except SceneError as error:
            name = self._stand_in(layer)
            self._errors[name] = error
            return name, True
        name = self._stand_in(layer)
        if reference:
            cause = self._reach.refusal(reference, layer.source)
            if not reference.rstrip("]").lower().endswith(LAYER_SUFFIXES):
                cause = f"{quote(reference)} is not a USD file, and is left out"
            self._cautions[name] = [f"{layer.source}: the layer {cause}"]
        return name, True

    def _rewrite(self, layer: _Layer) -> None:
        sdf = layer.sdf
        name_for = functools.cache(functools.partial(self._name_for, layer=layer))
        paths: list[Any] = []
        sdf.Traverse(Sdf.Path.absoluteRootPath, paths.append)
        with Sdf.ChangeBlock():
            offsets = [Sdf.LayerOffset(each.offset, each.scale) for each in sdf.subLayerOffsets]
            names = [name_for(each, is_stack=False)[0] for each in sdf.subLayerPaths]
            distinct = [*dict.fromkeys(names)]
            sdf.subLayerPaths = distinct
            for place, name in enumerate(distinct):
                sdf.subLayerOffsets[place] = offsets[names.index(name)]
            for path in paths:
                if path.IsPrimPropertyPath():
                    if (spec := sdf.GetAttributeAtPath(path)) and spec.typeName in _ASSET_TYPES:
                        self._rewrite_asset(spec, layer)
                elif not path.IsAbsoluteRootPath() and (spec := sdf.GetPrimAtPath(path)):
                    self._rewrite_prim(spec, name_for)

    def _rewrite_prim(self, spec: Any, name_for: Any) -> None:
        def rewritten(arc: Any) -> Any:
            if not arc.assetPath:
                return arc
            name, is_stand_in = name_for(arc.assetPath, is_stack=True)
            return type(arc)(name, _STAND_IN if is_stand_in else arc.primPath, arc.layerOffset)

        for key in "references", "payload":
            if spec.HasInfo(key):
                arcs = spec.GetInfo(key)
                for items in ["explicitItems"] if arcs.isExplicit else _ITEMS:
                    setattr(arcs, items, [*dict.fromkeys(map(rewritten, getattr(arcs, items)))])
                spec.SetInfo(key, arcs)
        if spec.HasInfo("clips"):
            clips = with_listed_assets(
                spec.GetInfo("clips"), lambda path: name_for(path, is_stack=False)[0]
            )
            spec.SetInfo("clips", clips)
        for name, variant in self._choices.items():
            self._offered[name].update(offered := spec.GetVariantNames(name))
            if variant in offered or name in spec.variantSelections:
                spec.variantSelections[name] = variant

    def _rewrite_asset(self, spec: Any, layer: _Layer) -> None:
        """USD would look for the file of each path that it is asked for."""

        def rewritten(value: Any) -> Any:
            if isinstance(value, Sdf.AssetPathArray):
                return Sdf.AssetPathArray()
            if not isinstance(value, Sdf.AssetPath):
                return value
            token = f"sunlit-asset-{len(self._assets)}"
            self._assets[token] = _evaluated(value.path, layer), layer.source
            return Sdf.AssetPath(token)

        if spec.HasDefaultValue():
            spec.default = rewritten(spec.default)
        for time in layer.sdf.ListTimeSamplesForPath(spec.path):
            value = layer.sdf.QueryTimeSample(spec.path, time)
            layer.sdf.SetTimeSample(spec.path, time, rewritten(value))

    def _account_for(self, used: list[str]) -> None:
        for name in used:
            if name in self._errors:
                raise self._errors[name]
            if name not in self._by_name:
                raise SceneError(f"{self._path}: it names {quote(name)} from a damaged place")
        causes = sorted({each for name in used for each in self._cautions.get(name, ())})
        self.omissions += causes
        for cause in causes:
            _warn(cause)

    def _check_choices(self) -> None:
        for name, offered in self._offered.items():
            if not offered:
                _warn(f"{self._path}: it has no variant set and no variable named {quote(name)}")
            elif self._choices[name] not in offered:
                requirement = f"one of {excerpt(', '.join(sorted(offered)))}"
                chosen = quote(self._choices[name])
                raise SceneError(f"{self._path}: {name} must be {requirement}, not {chosen}")

    def _file_name(self, name: re.Match[str]) -> str:
        return self._by_name[name[0]].source.name if name[0] in self._by_name else ""


def _parse(source: Source, reach: Reach) -> Any:
    """USD reads meaning into some names of files, so it gets to see only plain ones."""
    start = reach.contents(source, len(_CRATE))
    is_plain = not source.members and re.fullmatch(r"[^][\ud800-\udfff]*\.usdc?", str(source.path))
    try:
        if start == _CRATE and is_plain and "SDF_FORMAT_ARGS" not in str(source.path):
            layer = Sdf.Layer.OpenAsAnonymous(str(source.path.absolute()))
        else:
            layer = _from_bytes(start if source.members else reach.contents(source))
    except Tf.ErrorException as error:
        raise SceneError(f"{source}: the layer is damaged ({complaint(error)})") from None
    if not layer:
        raise SceneError(f"{source}: not a USD layer")
    return layer


def _from_bytes(data: bytes) -> Any:
    if data.startswith(_CRATE):
        with scratch_folder() as folder:
            copy = Path(folder, _COPY)
            copy.write_bytes(data)
            return Sdf.Layer.OpenAsAnonymous(str(copy))
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace").read()
    if not text.startswith("#usda"):
        return None
    layer = Sdf.Layer.CreateAnonymous(".usda")
    # USD would take a zero byte for the end of the text.
    return layer if layer.ImportFromString(text.replace("\0", "\ufffd")) else None


def complaint(error: Exception) -> str:
    """What USD has to say, without the names of layers that the user never saw."""
    first = " ".join(str(getattr(error.args[0], "commentary", error)).split())
    plain = re.sub(r"^(<string>)?:(\d+):\d+:", r"line \2:", _NAME_OF_LAYER.sub("", first))
    plain = re.sub(rf"[^@<\s]*{re.escape(_COPY)}", "", plain)
    return excerpt(plain)


def _evaluated(path: str, layer: _Layer) -> str:
    """An expression that fails is left as it is, and so is not found."""
    if not Sdf.VariableExpression.IsExpression(path):
        return path
    result = Sdf.VariableExpression(path).Evaluate(layer.variables)
    return path if result.errors else str(result.value or "")


def _clips_of(stage: Any) -> Iterator[str]:
    for root in stage.GetPseudoRoot(), *stage.GetPrototypes():
        for prim in Usd.PrimRange.AllPrims(root):
            if prim.HasAuthoredMetadata("clips"):
                for clips in prim.GetMetadata("clips").values():
                    yield from (each.path for each in clips.get("assetPaths", ()))
                    if "manifestAssetPath" in clips:
                        yield clips["manifestAssetPath"].path
                    if "templateAssetPath" in clips:
                        yield clips["templateAssetPath"]


@contextlib.contextmanager
def _no_files() -> Iterator[None]:
    """A binary layer can hold prims that no parent lists, whose paths were thus not replaced."""
    Usd.Stage.CreateInMemory().DefinePrim("/first", "Mesh")  # USD reads its own files now.
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            import resource

            limits = resource.getrlimit(resource.RLIMIT_NOFILE)
            stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
            resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
        yield


def _warn(message: str) -> None:
    warnings.warn(message, SceneWarning, stacklevel=2)
