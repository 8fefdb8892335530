"""A small scene for each of Mitsuba's plugins, as the parts of its XML."""

from support.mitsuba_xml import (
    bsdf,
    emitter,
    look,
    move,
    point,
    scale,
    shape,
    spectrum,
    steps,
    tag,
    texture,
    turn,
)

RUST = 0.7, 0.3, 0.1
TEAL = 0.1, 0.5, 0.7
EYE = steps(look("0.8 1.2 4"))
PAINT = texture("bitmap", filename="paint.png")
PAINTED = bsdf("diffuse", reflectance=PAINT)
MIRRORED = scale(-1, 1, 1)
TILT = turn("x", -50), turn("y", 25)


def sensor(kind="perspective", film=None, pixel_filter="box", spp=256, **properties):
    film = {"width": 32, "height": 24, **(film or {})}
    if kind != "orthographic" and "focal_length" not in properties:
        properties.setdefault("fov", 45.0)
    rfilter = pixel_filter if pixel_filter.startswith("<") else tag("rfilter", pixel_filter)
    parts = tag("film", "hdrfilm", rfilter, **film), tag("sampler", "multijitter", sample_count=spp)
    return tag("sensor", kind, *parts, **{"to_world": EYE, **properties})


def lamp(origin, radiance, size=1.0):
    place = steps(scale(size), look(origin))
    return shape("rectangle", emitter("area", radiance=radiance), to_world=place)


DOME = emitter("constant", radiance=(0.15, 0.2, 0.3))
LIGHTS = lamp("-3 3 3", (9, 8, 7), 1.2), DOME
WALL = shape("rectangle", PAINTED, to_world=steps(scale(3), move(0, 0, -1.5)))


def scene(*parts, lights=LIGHTS, eye=None, integrator=None):
    return *parts, *lights, eye or sensor(), integrator or tag("integrator", "path")


def on_sheet(surface, *moves):
    """It fills the view."""
    return scene(shape("rectangle", surface, to_world=steps(scale(1.8, 1.4, 1), *moves)))


def on_ball(surface):
    """A ball, and beside it a card that turns its back. Both are lit from behind too."""
    ball = shape("sphere", surface, to_world=steps(*TILT, move(-0.55, 0, 0)))
    card = shape(
        "rectangle", surface, to_world=steps(scale(0.45, 1, 1), turn("y", 150), move(1.1, 0, 0))
    )
    return scene(
        ball,
        card,
        WALL,
        lights=(lamp("-3 3 3", (3, 2.7, 2.3), 2), lamp("3 3 0", (1, 1.5, 2), 1.2), DOME),
    )


def painted(kind, *moves, **properties):
    return scene(shape(kind, PAINTED, to_world=steps(*moves), **properties))


def in_sunshine(*parts):
    """Light from near the view, where Mitsuba's coarse meshes do not shadow themselves."""
    colors = {"2 0 4": (3, 0.5, 0.5), "-1.5 1.5 4": (0.5, 3, 0.5), "-0.5 -2 4": (0.5, 0.5, 3)}
    suns = [
        emitter("directional", to_world=steps(look(at)), irradiance=c) for at, c in colors.items()
    ]
    return scene(*parts, lights=suns, integrator=tag("integrator", "direct"))


def from_file(kind, *moves, surface=PAINTED, **properties):
    return in_sunshine(shape(kind, surface, to_world=steps(*moves), **properties))


def glowing(kind, *moves, **properties):
    glow = emitter("area", radiance=(1.0, 0.6, 0.3))
    return scene(shape(kind, glow, to_world=steps(*moves), **properties), WALL, lights=[DOME])


def lit_by(*lights, **options):
    cube = shape("cube", to_world=steps(scale(0.5), *TILT))
    return scene(cube, WALL, lights=lights, **options)


def seen_by(*arguments, **properties):
    return lit_by(*LIGHTS, eye=sensor(*arguments, **properties))


def filtered(kind, **properties):
    """Cells a few pixels wide show a filter's shape."""
    cells = texture("checkerboard", color0=0.15, color1=0.8, to_uv=steps(scale(3.3, 2.4, 1)))
    screen = shape("rectangle", emitter("area", radiance=cells), to_world=steps(scale(1.3, 1, 1)))
    rfilter = tag("rfilter", kind, **properties)
    eye = sensor(film={"width": 16, "height": 12}, pixel_filter=rfilter, spp=4096)
    return scene(screen, lights=[DOME], eye=eye)


def in_room(kind, **properties):
    """Each bounce adds much of the light."""
    room = shape("cube", matte(0.8), flip_normals=True, to_world=steps(scale(5)))
    return scene(
        room, lights=[lamp("1 0 -1", (9, 6, 3))], integrator=tag("integrator", kind, **properties)
    )


def matte(reflectance):
    return bsdf("diffuse", reflectance=reflectance)


def attribute(name, **properties):
    return texture("mesh_attribute", name=name, **properties)


def bitmap(filename="paint.png", **properties):
    return texture("bitmap", filename=filename, **properties)


def blend(weight):
    return bsdf("blendbsdf", matte(RUST), matte(TEAL), weight=weight)


UV_TURN = steps(scale(2, 1.5, 1), turn("z", 20), move(-0.4, -0.3, 0))
GROUP = shape(
    "shapegroup",
    shape("obj", PAINTED, filename="tent.obj", to_world=steps(scale(0.5), move(0, 0.5, 0))),
    shape("sphere", matte(TEAL), radius=0.4, center=point("0 -0.5 0")),
    id="group",
)
NORMAL_MAP = bsdf("normalmap", matte(RUST), normalmap=bitmap("normals.png", raw=True))
BRUSHED = bsdf("roughconductor", material="Al", alpha_u=0.5, alpha_v=0.12)

SHAPES = {
    "rectangle": painted("rectangle", *TILT),
    "rectangle mirrored": painted("rectangle", MIRRORED, *TILT),
    "rectangle flipped": painted("rectangle", turn("y", 160), flip_normals=True),
    "cube": painted("cube", scale(0.8), *TILT),
    "cube from behind": painted("cube", scale(0.8), turn("y", 180), turn("x", 80), *TILT),
    "cube mirrored": painted("cube", scale(0.8), MIRRORED, *TILT),
    "cube flipped": scene(
        shape("cube", PAINTED, flip_normals=True, to_world=steps(scale(5))), lights=LIGHTS[:1]
    ),
    "sphere": painted("sphere", *TILT, center=point("0.3 0.1 0"), radius=1.2),
    "sphere mirrored": scene(
        shape("sphere", PAINTED, to_world=steps(scale(-7, 7, 7), *TILT)), lights=LIGHTS[:1]
    ),
    "disk": painted("disk", scale(1.6, 1.2, 1), *TILT),
    "disk mirrored": painted("disk", scale(1.6, -1.2, 1), *TILT),
    "disk flipped": painted("disk", turn("y", 160), flip_normals=True),
    "cylinder": painted("cylinder", p0=point("-1 -0.6 0.6"), p1=point("1 0.5 -0.7"), radius=0.7),
    "cylinder mirrored": painted("cylinder", scale(-0.8, 0.8, 1.5), turn("x", -70)),
    "cylinder flipped": painted("cylinder", turn("x", -35), flip_normals=True),
    "obj": from_file("obj", filename="tent.obj"),
    "obj normals": from_file("obj", filename="normals.obj"),
    "obj seams": from_file("obj", filename="seams.obj"),
    "obj face_normals": from_file("obj", turn("z", 90), filename="normals.obj", face_normals=True),
    "obj flip_tex_coords": from_file(
        "obj", turn("z", 90), filename="tent.obj", flip_tex_coords=False
    ),
    "obj flip_normals": from_file("obj", turn("y", 170), filename="tent.obj", flip_normals=True),
    "obj without UVs": from_file("obj", filename="bare.obj"),
    "obj stretched": from_file("obj", scale(1.6, 0.7, 1.2), filename="tent.obj"),
    "obj mirrored": from_file(
        "obj", scale(1.2, 1, -1.5), turn("y", 170), filename="tent.obj", flip_normals=True
    ),
    "obj mirrored faces": from_file(
        "obj", MIRRORED, turn("y", 170), filename="tent.obj", face_normals=True
    ),
    "obj mirrored normals": from_file("obj", MIRRORED, filename="normals.obj"),
    "ply": from_file("ply", filename="tent.ply"),
    "ply flip_tex_coords": from_file(
        "ply", turn("z", 180), filename="tent.ply", flip_tex_coords=True
    ),
    "serialized": from_file("serialized", turn("z", 40), filename="4.serialized"),
    "serialized doubles": from_file("serialized", filename="4.serialized", shape_index=1),
    "serialized 3": from_file("serialized", scale(2), filename="3.serialized", shape_index=1),
    "instance": in_sunshine(
        GROUP,
        shape("instance", '<ref id="group"/>', to_world=steps(move(-0.9, 0, 0))),
        shape("instance", '<ref id="group"/>', to_world=steps(scale(-1.5, 1, 1), move(0.8, 0, 0))),
    ),
    "merge": in_sunshine(shape("merge", shape("obj", PAINTED, filename="tent.obj"), WALL)),
    "matrices": painted(
        "rectangle",
        '<matrix value="1 0.4 0 0 1 0.2 0.3 0 1"/>',
        '<matrix value="1 0 0 0.3, 0 0.9 0 0.1, 0 0 1 0, 0 0 0 1"/>',
        '<lookat origin="0 0 0" target="0.3 0.2 1"/>',
    ),
}

TEXTURES = {
    "bitmap": on_sheet(PAINTED),
    "bitmap raw": on_sheet(matte(bitmap(raw=True))),
    "bitmap nearest": on_sheet(matte(bitmap(filter_type="nearest"))),
    "bitmap to_uv": on_sheet(matte(bitmap(to_uv=UV_TURN))),
    "bitmap mirror": on_sheet(matte(bitmap(to_uv=UV_TURN, wrap_mode="mirror"))),
    "bitmap clamp": on_sheet(matte(bitmap(to_uv=UV_TURN, wrap_mode="clamp"))),
    "bitmap alpha": on_sheet(matte(bitmap("alpha.png")), turn("z", 10)),
    "bitmap 16 bits": on_sheet(matte(bitmap("deep.png"))),
    "bitmap floats": on_sheet(matte(bitmap("waves.exr"))),
    "bitmap premultiplied": on_sheet(matte(bitmap("alpha.exr"))),
    "bitmap XYZ": on_sheet(matte(bitmap("xyz.exr"))),
    "bitmap primaries": on_sheet(matte(bitmap("wide.exr"))),
    "bitmap as a number": on_sheet(blend(PAINT)),
    "checkerboard": on_sheet(matte(texture("checkerboard", to_uv=UV_TURN))),
    "checkerboard nested": on_sheet(matte(texture("checkerboard", color0=PAINT, color1=TEAL))),
    "checkerboard as a number": on_sheet(blend(texture("checkerboard", color0=RUST, color1=0.9))),
    "vertex attribute": in_sunshine(
        shape("ply", matte(attribute("vertex_color")), filename="tent.ply")
    ),
    "face attribute": in_sunshine(
        shape("ply", matte(attribute("face_tint", scale=0.7)), filename="tent.ply")
    ),
    "attribute as Mitsuba writes it": in_sunshine(
        shape("ply", matte(attribute("vertex_color")), filename="numbered.ply")
    ),
    "attribute of bytes": in_sunshine(
        shape("ply", matte(attribute("vertex_color", scale=1 / 255)), filename="bytes.ply")
    ),
    "two attributes": in_sunshine(
        shape(
            "ply",
            bsdf(
                "blendbsdf",
                matte(attribute("face_tint")),
                matte(0.0),
                weight=attribute("vertex_wear"),
            ),
            filename="tent.ply",
        )
    ),
    "spectrum": on_sheet(matte(spectrum("400:0.8, 500:0.6, 550:0.2, 700:0.1"))),
    "spectrum file": on_sheet(matte('<spectrum filename="orange.spd"/>')),
    "spectrum plugin": on_sheet(matte(tag("spectrum", "d65", color=TEAL, scale=0.6))),
}

EMITTERS = {
    "area": glowing("rectangle", scale(0.7), turn("y", 70)),
    "area mirrored": glowing("rectangle", scale(-0.7, 0.7, 1), turn("y", 120)),
    "area cube": glowing("cube", scale(-0.5, 0.5, 0.5), *TILT),
    "area sphere": glowing("sphere", radius=0.6),
    "area disk": glowing("disk", turn("y", 120)),
    "area cylinder": glowing("cylinder", *TILT, radius=0.4),
    "area mesh": glowing("obj", scale(0.7), turn("y", -80), filename="tent.obj", face_normals=True),
    "area textured": lit_by(lamp("1 0 -1.2", PAINT, 0.7), lamp("-1 0 1", PAINT)),
    "area null": scene(shape("rectangle", bsdf("null"), emitter("area", radiance=(0.2,))), WALL),
    "point": lit_by(emitter("point", position=point("1 1 1.5"), intensity=(9, 7, 5))),
    "point to_world": lit_by(emitter("point", to_world=steps(move(-1, 0, 2)), intensity=9.0)),
    "spot": lit_by(emitter("spot", to_world=steps(look("-1 1 4")), intensity=(60, 50, 40))),
    "spot angles": lit_by(
        emitter(
            "spot",
            to_world=steps(look("-1 1 3")),
            intensity=40.0,
            cutoff_angle=35.0,
            beam_width=5.0,
        )
    ),
    "spot textured": lit_by(
        emitter(
            "spot", to_world=steps(look("-1 1 3")), intensity=40.0, cutoff_angle=35.0, texture=PAINT
        )
    ),
    "projector": lit_by(
        emitter("projector", to_world=steps(look("-1 1 2")), irradiance=PAINT, scale=9.0, fov=70.0)
    ),
    "projector skewed": lit_by(
        emitter(
            "projector",
            to_world=steps(turn("z", 30), scale(-1, 0.7, 1.2), look("1 0 3")),
            irradiance=texture("checkerboard", color0=RUST, color1=0.2),
            scale=9.0,
        )
    ),
    "projector plain": lit_by(
        emitter("projector", to_world=steps(look("0 1 3")), irradiance=9.0, fov=40.0, fov_axis="y")
    ),
    "directional": lit_by(
        emitter("directional", direction='<vector value="1 -2 -3"/>', irradiance=3.0)
    ),
    "directional to_world": lit_by(emitter("directional", to_world=steps(look("2 1 3")))),
    "constant": lit_by(emitter("constant")),
    "flat spectrum": lit_by(emitter("constant", radiance=spectrum("0.7"))),
    "sampled spectrum": lit_by(emitter("constant", radiance=spectrum("400:0.2, 550:1, 700:0.4"))),
    "envmap": scene(
        shape("sphere"), lights=[emitter("envmap", filename="sky.exr")], eye=sensor(fov=120.0)
    ),
    "envmap turned": scene(
        shape("sphere"),
        lights=[
            emitter("envmap", filename="paint.png", scale=1.5, to_world=steps(MIRRORED, *TILT))
        ],
        eye=sensor(fov=120.0),
    ),
}

VIEWS = {
    "fov x": seen_by(fov=60.0),
    "fov y": seen_by(fov=60.0, fov_axis="y"),
    "fov diagonal": seen_by(fov=60.0, fov_axis="diagonal"),
    "fov smaller": seen_by(fov=50.0, fov_axis="smaller", film={"width": 24, "height": 32}),
    "fov larger": seen_by(fov=50.0, fov_axis="larger", film={"width": 24, "height": 32}),
    "focal_length": seen_by(focal_length="28mm"),
    "principal point": seen_by(principal_point_offset_x=0.2, principal_point_offset_y=-0.1),
    "clip planes": seen_by(near_clip=3.8, far_clip=5.7),
    "endless clip plane": seen_by(far_clip=3e38),
    "mirrored camera": seen_by(to_world=steps(MIRRORED, look("0.8 1.2 4"))),
    "thinlens": seen_by("thinlens", aperture_radius=0.6, focus_distance=2.5),
    "orthographic": seen_by("orthographic", to_world=steps(scale(2, 1.5, 3), look("0.8 1.2 4"))),
    "crop": seen_by(
        film={
            "width": 64,
            "height": 40,
            "crop_offset_x": 24,
            "crop_offset_y": 4,
            "crop_width": 32,
            "crop_height": 24,
        },
        principal_point_offset_x=-0.1,
    ),
    "max_depth 1": in_room("path", max_depth=1),
    "max_depth 3": in_room("volpath", max_depth=3),
    "direct": in_room("direct"),
    "hide_emitters": scene(
        shape("sphere", bsdf("dielectric"), center=point("-0.5 0 0")),
        lights=[DOME, lamp("1 0 -1", RUST, 0.7)],
        integrator=tag("integrator", "path", hide_emitters=True),
    ),
    "hide_emitters thin": scene(
        shape("rectangle", bsdf("thindielectric"), to_world=steps(*TILT)),
        lights=[emitter("constant")],
        integrator=tag("integrator", "path", hide_emitters=True),
        eye=sensor(spp=1024),
    ),
}

FILTERS = {
    "box": filtered("box"),
    "tent": filtered("tent"),
    "gaussian": filtered("gaussian", stddev=0.7),
    "mitchell": filtered("mitchell", B=0.8, C=0.1),
    "catmullrom": filtered("catmullrom"),
    "lanczos": filtered("lanczos"),
}

SURFACES = {
    "default": "",
    "diffuse": matte(RUST),
    "twosided": bsdf("twosided", matte(RUST)),
    "twosided pair": bsdf("twosided", matte(RUST), bsdf("roughconductor", alpha=0.4)),
    "twosided blend": bsdf("twosided", blend(0.3)),
    "conductor": bsdf("conductor", specular_reflectance=TEAL),
    "conductor named": bsdf("conductor", material="Cu"),
    "conductor indices": bsdf("conductor", eta=(2, 0.4, 1), k=spectrum("400:1, 700:4")),
    "conductor huge": bsdf("conductor", eta=(0.2, 1, 2), k=1000.0),
    "roughconductor": bsdf("roughconductor", alpha=0.3),
    "roughconductor ggx": bsdf("roughconductor", material="Au", distribution="ggx", alpha=0.3),
    "roughconductor anisotropic": BRUSHED,
    "roughconductor textured": bsdf("roughconductor", distribution="ggx", alpha=bitmap(raw=True)),
    "dielectric": bsdf("dielectric"),
    "dielectric named": bsdf(
        "dielectric",
        int_ior="water",
        ext_ior="pyrex",
        specular_transmittance=TEAL,
        specular_reflectance=RUST,
    ),
    "thindielectric": bsdf("thindielectric", int_ior="diamond", specular_transmittance=RUST),
    "roughdielectric": bsdf("roughdielectric", alpha=0.3),
    "roughdielectric ggx": bsdf(
        "roughdielectric", distribution="ggx", alpha_u=0.1, alpha_v=0.5, int_ior=1.33
    ),
    "plastic": bsdf("plastic", diffuse_reflectance=RUST),
    "plastic nonlinear": bsdf("plastic", diffuse_reflectance=RUST, nonlinear=True, int_ior=1.9),
    "roughplastic": bsdf("roughplastic", diffuse_reflectance=TEAL, alpha=0.2),
    "roughplastic ggx": bsdf(
        "roughplastic",
        diffuse_reflectance=PAINT,
        distribution="ggx",
        alpha=0.4,
        nonlinear=True,
        specular_reflectance=RUST,
    ),
    "principled": bsdf("principled", base_color=RUST),
    "principled metal": bsdf(
        "principled", base_color=RUST, metallic=0.8, anisotropic=0.8, specular=0.9
    ),
    "principled coat": bsdf(
        "principled",
        base_color=(0.02, 0.1, 0.2),
        sheen=1.0,
        sheen_tint=0.5,
        spec_tint=0.7,
        flatness=0.6,
        clearcoat=1.0,
        clearcoat_gloss=0.3,
        roughness=0.7,
    ),
    "principled glass": bsdf("principled", base_color=TEAL, spec_trans=0.8, eta=1.4, roughness=0.4),
    "mask": bsdf("mask", matte(RUST)),
    "mask textured": bsdf("mask", bsdf("twosided", matte(TEAL)), opacity=PAINT),
    "blendbsdf": bsdf("blendbsdf", matte(RUST), bsdf("roughconductor", alpha=0.3), weight=0.7),
    "blendbsdf null": bsdf("blendbsdf", bsdf("null"), bsdf("dielectric"), weight=0.4),
    "null": bsdf("null"),
}

MATERIALS = {name: on_ball(surface) for name, surface in SURFACES.items()} | {
    # This far from the origin, Mitsuba's rays start 0.009 off a surface.
    "card just behind glass": scene(
        shape("rectangle", bsdf("thindielectric"), to_world=steps(move(100, 0, 0))),
        shape("rectangle", matte(RUST), to_world=steps(move(100.5, 0, -0.005))),
        eye=sensor(to_world=steps(look("100 1 4", "100 0 0"))),
        lights=[DOME],
    ),
    "anisotropic mesh": in_sunshine(shape("obj", BRUSHED, filename="bare.obj")),
    "bumpmap": on_sheet(bsdf("bumpmap", matte(RUST), bitmap("waves.exr"), scale=0.4)),
    "bumpmap to_uv": on_sheet(
        bsdf("bumpmap", matte(RUST), bitmap("waves.exr", to_uv=UV_TURN), scale=0.2)
    ),
    "bumpmap steep": on_sheet(bsdf("bumpmap", matte(RUST), bitmap(raw=True), scale=3.0)),
    "bumpmap hard": on_sheet(
        bsdf("bumpmap", matte(RUST), bitmap(raw=True), scale=3.0, use_shadowing_function=False)
    ),
    "bumpmap glass": on_sheet(bsdf("bumpmap", bsdf("dielectric"), bitmap("waves.exr"))),
    "bumpmap from behind": on_sheet(
        bsdf("twosided", bsdf("bumpmap", matte(RUST), bitmap("waves.exr"), scale=0.4)),
        turn("y", 180),
    ),
    "normalmap from behind": on_sheet(bsdf("twosided", NORMAL_MAP), turn("y", 180)),
    "normalmap": on_sheet(NORMAL_MAP),
    "normalmap mirrored": on_sheet(NORMAL_MAP, MIRRORED),
    "normalmap obj": in_sunshine(shape("obj", NORMAL_MAP, filename="tent.obj")),
    "normalmap sphere": scene(shape("sphere", NORMAL_MAP, to_world=steps(*TILT))),
}

CASES = SHAPES | TEXTURES | EMITTERS | VIEWS | FILTERS | MATERIALS
