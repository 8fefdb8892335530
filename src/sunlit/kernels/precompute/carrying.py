"""Taking stored vertices and tangents to another place."""

from sunlit.compiler.language import Buffer, kernel, parallel, resources
from sunlit.kernels.geometry.records import Vertex
from sunlit.kernels.maths.frames import Frame, to_world
from sunlit.kernels.maths.vectors import Vec3, Vec4, normalize, xyz


@resources
class VertexMove:
    source: Buffer[Vertex]
    target: Buffer[Vertex]
    position: Vec3
    axes: Frame
    normal_axes: Frame


@resources
class TangentTurn:
    source: Buffer[Vec4]
    target: Buffer[Vec4]
    axes: Frame


@kernel
def move_vertices(move: VertexMove) -> None:
    for index in parallel(len(move.source)):
        vertex = move.source[index]
        position = to_world(move.axes, vertex.position) + move.position
        normal = normalize(to_world(move.normal_axes, vertex.normal))
        move.target[index] = Vertex(position, normal, vertex.uv)


@kernel
def turn_tangents(turn: TangentTurn) -> None:
    for index in parallel(len(turn.source)):
        tangent = turn.source[index]
        turned = normalize(to_world(turn.axes, xyz(tangent)))
        turn.target[index] = Vec4(turned.x, turned.y, turned.z, tangent.w)
