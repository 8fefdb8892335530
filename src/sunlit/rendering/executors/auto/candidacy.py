"""What is known of a scene, and of each kind of term on it, while GPUs are being considered."""

import functools
import hashlib
import weakref
from typing import NamedTuple

from sunlit.compiler.language import Flag
from sunlit.devices.drivers import Card
from sunlit.pack.view import view_flags
from sunlit.pack.world import PackedScene
from sunlit.rendering.executors.auto.race import Pace
from sunlit.rendering.executors.auto.remote import RemoteScene, bytes_of
from sunlit.rendering.executors.base import Term
from sunlit.rendering.executors.local import LocalExecutor


class Kind(NamedTuple):
    """Terms of a kind run the same kernels, at about the same pace."""

    flags: frozenset[Flag]
    merges: bool
    learns: bool
    size: int


def kind_of(term: Term, scene: PackedScene) -> Kind:
    camera = term.view.camera
    return Kind(
        view_flags(term.view, scene.flags),
        merges=term.plan is not None,
        learns=term.lesson is not None and term.lesson.cache is not None,
        size=_magnitude(camera.width * camera.height),
    )


class Residence:
    """A scene, and the devices that hold it."""

    def __init__(self, cpu: LocalExecutor, earlier: "Residence | None") -> None:
        self.cpu = cpu
        self.copies: dict[Card, RemoteScene] = earlier.copies.copy() if earlier else {}
        """Those of an earlier scene are kept until they are updated."""
        self.seconds = 0.0
        """Of the CPU's on this scene, in renders that were long enough for a GPU."""
        self.earlier_seconds: float = earlier.earlier_seconds + earlier.seconds if earlier else 0
        """The same, on the scenes that it is an update of."""
        self.candidacies = weakref.WeakSet[Candidacy]()

    def release(self, card: Card) -> None:
        """Free its copy, unless another kind of term is using that."""
        if not any(each.approved and each.approved.card == card for each in [*self.candidacies]):
            self.copies.pop(card, None)

    @functools.cached_property
    def size(self) -> int:
        return bytes_of(self.cpu.scene.world)


class Candidacy:
    """A GPU's bid for one kind of term."""

    def __init__(self, residence: Residence, kind: Kind, pace: Pace) -> None:
        self.residence = residence
        self.pace = pace
        self.approved: RemoteScene | None = None
        self.term: Term
        """That by which it is to be vetted. It is large, so no queue of bids holds it."""
        self.not_before = 0.0
        """When it may next be considered, by `time.monotonic`."""
        self._kind = kind
        residence.candidacies.add(self)

    @functools.cached_property
    def job(self) -> str:
        """A name that other runs give to jobs like this one, on this CPU and these threads."""
        cpu = self.residence.cpu
        flags, *others = self._kind
        names = sorted(flag.name for flag in flags)
        traits = names, others, _magnitude(self.residence.size), cpu.name
        return hashlib.sha256(repr(traits).encode()).hexdigest()[:16]

    def ready(self) -> RemoteScene | None:
        """The copy of the scene that may take a turn now."""
        remote = self.approved
        if remote and not remote.executor.child.is_alive:
            self.withdraw()
            return None
        return None if remote and remote.is_suspended else remote

    def withdraw(self) -> None:
        self.approved = None


def _magnitude(count: int) -> int:
    return count.bit_length() // 2
