"""Giving each turn to the CPU or to a GPU. Nothing here waits for a driver."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from sunlit.kernels.transport.view import View
from sunlit.rendering.executors.auto import vetting
from sunlit.rendering.executors.auto.candidacy import Candidacy, Kind, Residence, kind_of
from sunlit.rendering.executors.auto.race import Pace, Stopwatch
from sunlit.rendering.executors.auto.remote import RemoteScene
from sunlit.rendering.executors.auto.wire import ChildError
from sunlit.rendering.executors.base import Outlook, Term, Traced, Turn
from sunlit.rendering.executors.local import LocalExecutor
from sunlit.rendering.photons.plan import Plan

_LEAST_SECONDS = 0.2  # A render with less than this left is not worth a GPU's turn.


class _RecalledError(Exception):
    """The GPU's turn is over, since it has fallen behind."""


class AutoExecutor:
    def __init__(self, cpu: LocalExecutor, earlier: "AutoExecutor | None" = None) -> None:
        self.cpu = cpu
        self.name: str = cpu.name
        self._residence: Residence = Residence(cpu, earlier._residence if earlier else None)
        self._candidacies: dict[Kind, Candidacy] = {}
        self._paces: dict[Kind, Pace] = {}
        if earlier:  # An edit seldom changes them much, and a frame may be too short to wait.
            known = earlier._candidacies.copy()
            self._paces = {kind: replace(each.pace) for kind, each in known.items()}

    @property
    def compile_seconds(self) -> float:
        """A GPU's builds do not count, as nothing waits for them."""
        return self.cpu.compile_seconds

    @compile_seconds.setter
    def compile_seconds(self, seconds: float) -> None:
        self.cpu.compile_seconds = seconds

    def scout(self, view: View, tolerance: float) -> Plan | None:
        return self.cpu.scout(view, tolerance)

    @contextmanager
    def turn(self, term: Term, outlook: Callable[[], Outlook]) -> Iterator[Turn]:
        candidacy = self._candidacy_for(term)
        left = candidacy.pace.forecast(outlook())
        remote = candidacy.ready() if left >= _LEAST_SECONDS else None
        if remote:
            chosen = self._on_gpu(remote, candidacy, term, left)
        else:
            chosen = self._on_cpu(candidacy, term, outlook)
        with chosen as turn:
            self.name = turn.device
            yield turn

    def _candidacy_for(self, term: Term) -> Candidacy:
        kind = kind_of(term, self.cpu.scene)
        if kind not in self._candidacies:
            pace = self._paces.get(kind, Pace())
            self._candidacies[kind] = Candidacy(self._residence, kind, pace)
        return self._candidacies[kind]

    @contextmanager
    def _on_cpu(
        self, candidacy: Candidacy, term: Term, outlook: Callable[[], Outlook]
    ) -> Iterator[Turn]:
        vetter = vetting.vetter()

        def review(results: list[Traced]) -> bool:
            if vetter.has_no_gpu:
                return True
            spent = watch.lap()
            candidacy.pace.note(results, spent)
            left = candidacy.pace.forecast(outlook())
            if left < _LEAST_SECONDS:
                return True
            vetter.consider(candidacy, term, spent, left)
            return candidacy.ready() is None

        with self.cpu.turn(term, outlook) as turn:
            watch = Stopwatch()
            yield replace(turn, device=self.cpu.name, review=review)

    @contextmanager
    def _on_gpu(
        self, remote: RemoteScene, candidacy: Candidacy, term: Term, left: float
    ) -> Iterator[Turn]:
        vetter = vetting.vetter()
        race = vetter.race(candidacy, remote.card, left)
        has_delivered = False
        charged = 0.0
        watch = Stopwatch()

        def review(results: list[Traced]) -> bool:
            nonlocal has_delivered, charged
            has_delivered = has_delivered or bool(results)
            charged -= race.note(candidacy.pace, results, watch.lap())
            if race.is_won and not race.is_friend:
                vetter.befriend(remote.card, race)
            if not race.is_ahead:
                raise _RecalledError
            return True

        try:
            with remote.turn(term, may_drop=candidacy.pace.drops_samples) as turn:
                yield replace(turn, review=review)
        except _RecalledError:
            vetter.recall(candidacy, remote, race)
        except ChildError as error:
            vetter.blame(candidacy, remote.card, error, is_rendering=True)
        else:
            if not has_delivered:  # It was called off at once, as when a viewer's camera moves.
                race.credit(charged)
