import pytest

from sunlit import SceneError
from sunlit.formats.assets import AssetResolver
from support.platforms import needs_posix


@pytest.fixture
def find(write):
    model = write("project/models/chair.obj", "")
    return lambda reference: AssetResolver(model).find(reference, [".png"])


@pytest.mark.parametrize(
    ("reference", "file"),
    [
        ("tex\\my wood.PNG", "models/tex/my wood.png"),
        (".\\wood.png", "models/wood.png"),
        ("../textures/wood.png", "textures/wood.png"),
        ("C:\\Users\\ann\\wood.png", "models/wood.png"),
        ("/home/ann/maps/wood.png", "models/maps/wood.png"),
        ("file:///C:/maps/wood.png", "models/wood.png"),
        ("wood.png", "models/Textures/wood.png"),
        ("che\u0302ne.png", "models/chêne.png"),
        ("wood", "models/wood"),
    ],
)
def test_what_exporters_write_is_found(find, write, reference, file):
    expected = write(f"project/{file}", "")
    assert find(reference).samefile(expected)


@needs_posix
def test_files_elsewhere_are_out_of_reach(find, write, tmp_path):
    secret = write("private/secret.png", "")
    write("project/notes.txt", "")
    write("project/.hidden/secret.png", "")
    (tmp_path / "project/models/link.png").symlink_to(secret)
    (tmp_path / "project/models/door").symlink_to(secret.parent)
    references = [
        *(str(secret), secret.as_uri(), f"/{secret}", "../../private/secret.png"),
        *("../notes.txt", "../.hidden/secret.png", "link.png", "door/secret.png", "", "..", "\0"),
    ]
    assert [each for each in references if find(each)] == []


def test_the_home_folder_is_not_a_project(find, write, tmp_path, monkeypatch):
    write("project/pictures/me.png", "")
    assert find("../pictures/me.png")
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path / "project"))
    assert find("../pictures/me.png") is None


@needs_posix
def test_a_model_and_its_files_may_be_links_into_one_store(write, tmp_path):
    (folder := tmp_path / "snapshots/main").mkdir(parents=True)
    for name, blob in ("chair.obj", "1"), ("wood.png", "2"):
        (folder / name).symlink_to(write(f"blobs/{blob}", ""))
    assert AssetResolver(folder / "chair.obj").find("wood.png", [".png"]) == folder / "wood.png"


def test_a_buffer_out_of_reach_is_an_error(gltf, write, tmp_path):
    outside = write("private/data.bin", gltf.buffer)
    gltf.folder = write("project/models/empty", "").parent
    for uri in outside.as_uri(), "..%2F..%2Fprivate%2Fdata.bin":
        with pytest.raises(SceneError, match=r"buffers\[0\]: .* outside the folders"):
            gltf.load(uri)
