"""`sunlit devices`."""

from operator import methodcaller

import click

from sunlit.devices import open_device
from sunlit.devices.drivers import Card, Drivers
from sunlit.rendering.executors.auto import vetting
from sunlit.rendering.executors.auto.child import Child
from sunlit.rendering.executors.auto.verdicts import ALL_DRIVERS, Verdict
from sunlit.rendering.executors.auto.wire import ChildError
from sunlit.rendering.executors.choice import preferred_device

PATIENCE_SECONDS = 30.0


@click.command("devices")
@click.option("--forget", is_flag=True, help="Forget what auto has found out about each GPU.")
def devices_command(forget: bool) -> None:
    """List what --device can name, and what auto makes of each GPU."""
    vetter = vetting.vetter()
    verdicts = vetter.verdicts
    if forget:
        verdicts.forget()
    _show("cpu", open_device("cpu", None).name.removeprefix("cpu: "))
    cards = _cards(vetter.drivers)
    gpus = [each for each in cards if each.is_gpu]
    for card in cards:
        kind = "GPU" if card.is_gpu else "not a GPU"
        _show(card.option, f"{card.title}, {kind}, {card.memory >> 20:,} MiB")
        if card.is_gpu:
            _show("", _standing(verdicts.of(card)))
    if (preferred := preferred_device()) != "auto":
        _show("auto", f"{preferred}, as SUNLIT_DEVICE says")
    elif objection := verdicts.of(ALL_DRIVERS).objection():
        _show("auto", f"cpu, since OpenCL failed: {objection}")
    elif hopefuls := [each.option for each in gpus if not verdicts.of(each).objection()]:
        _show("auto", f"cpu, and then {' or '.join(hopefuls)} if it agrees and is quicker")
    else:
        _show("auto", "cpu")
    if any(verdicts.of(each) != Verdict() for each in [*gpus, ALL_DRIVERS]):
        click.echo("To have each GPU tried afresh: sunlit devices --forget")


def _cards(drivers: Drivers) -> list[Card]:
    """From a child, since a driver may crash or hang."""
    from sunlit.devices.opencl_runtime import NO_PLATFORM

    child = Child()
    try:
        listing = child.hold(drivers).call(methodcaller("cards"))
        cards: list[Card] = listing.result(PATIENCE_SECONDS)
    except (ChildError, TimeoutError) as error:
        cause = str(error) or f"its driver gave no answer in {PATIENCE_SECONDS:g} s"
        _show("opencl", f"failed: {cause}")
        return []
    finally:
        child.stop()
    if not cards:
        _show("opencl", NO_PLATFORM)
    return cards


def _standing(verdict: Verdict) -> str:
    if objection := verdict.objection():
        return f"not used by auto: {objection}"
    standing = "it has agreed with the CPU" if verdict.has_agreed else "not yet checked"
    if reasons := {*filter(None, map(verdict.reason_to_rest, verdict.rests))}:
        return f"{standing}; left out of some jobs for now: {'; '.join(sorted(reasons))}"
    return standing


def _show(name: str, text: str) -> None:
    click.echo(f"{name:<9} {text}")
