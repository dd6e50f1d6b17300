import os
import unicodedata

import pytest

from mmground.errors import VideoError
from mmground.io.locate import VideoFinder


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.mark.parametrize(
    ("vid", "wanted", "others"),
    [
        ("a", "a.mp4", ["a.jpg", "a.json", "a.npz", "ab.mp4", "features/a.mp4"]),
        ("a", "videos/a.MOV", []),
        ("a.mp4", "videos/a.mp4", ["videos/a.mkv", "a.webm"]),
        ("a.mp4", "a.mp4", ["videos/a.mp4"]),
        ("a.mp4", "videos/3/a.mkv", []),
        ("a.mp4", "videos/3/a.mp4", ["videos/a.mkv"]),
        ("a", "videos/a.mp4", ["videos/a/0001.jpg"]),
        ("42", "videos/train/0001/42.mp4", ["videos/42/notes.txt", "videos/__MACOSX/42.mp4"]),
        ("0001/42", "videos/train/0001/42.mp4", ["videos/train/0002/42.mp4"]),
        ("day 1/a", "day 1/a.avi", []),
        ("day 1\\a.avi", "day 1/a.avi", []),
        ("x_360.0_510.0", "videos/x_360.0_510.0.mp4", ["videos/x_360.0_510.mp4"]),
        ("[a]* 视频?", "videos/[a]* 视频?.mp4", ["videos/a 视频x.mp4"]),
        ("café", unicodedata.normalize("NFD", "café.mp4"), []),
        ("still.png", "videos/still.png", []),
    ],
)
def test_finds(tmp_path, vid, wanted, others):
    touch(tmp_path, wanted, *others)
    assert VideoFinder(tmp_path).find(vid) == tmp_path / wanted


@pytest.mark.parametrize("folder", ["a", "videos/a", "videos/train/a"])
def test_a_folder_of_frames_is_a_video(tmp_path, folder):
    touch(tmp_path, f"{folder}/0001.jpg")
    assert VideoFinder(tmp_path).find("a") == tmp_path / folder


def test_a_path_may_lead_elsewhere(tmp_path):
    touch(tmp_path, "store/a.mp4", "data/rows.jsonl")
    finder = VideoFinder(tmp_path / "data")
    for vid in (str(tmp_path / "store/a"), "../store/a.mp4"):
        assert finder.find(vid).samefile(tmp_path / "store/a.mp4")


@pytest.mark.parametrize(
    "names", [("a.mp4", "a.mkv"), ("a.mp4", "videos/a.mp4"), ("videos/1/a.mp4", "videos/2/a.mp4")]
)
def test_an_ambiguous_name_lists_the_matches(tmp_path, names):
    touch(tmp_path, *names)
    with pytest.raises(VideoError, match="could be any of") as error:
        VideoFinder(tmp_path).find("a")
    assert all(str(tmp_path / name) in str(error.value) for name in names)


def test_links_are_followed_and_a_loop_ends(tmp_path):
    touch(tmp_path, "store/a.mp4", "videos/notes.txt")
    (tmp_path / "videos/linked").symlink_to(tmp_path / "store")
    (tmp_path / "store/back").symlink_to(tmp_path / "videos")
    assert VideoFinder(tmp_path).find("a") == tmp_path / "videos/linked/a.mp4"


@pytest.mark.parametrize("vid", ["gone", "", ".", "a\0/b", "x" * 5000, "x" * 5000 + "/a"])
def test_a_missing_video_says_where_it_looked(tmp_path, vid):
    with pytest.raises(VideoError, match="No video") as error:
        VideoFinder(tmp_path).find(vid)
    assert str(tmp_path / "videos") in str(error.value)


def test_a_url_is_refused(tmp_path):
    touch(tmp_path, "a.mp4")
    with pytest.raises(VideoError, match="URL is never opened"):
        VideoFinder(tmp_path).find(f"file://{tmp_path}/a.mp4")


def test_folders_are_not_listed_again_for_each_video(tmp_path, monkeypatch):
    touch(tmp_path, *(f"videos/part/{number}.mp4" for number in range(20)))
    finder = VideoFinder(tmp_path)
    finder.find("0")
    monkeypatch.delattr(os, "scandir")
    assert [finder.find(str(number)).stem for number in range(20)] == [*map(str, range(20))]
