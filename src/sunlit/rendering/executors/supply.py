"""Getting a device ready for each round, with the threads that also trace its camera paths."""

import copy
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Protocol, TypeAlias

from sunlit.devices.base import Fire, Trace
from sunlit.kernels.photons.records import PhotonMap
from sunlit.kernels.transport.view import View
from sunlit.rendering.photons.maps import Shower
from sunlit.rendering.photons.plan import Plan
from sunlit.rendering.rounds import round_of

Start: TypeAlias = Callable[..., Future[Any]]
"""Calls a function with its arguments, now or later. Calls start in the order given."""


def at_once(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    future = Future[Any]()
    future.set_result(function(*arguments))
    return future


class Supply(Protocol):
    def prepare(self, sample: int, start: Start) -> Future[Trace]:
        """For the round of this sample. Earlier rounds are dropped."""

    def prepare_after(self, sample: int, rounds: int, spp: int, start: Start) -> None:
        """Begin on the next few rounds, as far as the render needs them."""

    def for_one_thread(self) -> "Supply":
        """A copy that shares no rounds with this one."""


class SteadySupply:
    """Where all rounds are alike."""

    def __init__(self, trace: Trace) -> None:
        self._ready = at_once(lambda: trace)

    def prepare(self, sample: int, start: Start) -> Future[Trace]:
        return self._ready

    def prepare_after(self, sample: int, rounds: int, spp: int, start: Start) -> None:
        pass

    def for_one_thread(self) -> Supply:
        return self


class PhotonSupply:
    def __init__(
        self, plan: Plan, view: View, fire: Fire, look: Callable[[PhotonMap], Trace],
        volley_size: int,
    ) -> None:  # fmt: skip
        self._plan = plan
        self._view = view
        self._fire = fire
        self._look = look
        self._volley_size = volley_size
        self._begun: dict[range, Future[Trace]] = {}

    def prepare(self, sample: int, start: Start) -> Future[Trace]:
        self._begun = {each: self._begun[each] for each in self._begun if each.stop > sample}
        return self._begin(round_of(sample, self._plan.longest_round), start)

    def prepare_after(self, sample: int, rounds: int, spp: int, start: Start) -> None:
        for _ in range(rounds):
            sample = round_of(sample, self._plan.longest_round).stop
            if sample < spp:
                self._begin(round_of(sample, self._plan.longest_round), start)

    def for_one_thread(self) -> Supply:
        other = copy.copy(self)
        other._begun = {}
        return other

    def _begin(self, samples: range, start: Start) -> Future[Trace]:
        if samples not in self._begun:
            shower = Shower(self._plan, self._view, samples, self._volley_size)
            volleys = [start(self._fire, each) for each in shower.volleys]
            self._begun[samples] = start(self._finish, shower, volleys)
        return self._begun[samples]

    def _finish(self, shower: Shower, volleys: list[Future[None]]) -> Trace:
        for each in volleys:
            each.result()
        return self._look(shower.to_map())
