"""The interpreter."""

from sunlit.compiler.language import Switch, dispatch, local_array, stage
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.maths.vectors import Vec4
from sunlit.kernels.recipes import MAX_INPUTS
from sunlit.kernels.textures.operations import BASIC
from sunlit.kernels.textures.records import Textures

REGISTERS = 24

OPERATIONS = Switch("the recipes of textures", Vec4, BASIC)


@stage
def eval_texture(textures: Textures, texture: int, point: TexturePoint) -> Vec4:
    registers = local_array(Vec4, REGISTERS)
    slots = local_array(Vec4, MAX_INPUTS)
    while True:
        step = textures.code[texture]
        for slot in range(step.operands):
            operand = textures.operands[step.first_operand + slot]
            is_constant = operand.register == NONE
            slots[slot] = operand.constant if is_constant else registers[operand.register]
        value = dispatch(OPERATIONS, step.operation, slots, 0, textures, point)
        if step.target == NONE:
            return value
        registers[step.target] = value
        texture += 1
