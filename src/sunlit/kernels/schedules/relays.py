"""Sharing out samples one by one, so that a long path holds up no other."""

from sunlit.compiler.language import Buffer, kernel, parallel, resources
from sunlit.kernels.schedules.samples import NO_TALLY, Ticket, add_tallies
from sunlit.kernels.work import Tally, Work


@resources
class Relay:
    """A ticket and a result for each sample of some work."""

    firsts: Buffer[int]  # Each assignment's first.
    tickets: Buffer[Ticket]
    results: Buffer[Tally]


@kernel
def deal_tickets(relay: Relay, work: Work) -> None:
    for index in parallel(len(work.assignments)):
        for sample in range(work.assignments[index].samples):
            relay.tickets[relay.firsts[index] + sample] = Ticket(index, sample)


@kernel
def add_up_results(relay: Relay, work: Work) -> None:
    """In the samples' order, whichever lanes traced them."""
    for index in parallel(len(work.assignments)):
        tally = NO_TALLY
        for sample in range(work.assignments[index].samples):
            tally = add_tallies(tally, relay.results[relay.firsts[index] + sample])
        work.tallies[index] = tally
