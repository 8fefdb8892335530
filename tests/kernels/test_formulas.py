"""Arithmetic operators on textures."""

import copy
import functools
import operator
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from sunlit import AreaLight, Channel, Coordinates, ImageTexture, Scene, SceneError, Sphere, Texture
from sunlit.rendering.checkpoints.content import Digests
from sunlit.scene.presence import array_peaks, has_light
from support.textures import NORMALS, POSITIONS, values_of

POSITION = Coordinates()
NORMAL = Coordinates("normal")
BINARY = operator.add, operator.sub, operator.mul, operator.truediv
CONSTANTS = 2, -1.5, (1, 2, 3), [3, 2, 1], np.float32(0.5), np.array(4), np.array([1.0, -2, 3])


def rgb(backend, texture):
    return values_of(backend, texture)[:, :3]


@pytest.mark.parametrize("operation", BINARY)
def test_constants_go_on_either_side(backend, operation):
    for constant in CONSTANTS:
        found = rgb(backend, operation(NORMAL, constant)), rgb(backend, operation(constant, NORMAL))
        expected = operation(NORMALS, constant), operation(np.asarray(constant), NORMALS)
        assert_allclose(found, expected, rtol=1e-5, atol=1e-6)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 99), st.integers(0, 99)), max_size=12))
def test_any_expression_is_that_of_numpy(backend, program):
    operations = *BINARY[:3], lambda a, _: -a, lambda a, _: abs(a)
    pairs = [(NORMAL, NORMALS), (POSITION / 6, POSITIONS / 6)]
    for number, first, second in program:
        operands = pairs[first % len(pairs)], pairs[second % len(pairs)]
        pairs.append(tuple(map(operations[number], *operands)))
    texture, expected = pairs[-1]
    assert_allclose(rgb(backend, texture), expected, rtol=1e-3, atol=1e-4)


def test_powers_are_those_of_python_and_what_has_no_value_is_zero(backend):
    for exponent in 0, 2, 3, -1:
        assert_allclose(rgb(backend, NORMAL**exponent), NORMALS**exponent, rtol=1e-5)
    assert_allclose(rgb(backend, 2**NORMAL), 2**NORMALS, rtol=1e-5)
    assert_allclose(rgb(backend, NORMAL**0.5), NORMALS.clip(0) ** 0.5, rtol=1e-5)
    assert not rgb(backend, NORMAL / 0).any()
    assert not rgb(backend, (0 * NORMAL) ** -1).any()
    assert np.isfinite(rgb(backend, (POSITION * 1e15) ** 9 * 1e15)).all()


def test_an_image_keeps_its_alpha(backend):
    image = ImageTexture(np.full((1, 1, 4), 0.25))
    assert_allclose(rgb(backend, Channel(abs(1 - image * 2) + image, "a")), 0.25)


def test_long_chains_do_not_nest(backend):
    total = sum(NORMAL * (index / 1000) for index in range(1000))
    assert_allclose(rgb(backend, total), 499.5 * NORMALS, rtol=1e-4)
    pair = (abs(NORMAL), abs(NORMALS))
    texture, expected = (functools.reduce(lambda x, _: 1 - x * x / 2, range(300), x) for x in pair)
    assert_allclose(rgb(backend, texture), expected, rtol=1e-5)
    for each in total, texture:
        copies = each, copy.deepcopy(each), pickle.loads(pickle.dumps(each))
        assert len({Digests({}).of(twin) for twin in copies}) == 1
        assert repr(each)


def test_each_formula_has_its_own_identity():
    formulas = NORMAL + 1, NORMAL + 2, NORMAL - 1, 1 - NORMAL, NORMAL + NORMAL, NORMAL + POSITION
    assert len({Digests({}).of(each) for each in formulas}) == len(formulas)


def test_a_formula_that_is_black_gives_no_light():
    def is_lit(radiance):
        return has_light(Scene(Sphere(light=AreaLight(radiance))), array_peaks)

    black = ImageTexture(np.zeros((1, 1)))
    assert is_lit(1 - black)
    assert not is_lit(black * 5)


@pytest.mark.parametrize("operand", [(1, 2), np.ones((3, 3)), np.nan, (1, "a", 2)])
def test_a_bad_colour_is_refused(operand):
    with pytest.raises(SceneError, match="an operand must be one or three numbers"):
        operand * NORMAL


def test_other_types_are_left_to_python():
    assert isinstance(+NORMAL, Texture)
    with pytest.raises(TypeError, match="unsupported operand"):
        NORMAL + "1"
