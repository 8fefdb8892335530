"""No picture depends on the texture budget."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import sunlit
from sunlit import ImageTexture, Renderer, SceneError, TextureBudget
from sunlit.compiler import types
from sunlit.compiler.language import Address, Buffer
from sunlit.devices.base import new_work
from sunlit.devices.faults import FaultCell
from sunlit.devices.replays import ReplayingPager
from sunlit.jobs.options import RenderOptions
from sunlit.kernels.learning.records import Log, PathNote, Visit
from sunlit.kernels.textures.footprints import BROAD
from sunlit.kernels.textures.pages import PAGED, WANTED
from sunlit.kernels.textures.records import Pages
from sunlit.kernels.work import Assignment
from sunlit.pack import images
from sunlit.pack.paging import catalogue
from sunlit.rendering.checkpoints import looks
from sunlit.rendering.checkpoints.file import read_checkpoint
from sunlit.rendering.learning import terms
from sunlit.rendering.prepared import PreparedScene
from support.paging import TINY, mipmapped, noise, plain

SMALL = TextureBudget(0.6)
CAMERA = sunlit.Camera(
    to_world=sunlit.look_at((1.6, 1.2, 1.8), (0.4, 0.3, 0.4), (0, 1, 0)), width=12, height=10
)


def quad(corner, across, up, **looks):
    uvs = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
    return sunlit.Mesh(corner + uvs @ [across, up], [(0, 1, 2), (0, 2, 3)], uvs=uvs, **looks)


def corner(*more, **fields):
    """A floor and a wall under a sky, which light each other."""
    floor = ImageTexture(mipmapped(Path("floor.tx"), noise(512, 512, 3)), "linear")
    wall = ImageTexture(plain(Path("wall.png"), noise(300, 400, 3, seed=2)))
    objects = [
        quad((0, 0, 0), (0, 0, 1), (1, 0, 0), material=sunlit.Diffuse(floor)),
        quad((0, 0, 0), (1, 0, 0), (0, 1, 0), material=sunlit.Diffuse(wall)),
    ]
    return sunlit.Scene([*objects, *more], CAMERA, environment=sunlit.Environment(1.0), **fields)


def picture(scene, device="cpu", budget=TextureBudget(), **options):
    return np.asarray(Renderer(scene, device=device, textures=budget, threads=3).render(**options))


def test_a_pool_far_smaller_than_the_work_gives_the_same_bits(device):
    scene = corner(spp=8)
    whole = picture(scene, device)
    assert whole.std() > 0.05
    for budget in TINY, SMALL:
        assert_array_equal(picture(scene, device, budget), whole)


def test_one_pixel_whose_samples_do_not_fit_together_gives_the_same_bits(device):
    scene = replace(corner(spp=64), camera=replace(CAMERA, width=1, height=1, fov=20))
    detailed = sunlit.Diffuse(ImageTexture("floor.tx") ** 2.0)  # It is not filtered.
    scene = replace(scene, objects=[replace(scene.objects[0], material=detailed)])
    assert_array_equal(picture(scene, device, TINY), picture(scene, device))


def test_photons_and_learning_and_cut_outs_and_lights_give_the_same_bits(device, monkeypatch):
    monkeypatch.setattr(terms, "_FEWEST_PATHS", 1 << 10)
    leaves = ImageTexture(mipmapped(Path("leaves.tx"), noise(128, 128, 4, seed=3)))
    leafy = sunlit.Diffuse(leaves, opacity=sunlit.Channel(leaves, "a"), height_map=leaves)
    scene = corner(
        quad((0.1, 0.7, 0.1), (0.5, 0, 0), (0, 0, 0.5), material=leafy),
        quad((0, 0, 0), (0, 1, 0), (0, 0, 1), light=sunlit.AreaLight(leaves)),
        sunlit.Sphere((0.6, 0.2, 0.6), 0.2, material=sunlit.Glass()),
        lights=[sunlit.PointLight((0.8, 1.5, 0.8), 3.0)],
        spp=48,
    )
    budget = TextureBudget(1.2 if device == "cpu" else 2)
    assert PAGED in PreparedScene(scene, budget).packed.flags
    assert_array_equal(picture(scene, device, budget), picture(scene, device))


def test_broad_filtering_keeps_the_light_and_ignores_the_budget(monkeypatch):
    scene = corner(spp=256)
    smooth = np.broadcast_to(np.linspace(0.1, 0.9, 512, dtype="f4")[:, None], (512, 512, 3))
    mipmapped(Path("floor.tx"), smooth * noise(512, 512, 1, "float32"))
    fine = picture(scene)
    monkeypatch.setattr(images, "_VAST", 1000)
    broad = picture(scene)
    assert (broad != fine).any()
    assert broad.mean() == pytest.approx(fine.mean(), rel=0.005)
    assert_array_equal(picture(scene, budget=TINY), broad)


def test_a_checkpoint_and_a_batch_keep_to_one_filtering():
    broad = TextureBudget(filtering="broad")
    sunlit.render(corner(spp=1), device="cpu", textures=broad, checkpoint="a.ckpt")
    with pytest.raises(SceneError, match="texture filtering is broad"):
        sunlit.render(corner(spp=2), device="cpu", checkpoint="a.ckpt")
    assert RenderOptions(textures=broad).without_hardware() != RenderOptions().without_hardware()


def test_a_shader_is_not_blamed_for_a_stand_in(device):
    @sunlit.texture
    def picked(at: sunlit.Point, choices: ImageTexture) -> float:
        shades = (0.2, 0.7)
        return shades[int(choices(at.uv).x * 255.0 + 0.5)]

    choices = ImageTexture(noise(400, 400, 3) % 2, "linear", nearest=True)
    floor = quad((0, 0, 0), (0, 0, 1), (1, 0, 0), material=sunlit.Diffuse(picked(choices=choices)))
    scene = replace(corner(spp=2), objects=[floor])
    assert_array_equal(picture(scene, device, TINY), picture(scene, device))


@pytest.mark.parametrize("name", ["floor.tx", "wall.png"])
@pytest.mark.parametrize("what", ["vanished", "changed"])
def test_a_file_that_goes_in_mid_render_is_named_and_the_checkpoint_resumes(name, what):
    scene = corner(spp=12)
    data = Path(name).read_bytes()
    renderer = Renderer(scene, device="cpu", textures=TINY, threads=1)

    def spoil(progress):
        if progress.paths and Path(name).exists():
            Path(name).unlink() if what == "vanished" else Path(name).write_bytes(data[:-9])

    with pytest.raises(SceneError, match=rf"{name}: the image has {what}"):
        renderer.render(checkpoint="a.ckpt", progress=spoil, spp=10_000)
    Path(name).write_bytes(data)
    # How far it came before it noticed goes by the clock.
    spp = 64 + int(read_checkpoint(Path("a.ckpt")).film.counts.max())
    resumed = Renderer(scene, device="cpu").render(checkpoint="a.ckpt", spp=spp)
    np.testing.assert_allclose(resumed, picture(scene, spp=spp), rtol=1e-5)


def test_a_pool_that_is_too_small_is_pointed_out_once(monkeypatch, caplog):
    monkeypatch.setattr(catalogue, "_THRASHING_READS", 3)
    monkeypatch.setattr(catalogue, "_THRASHING_SECONDS", np.inf)
    reader = catalogue.PageReader(PreparedScene(corner(), TINY).packed.paged_images)
    for warnings in 0, 1:
        for page in range(1, 9):
            reader.read(page)
        assert caplog.text.count("Raise --texture-memory") == warnings


def test_only_a_budget_that_shrinks_makes_jobs_render_again():
    assert RenderOptions(textures=TINY).without_hardware() == RenderOptions()
    shrinking = RenderOptions(textures=replace(TINY, shrink=True))
    assert shrinking.without_hardware() == shrinking


def test_a_copy_that_is_deleted_is_an_error_and_the_next_load_makes_it_again(copies):
    scene = corner(spp=1)
    renderer = Renderer(scene, device="cpu", textures=TINY)
    for each in copies.iterdir():
        each.unlink()
    with pytest.raises(SceneError, match=r"wall\.png: its tiled copy has vanished"):
        renderer.render()
    assert_array_equal(picture(scene, budget=TINY), picture(scene))


def test_updates_follow_edited_files_and_may_stop_paging(device):
    scene = corner(spp=2)
    renderer = Renderer(scene, device=device, textures=SMALL)
    before = np.asarray(renderer.render())
    renderer.update(replace(scene, spp=3))
    assert_array_equal(renderer.render(spp=2), before)
    mipmapped(Path("floor.tx"), noise(512, 512, 3) // 2)
    for edited in scene, replace(scene, objects=scene.objects[1:]):
        plain(Path("wall.png"), noise(100, 100, 3))
        renderer.update(edited)
        assert_array_equal(renderer.render(), picture(edited, device))


def test_a_paged_scene_travels_as_the_names_of_its_files():
    scene = corner(spp=2)
    prepared = PreparedScene(scene, TINY)
    prepared.make_portable()
    assert prepared.packed.world.textures.texels.array.nbytes < 100
    arrived = pickle.loads(pickle.dumps(prepared))
    assert_array_equal(Renderer(arrived, device="cpu").render(), picture(scene))


def test_only_own_levels_change_the_look_and_scenes_that_fit_compile_no_paging():
    scene = corner()
    srgb = replace(scene.objects[0], material=sunlit.Diffuse(ImageTexture("floor.tx")))
    for objects, changes in (scene.objects, 1), ([srgb, scene.objects[1]], 0):
        prepared = PreparedScene(replace(scene, objects=objects), TextureBudget())
        assert not prepared.packed.flags & {PAGED, BROAD}
        assert sum(each.look == 10 for each in looks.changes_to(prepared)) == changes


def test_an_environment_stays_in_memory_and_counts():
    scene = replace(corner(), environment=sunlit.Environment(ImageTexture(noise(256, 512, 3))))
    with pytest.raises(SceneError, match=r"or 1\.31 if all but the environment are paged"):
        PreparedScene(scene, SMALL)
    assert_array_equal(picture(scene, budget=TextureBudget(1.31), spp=2), picture(scene, spp=2))


def test_an_environment_that_is_baked_from_paged_images_counts():
    sky = sunlit.Environment(sunlit.Multiply(ImageTexture(noise(512, 1024, 3)), 0.5))
    scene = replace(corner(spp=2), environment=sky)
    with pytest.raises(SceneError, match=r"beside the environment and its tables, paging needs"):
        PreparedScene(scene, TextureBudget(3))


class FakeMemory:
    """A path reads the page of its sample's number, and logs two visits."""

    pages = types.emptied(Pages, fetch=Address(0))

    def __init__(self, paged, frames):
        self.frames = frames
        self.table = np.zeros(paged.table_size, np.int32)

    def read_table(self, start):
        start[:] = self.table[: len(start)]

    def write_table(self, table):
        self.table[:] = table

    def write_frame(self, frame, words):
        assert frame < self.frames

    def trace(self, work):
        log = work.log
        work.tallies.array[:] = 0
        for row, (_, first, samples) in enumerate(work.assignments.array.tolist()):
            for sample in range(samples):
                page = 1 + first + sample
                if self.table[page] <= 0:
                    self.table[page] = WANTED
                    self.table[0] = self.table[0] or page
                number = work.briefs.array["first_path"][row] + sample
                for parent in ~number, log.count.array[0]:
                    log.visits.array["parent"][log.count.array[0]] = parent
                    log.count.array[0] += 1
                log.ends.array["radiance"][number] = page
                work.tallies.array["weight"][row] += np.float32(1 / page)


def test_work_that_is_split_and_replayed_logs_each_visit_once():
    paged = PreparedScene(corner(), TINY).packed.paged_images
    done = []
    for frames in 100, 3:
        memory = FakeMemory(paged, frames)
        work = new_work(
            types.buffer_of(Assignment, [Assignment(0, 0, 2), Assignment(1, 2, 20)]).array
        )
        work.briefs.array["first_path"] = 0, 2
        log = Log(types.zeros(Visit, 50), Buffer(np.zeros(1, "i4")), types.zeros(PathNote, 22))
        faults = FaultCell((), int, print)
        ReplayingPager(paged, memory).tracing(memory.trace, faults)(replace(work, log=log))
        assert log.count.array[0] == 44
        done.append([work.tallies.array, log.visits.array[:44], log.ends.array])
    for roomy, cramped in zip(*done, strict=True):
        assert roomy.tobytes() == cramped.tobytes()
