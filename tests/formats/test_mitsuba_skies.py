"""Mitsuba's suns and skies."""

from pathlib import Path

import mitsuba
import numpy as np
import pytest

from sunlit import SceneError, SunLight, load
from sunlit.scene.daylight import daylight
from support.scenes import picture
from support.skies import mitsuba_radiance, seen_toward, spread_directions

TILT = '<transform name="to_world"><rotate x="1" angle="-70"/><scale x="-1"/></transform>'

YARD = """
<integrator type="path"/>
<sensor type="perspective">
  <float name="fov" value="70"/>
  <transform name="to_world"><lookat origin="0 -5 1" target="0 0 1" up="0 0 1"/></transform>
  <sampler type="multijitter"><integer name="sample_count" value="1024"/></sampler>
  <film type="hdrfilm">
    <integer name="width" value="16"/><integer name="height" value="12"/><rfilter type="box"/>
  </film>
</sensor>
<shape type="rectangle"><transform name="to_world"><scale value="4"/></transform></shape>
<shape type="cube"><transform name="to_world"><translate x="-1" z="1.1"/></transform></shape>
"""


def written(body, version="3.0.0"):
    path = Path("scene.xml")
    path.write_text(f'<scene version="{version}">\n{body}</scene>')
    return path


def emitter(kind, inner="", **numbers):
    tags = {int: "integer", float: "float", bool: "boolean", str: "vector"}
    fields = (
        f'<{tags[type(value)]} name="{name}" value="{str(value).lower()}"/>'
        for name, value in numbers.items()
    )
    return f'<emitter type="{kind}">{inner}{"".join(fields)}</emitter>'


def read(body, version="3.0.0"):
    camera = "" if "<sensor" in body else '<sensor type="perspective"/>'
    return load(written(body + camera, version))


def test_a_yard_in_the_sun_is_as_mitsuba_renders_it():
    path = written(YARD + emitter("sunsky", sun_direction="-1, -0.4, 0.7"))
    expected = np.array(mitsuba.render(mitsuba.load_file(str(path))))
    np.testing.assert_allclose(picture(load(path)), expected, rtol=0.02, atol=0.002)


@pytest.mark.parametrize(
    "text",
    [
        emitter("sunsky"),
        emitter("sunsky", TILT, latitude=-33.9, longitude=18.4, timezone=2.0, hour=8.0, month=1),
        emitter("sunsky", TILT + '<spectrum name="albedo" value="0.9"/>', sun_direction="1, 2, 0"),
        emitter("sunsky", turbidity=6.5, sun_scale=0.5, sky_scale=2.0, day=35, minute=90.0),
        # In scalar_rgb, 3.9.1's timed sun fills the whole sky.
        emitter("timed_sunsky", sun_scale=0.0, start_month=5, window_start_time=9.0),
        emitter("timed_sunsky", sun_scale=0.0, shutter_open=-0.3, end_year=2025, end_day=8),
    ],
    ids=["default", "place", "direction", "scales", "timed", "later"],
)
def test_a_sky_has_mitsubas_radiance(text):
    sky = read(text).environment
    theirs = mitsuba.load_string(text.replace("<emitter", '<emitter version="3.0.0"'))
    toward = np.array([*spread_directions(16), sky.sun_direction])
    # Mitsuba counts days in 32-bit floats, which moves its sun by up to 0.2 degrees.
    np.testing.assert_allclose(
        seen_toward(sky, toward), mitsuba_radiance(theirs, toward), rtol=0.01
    )


def test_the_old_sunsky_has_y_up_and_its_own_defaults():
    new = read(emitter("sunsky")).environment
    old = read(emitter("sunsky", scale=2.0, sunScale=3.0, sunRadiusScale=4.0), "0.6.0").environment
    south, west, up = new.sun_direction
    np.testing.assert_allclose(old.sun_direction, (-west, up, south))
    np.testing.assert_allclose(old.up, (0, 1, 0))
    assert (old.sky_scale, old.sun_scale, old.sun_angle) == (2, 3, 4 * new.sun_angle)
    assert (old.ground_albedo, old.sun_model, old.below) == ((0.2,) * 3, "preetham", "black")


def test_the_old_sun_and_sky_come_apart():
    sky = read(emitter("sky", stretch=1.2, extend=True, resolution=64), "0.5.0").environment
    assert (sky.sun_scale, sky.sky_scale, sky.stretch, sky.below) == (0, 1, 1.2, "fade")
    dome, [disc] = daylight(read(emitter("sun", scale=2.0), "0.5.0").environment)
    assert not dome.radiance.source.any()
    both = read(emitter("sun", sunRadiusScale=0.0) + emitter("sky"), "0.5.0")
    [point] = both.lights
    assert isinstance(point, SunLight)
    assert point.angle == 0
    np.testing.assert_allclose(disc.irradiance, 2 * np.array(point.irradiance), rtol=1e-4)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (emitter("sunsky", turbidity=11.0), r"xml:2.*turbidity must be a number from 1 to 10"),
        (emitter("sunsky", sun_direction="0, 0, 0"), r"xml:2.*sun_direction must be a direction"),
        (emitter("sunsky", sun_direction="0, 0, 1", hour=9.0), r'xml:2.*or "hour", not both'),
        (emitter("sunsky", month=13), r"xml:2.*month must be"),
        (emitter("sunsky", '<rgb name="albedo" value="2"/>'), r"xml:2.*albedo must be"),
        (emitter("sunsky") + emitter("constant"), "only environment"),
        (emitter("timed_sunsky", end_year=2000), r"xml:2.*ends before it starts"),
        (
            emitter("timed_sunsky")
            + '<sensor type="perspective"><float name="shutter_close" value="1"/></sensor>',
            r"xml:2.*timed_sunsky.*one instant only",
        ),
    ],
)
def test_what_cannot_be_read_is_named(body, message):
    with pytest.raises(SceneError, match=message):
        read(body)
