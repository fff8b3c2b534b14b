import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest

from lookonce import load_dataset
from lookonce.data import archive
from lookonce.errors import LookonceError
from tests.samples import picture

BOX = "0 .5 .5 .2 .4"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LOOKONCE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "zips"


def pack(files, method=zipfile.ZIP_DEFLATED):
    photo = picture("photo.jpg").read_bytes()
    with zipfile.ZipFile("export.zip", "w", method) as file:
        for name, text in files.items():
            file.writestr(name, photo if text is None else text)
    return "export.zip"


def only_sample(path):
    (sample,) = load_dataset(path).splits["train"]
    return sample


def test_a_zip_is_unpacked_once_and_again_where_the_cache_lost_a_file(cache):
    image = only_sample(pack({"images\\a.jpg": None, "labels\\a.txt": BOX})).image
    assert image.is_relative_to(cache)
    before = image.stat().st_ino
    (image.parents[1] / "labels" / "a.txt").write_text("")
    assert (len(only_sample("export.zip").objects), image.stat().st_ino) == (1, before)


def test_a_new_export_under_the_same_name_is_read_afresh_and_old_ones_are_deleted(cache):
    old = only_sample(pack({"a.jpg": None, "a.txt": BOX})).image
    os.utime(old.parents[1], (0, 0))
    assert only_sample(pack({"a.jpg": None, "a.txt": BOX.replace("0", "1")})).objects.class_ids.tolist() == [1]
    assert not old.exists()


def test_messages_name_the_file_inside_the_zip(cli, cache):
    pack({"a.jpg": None, "a.txt": "0 50 25 20 10", "b.jpg": "damaged", "b.txt": BOX})
    text = cli("check", "export.zip").out
    assert f"error: {Path('export.zip/a.txt')}:1: " in text and str(cache) not in text
    files = [problem["file"] for problem in json.loads(cli("check", "export.zip", "--json").out)["problems"]]
    assert files == [str(Path("export.zip", name)) for name in ("a.txt", "b.jpg")]
    for files in ({"a.jpg": None}, {"a.jpg": None, "data.yaml": "train: gone"}, {"annotations.xml": ""}):
        with pytest.raises(LookonceError, match=r"export\.zip") as error:
            load_dataset(pack(files))
        assert str(cache) not in str(error.value)


@pytest.mark.parametrize("name", ["../a.txt", "x/../../a.txt", "..\\a.txt", "C:/a.txt", "x/.. /a.txt"])
def test_a_path_that_leaves_the_folder_is_refused(name, cache):
    with pytest.raises(LookonceError, match="outside its folder"):
        load_dataset(pack({"a.jpg": None, name: BOX}))
    assert not cache.exists()


def test_absolute_paths_and_links_become_plain_files_in_the_cache(cache, tmp_path):
    link = zipfile.ZipInfo("link")
    link.external_attr = 0o120777 << 16
    folder = archive.unpacked(Path(pack({link: str(tmp_path), f"{tmp_path.as_posix()}/x.txt".split(":")[-1]: BOX})))
    assert not (folder / "link").is_symlink() and not (tmp_path / "x.txt").exists()
    assert len(list(folder.rglob("x.txt"))) == 1


@pytest.mark.parametrize("limits", [{"MAX_FILES": 1}, {"MAX_BYTES": 10_000}, {"_SMALL_BYTES": 10_000}])
def test_a_zip_past_a_limit_is_refused_before_anything_is_written(limits, cache, monkeypatch):
    for name, value in limits.items():
        monkeypatch.setattr(archive, name, value)
    with pytest.raises(LookonceError, match="the limit of"):
        load_dataset(pack({"a.jpg": None, "a.txt": " " * 2_000_000}))
    assert not cache.exists()


def test_a_zip_that_cannot_be_unpacked_says_why(monkeypatch):
    files = {"a.jpg": None, "a.txt": BOX}
    with pytest.raises(LookonceError, match="another method than Deflate"):
        load_dataset(pack(files, zipfile.ZIP_LZMA))
    with pytest.raises(LookonceError, match="twice"):
        load_dataset(pack(files | {"A.txt": ""}))
    whole = Path(pack(files, zipfile.ZIP_STORED)).read_bytes()
    for damaged in (whole[:-30], whole.replace(BOX.encode(), BOX.replace("0", "1").encode())):
        Path("export.zip").write_bytes(damaged)
        with pytest.raises(LookonceError, match=r"export\.zip: is not a zip file, or is damaged"):
            load_dataset("export.zip")
    monkeypatch.setattr(shutil, "disk_usage", lambda path, usage=shutil.disk_usage: usage(path)._replace(free=0))
    with pytest.raises(LookonceError, match="make room there"):
        load_dataset(pack(files))


def test_utf_8_names_that_macos_does_not_mark_match_their_index():
    data = Path(pack({"xxx.jpg": None, "xxx.txt": BOX, "index.csv": "猫.jpg,猫.txt"})).read_bytes()
    Path("export.zip").write_bytes(data.replace(b"xxx.", "猫.".encode()))
    assert only_sample("export.zip").image.name == "猫.jpg"


def test_a_zip_trains_resumes_after_the_cache_is_cleaned_and_scores(cli, cache, shapes, small_cfg):
    data = shutil.make_archive("shapes", "zip", shapes)
    assert cli("train", data, "--model", small_cfg, "--epochs", 1, "--out", "run").code == 0
    shutil.rmtree(cache)
    assert cli("train", data, "--resume", "--epochs", 2, "--out", "run").code == 0
    assert json.loads(cli("val", data, "--model", "run", "--json").out)["images"] == 16
