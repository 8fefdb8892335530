import gzip

import pytest
from pbrt.files import PLY, write

from sunlit.formats.parts import without_parts
from support.commands import sunlit as command

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def wholes(contents, **defines):
    files = [write(name, content) for name, content in contents.items()]
    return [each.as_posix() for each in without_parts(files, defines)]


def test_the_includes_and_meshes_of_a_pbrt_scene_are_its_parts():
    contents = {
        "a/geometry/all.pbrt.gz": gzip.compress(b'Shape "plymesh" "string filename" "m/1.ply"'),
        "a/m/1.ply": PLY,
        "a/m/2.ply": PLY,
        "a/night.pbrt": 'WorldBegin # From "scene.pbrt"\nInclude "lost.pbrt" Include "World.pbrt"',
        "a/scene.pbrt": 'WorldBegin Include "world.pbrt"',
        "a/world.pbrt": 'Import "geometry\\all.pbrt.gz"',
        "b/world.pbrt": "WorldBegin",
    }
    assert wholes(contents) == ["a/m/2.ply", "a/night.pbrt", "a/scene.pbrt", "b/world.pbrt"]


def test_the_includes_and_meshes_of_a_mitsuba_scene_are_its_parts():
    contents = {
        "defaults.xml": '<scene version="3.0.0"><default name="mesh" value="1"/></scene>',
        "m/1.ply": PLY,
        "m/2.ply": PLY,
        "scene.xml": """<scene version="3.0.0"><path value="m"/><path value="lost"/>
            <include filename="defaults.xml"/><include filename="shape.xml"/></scene>""",
        "shape.xml": '<shape type="ply"><string name="filename" value="$mesh.ply"/></shape>',
    }
    assert wholes(contents) == ["m/2.ply", "scene.xml"]
    assert wholes(contents, mesh="2") == ["m/1.ply", "scene.xml"]


def test_what_is_broken_stays_to_be_reported():
    contents = {
        "a.pbrt": 'Include "b.pbrt"',
        "b.pbrt": 'Include "a.pbrt"',
        "c.pbrt.gz": b"\x1f\x8bjunk",
        "d.xml": '<scene version="3.0.0"><include filename="d.xml"/></scene>',
        "e.xml": "<scene",
    }
    assert wholes(contents) == ["a.pbrt", "c.pbrt.gz", "d.xml", "e.xml"]


def test_a_batch_takes_a_part_only_if_it_is_named():
    write("in/scene.pbrt", 'WorldBegin Include "a.pbrt" Include "b.pbrt"')
    write("in/a.pbrt", "Mistake")
    write("in/b.pbrt", "Mistake")
    messages = command("batch", "in", "in/b.pbrt", "-o", "out", status=1).stderr
    assert "leaving out 2" in messages
    assert "2 failed, of 2" in messages
