"""The serial part of decoding. This is code for the host, and it reads no byte past a stream."""

from sunlit.compiler.language import Buffer, kernel, resources, uint

GROUP = 16

FIFO = 16
_ZEROS = 2  # Control modes of a plane.
_LITERAL = 3
_EXPLICIT = 15  # The code of an index that is spelled out.

# The places in `state`.
OFFSET = 0
FAULT = 1
_NEXT = 2
_LAST = 3
_EDGES = 4
_VERTICES = 5
STATE_SIZE = 6


@resources
class Stream:
    """Bytes up to `end`, four to a word. Reading starts at the `OFFSET` in `state`."""

    words: Buffer[uint]
    end: int
    state: Buffer[int]


@resources
class Planes:
    """`deltas` are zeros at first. They get a row of `pitch` bytes for each byte of an element."""

    stream: Stream
    version: int
    count: int
    stride: int
    block: int
    pitch: int
    deltas: Buffer[uint]


@resources
class Triangles:
    """The codes start at byte 1, and the table of common ones at the stream's end."""

    stream: Stream
    indices: Buffer[int]
    edges: Buffer[int]
    vertices: Buffer[int]


@kernel
def unpack_planes(planes: Planes) -> None:
    stream = planes.stream
    first = 0
    while first < planes.count and stream.state[FAULT] == 0:
        count = min(planes.count - first, planes.block)
        controls = _skip(stream, planes.version * planes.stride // 4)
        for plane in range(planes.stride):
            target = plane * planes.pitch + first
            control = _field(stream, controls, plane) * planes.version
            if control == _LITERAL:
                for element in range(count):
                    _store(planes, target + element, _take(stream))
            elif control != _ZEROS:
                _unpack_groups(planes, control, target, (count + GROUP - 1) // GROUP)
        first += count


@kernel
def _unpack_groups(planes: Planes, control: int, target: int, groups: int) -> None:
    stream = planes.stream
    headers = _skip(stream, (groups + 3) // 4)
    for group in range(groups):
        rank = _field(stream, headers, group)
        if planes.version == 1:
            rank += control
        elif rank > 0:
            rank += 1
        if rank > 0:
            _unpack_group(planes, 1 << (rank - 1), target + GROUP * group)


@kernel
def _unpack_group(planes: Planes, bits: int, target: int) -> None:
    """A value of all ones stands for a whole byte, which follows the group."""
    stream = planes.stream
    start = _skip(stream, GROUP * bits // 8)
    ones = (1 << bits) - 1
    for element in range(GROUP):
        place = element * bits
        shift = place & 7 if bits == 1 else 8 - bits - (place & 7)
        delta = (_byte(stream, start + (place >> 3)) >> shift) & ones
        if delta == ones and bits < 8:
            delta = _take(stream)
        _store(planes, target + element, delta)


@kernel
def _store(planes: Planes, place: int, delta: int) -> None:
    planes.deltas[place >> 2] = planes.deltas[place >> 2] | (uint(delta) << uint(8 * (place & 3)))


@kernel
def unpack_triangles(mesh: Triangles) -> None:
    for triangle in range(len(mesh.indices) // 3):
        code = _byte(mesh.stream, 1 + triangle)
        if code < 0xF0:
            _beside_edge(mesh, 3 * triangle, code >> 4, code & 15)
        else:
            _apart(mesh, 3 * triangle, code & 15)


@kernel
def _beside_edge(mesh: Triangles, row: int, age: int, third: int) -> None:
    state = mesh.stream.state
    slot = _slot(mesh.stream, _EDGES, age)
    a = mesh.edges[2 * slot]
    b = mesh.edges[2 * slot + 1]
    if third > 0 and third < 13:
        c = mesh.vertices[_slot(mesh.stream, _VERTICES, third)]
    else:
        if third == 13 or third == 14:
            c = state[_LAST] + 2 * third - 27
            state[_LAST] = c
        else:
            c = _corner(mesh, third)
        _push_vertex(mesh, c)
    _emit(mesh, row, a, b, c)


@kernel
def _apart(mesh: Triangles, row: int, kind: int) -> None:
    stream = mesh.stream
    codes = _byte(stream, stream.end + kind)
    if kind >= 14:
        codes = _take(stream)
        if codes == 0:
            stream.state[_NEXT] = 0
    second = codes >> 4
    third = codes & 15
    a = _corner(mesh, _EXPLICIT if kind == _EXPLICIT else 0)
    b = _corner(mesh, second)
    c = _corner(mesh, third)
    _push_vertex(mesh, a)
    if second == 0 or second == _EXPLICIT:
        _push_vertex(mesh, b)
    if third == 0 or third == _EXPLICIT:
        _push_vertex(mesh, c)
    _push_edge(mesh, b, a)
    _emit(mesh, row, a, b, c)


@kernel
def _corner(mesh: Triangles, code: int) -> int:
    """A new vertex, a recent one, or one that is spelled out."""
    state = mesh.stream.state
    if code == 0:
        state[_NEXT] = state[_NEXT] + 1
        return state[_NEXT] - 1
    if code < _EXPLICIT:
        return mesh.vertices[_slot(mesh.stream, _VERTICES, code - 1)]
    zigzag = uint(0)
    for step in range(5):
        byte = _take(mesh.stream)
        zigzag = zigzag | (uint(byte & 127) << uint(7 * step))
        if byte < 128:
            break
    state[_LAST] = state[_LAST] + (int(zigzag >> uint(1)) ^ -int(zigzag & uint(1)))
    return state[_LAST]


@kernel
def _emit(mesh: Triangles, row: int, a: int, b: int, c: int) -> None:
    mesh.indices[row] = a
    mesh.indices[row + 1] = b
    mesh.indices[row + 2] = c
    _push_edge(mesh, c, b)
    _push_edge(mesh, a, c)


@kernel
def _push_edge(mesh: Triangles, a: int, b: int) -> None:
    slot = _new_slot(mesh.stream, _EDGES)
    mesh.edges[2 * slot] = a
    mesh.edges[2 * slot + 1] = b


@kernel
def _push_vertex(mesh: Triangles, vertex: int) -> None:
    mesh.vertices[_new_slot(mesh.stream, _VERTICES)] = vertex


@kernel
def _new_slot(stream: Stream, fifo: int) -> int:
    stream.state[fifo] = stream.state[fifo] + 1
    return _slot(stream, fifo, 0)


@kernel
def _slot(stream: Stream, fifo: int, age: int) -> int:
    """`fifo` is the place in the state that counts its entries."""
    if age >= stream.state[fifo]:
        stream.state[FAULT] = 1
    return (stream.state[fifo] - 1 - age) & (FIFO - 1)


@kernel
def _field(stream: Stream, start: int, index: int) -> int:
    """Of those of two bits that are packed from `start` on."""
    return (_byte(stream, start + (index >> 2)) >> (2 * (index & 3))) & 3


@kernel
def _take(stream: Stream) -> int:
    return _byte(stream, _skip(stream, 1))


@kernel
def _skip(stream: Stream, count: int) -> int:
    """Where the skipped bytes start."""
    start = stream.state[OFFSET]
    if count > stream.end - start:
        stream.state[FAULT] = 1
        return 0
    stream.state[OFFSET] = start + count
    return start


@kernel
def _byte(stream: Stream, offset: int) -> int:
    word = stream.words[min(offset >> 2, len(stream.words) - 1)]
    return int((word >> uint(8 * (offset & 3))) & uint(255))
