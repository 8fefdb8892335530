"""0.6's `<animation>`, over the time that the sensor's shutter is open."""

from sunlit.files.sources import blaming
from sunlit.formats.mitsuba.nodes import NUMBER, Node, Workshop
from sunlit.formats.mitsuba.transforms import read_steps
from sunlit.formats.tracks import Track, within_shutter
from sunlit.formats.xml.elements import Element


def shutter_of(workshop: Workshop) -> tuple[float, float]:
    """When that of the first sensor opens, and when it closes."""
    return workshop.once(shutter_of, lambda: _find_shutter(workshop))


def track_of(node: Node) -> Track:
    """Its "to_world", which is a `<transform>` or an `<animation>`."""
    return animation_of(node) if node.is_animated() else node.transform()


def animation_of(node: Node) -> Track:
    element = node.take("to_world")
    assert element is not None
    keys = {_time(each, element): each for each in element.children}
    if not keys:
        raise element.location.error(f"{element} needs a <transform>")
    times = sorted(keys)
    matrices = [read_steps(keys[each], "to_world", is_legacy=node.is_legacy) for each in times]
    shutter = shutter_of(node.workshop)
    with blaming(element.location):
        return within_shutter(times, matrices, *shutter)


def _time(key: Element, animation: Element) -> float:
    if key.tag != "transform":
        raise key.misplaced_in(animation)
    return NUMBER.read("time", key.attribute("time"), key.location).value


def _find_shutter(workshop: Workshop) -> tuple[float, float]:
    plugins = map(workshop.document.target, workshop.document.scene.children)
    if (plugin := next((each for each in plugins if each.tag == "sensor"), None)) is None:
        return 0.0, 0.0
    sensor = Node(plugin, workshop)
    opens = sensor.number("shutter_open", 0)
    return opens, max(sensor.number("shutter_close", 0), opens)
