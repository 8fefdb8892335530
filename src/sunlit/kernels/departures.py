"""Sorting a queue's rays by direction, so that those of a packet visit the same nodes."""

from dataclasses import replace

from sunlit.compiler.language import Buffer, kernel, resources, struct
from sunlit.kernels.maths.scalars import clamp
from sunlit.kernels.maths.vectors import Vec3
from sunlit.kernels.queues import Queue, Seat, load_path, store_path
from sunlit.kernels.transport.paths import Path, has_dived

_STEPS = 4  # Along each side of an octant.
_WALKING = 8 * _STEPS**2
_ENDED = _WALKING + 1
GATES = _ENDED + 1


@struct
class Pass:
    seat: Seat
    gate: int


@struct
class Flight:
    path: Path
    seat: Seat


@resources
class Departures:
    queue: Queue
    passes: Buffer[Pass]
    order: Buffer[int]
    starts: Buffer[int]  # For each of the `GATES`.


@kernel
def board(departures: Departures, place: int, path: Path, seat: Seat) -> None:
    """A path that has ended goes too, and comes out last."""
    store_path(departures.queue, place, path)
    gate = _WALKING if has_dived(path) else _gate(path.ray.direction)
    departures.passes[place] = Pass(seat, gate if path.is_alive else _ENDED)


@kernel
def sort_departures(departures: Departures, count: int) -> None:
    """A counting sort. It is stable, so rays from neighbouring points stay together."""
    starts = departures.starts
    for gate in range(GATES):
        starts[gate] = 0
    for place in range(count):
        own = departures.passes[place].gate
        starts[own] = starts[own] + 1
    start = 0
    for gate in range(GATES):
        size = starts[gate]
        starts[gate] = start
        start += size
    for place in range(count):
        own = departures.passes[place].gate
        departures.order[starts[own]] = place
        starts[own] = starts[own] + 1


@kernel
def depart(departures: Departures, turn: int) -> Flight:
    place = departures.order[turn]
    ticket = departures.passes[place]
    path = replace(load_path(departures.queue, place), is_alive=ticket.gate != _ENDED)
    return Flight(path, ticket.seat)


@kernel
def _gate(direction: Vec3) -> int:
    octant = 4 * int(direction.x > 0.0) + 2 * int(direction.y > 0.0) + int(direction.z > 0.0)
    size = abs(direction)
    scale = _STEPS / (size.x + size.y + size.z)
    row = int(clamp(size.x * scale, 0.0, _STEPS - 1.0))
    column = int(clamp(size.y * scale, 0.0, _STEPS - 1.0))
    return (octant * _STEPS + row) * _STEPS + column
