"""What outlasts an update of each stored mesh, and the facts that stages have found about it."""

import functools
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.transforms import Matrix

T = TypeVar("T")
Facts: TypeAlias = dict[Hashable, Any]


@dataclass(eq=False, slots=True)
class Form:
    """A mesh's triangles as they were packed: at `home`, the matrix that they went through.

    Its `facts` hold wherever it is carried, or say where it was when they were found.
    """

    arrays: tuple[Any, ...]  # The mesh's. While they live, their identities are its key.
    home: Matrix
    vertices: NDArray[Any] | None = None  # Those at home, once it has been carried.
    is_closed: bool = False  # It is known to have no border that another mesh could share.
    facts: Facts = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return Form, ((), self.home)  # A worker needs only the buffers.


@dataclass(eq=False, slots=True)
class StoredMesh:
    """A form in one place. The `pose` has carried it there from its home, unless it is `None`."""

    form: Form
    pose: Matrix | None = None
    facts: Facts = field(default_factory=dict)
    identity: object = field(default_factory=object)  # It names the mesh, and holds none of it.

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredMesh, (self.form, self.pose)

    def step_from(self, pose: Matrix | None) -> Matrix | None:
        """The matrix that has carried it here from that pose, or `None` if it has not moved."""
        if pose is self.pose:
            return None
        here = np.eye(4) if self.pose is None else self.pose
        return here if pose is None else here @ np.linalg.inv(pose)


@dataclass(frozen=True, eq=False)
class StoredMeshes:
    """The first `placed` are in world space, and the rest are prototypes.

    The triangles of mesh `i` begin at `starts[i]`, and name the object `owners[i]`.
    """

    meshes: list[StoredMesh]
    starts: NDArray[np.intp]
    owners: NDArray[np.intp]
    placed: int

    @functools.cached_property
    def sizes(self) -> NDArray[np.intp]:
        return np.diff(self.starts)

    def forget(self) -> None:
        """Drop the facts, which can be found again."""
        for each in self.meshes:
            each.facts.clear()
            each.form.facts.clear()

    def holding(self, primitives: NDArray[Any]) -> NDArray[np.intp]:
        """The mesh of each triangle."""
        return np.searchsorted(self.starts, primitives, "right") - 1


def recall(
    facts: Sequence[Facts], name: Hashable, find: Callable[[NDArray[np.intp]], Iterable[T]]
) -> list[T]:
    """The fact of this name from each. `find` gets the places of all that lack it, at once."""
    if missing := [place for place, each in enumerate(facts) if name not in each]:
        for place, fact in zip(missing, find(np.array(missing)), strict=True):
            facts[place][name] = fact
    return [each[name] for each in facts]


def split(rows: NDArray[Any], counts: NDArray[Any]) -> list[NDArray[Any]]:
    """As copies, so that one mesh's fact does not keep those of others alive."""
    ends = np.cumsum(counts).tolist()
    return [rows[start:end].copy() for start, end in zip([0, *ends], ends, strict=False)]
