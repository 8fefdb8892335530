import copy
import pickle
from dataclasses import replace

from sunlit import Box, Diffuse, translate
from sunlit.scene.checks import unchecked_copy
from sunlit.scene.moulds import mould_of


def test_only_a_move_keeps_the_mould():
    box = Box()
    moved = box.moved(translate((1, 0, 0))).moved(translate((0, 1, 0)))
    assert mould_of(moved) is mould_of(box)
    others = [
        replace(moved, material=Diffuse(0.1)),
        unchecked_copy(moved, name="other"),
        copy.copy(moved),
        pickle.loads(pickle.dumps(moved)),
    ]
    assert len({*map(mould_of, [box, *others])}) == 5
