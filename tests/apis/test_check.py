import json

import numpy as np
from helpers_annotations import row, write_lines
from helpers_video import write_video
from helpers_video_files import encode

from mmground.apis.check import check_annotations
from mmground.io import video


def test_counts_and_every_bad_row(tmp_path):
    path = write_lines(
        tmp_path / "a.jsonl",
        row(1, kind="declarative", duration=5, relevant_windows=[[1, 9]]),
        row(2, kind="interrogative", vid="other", query=""),
        "{",
    )
    report = json.loads(json.dumps(check_annotations(path)))
    assert [fault.partition(":")[0] for fault in report.pop("faults")] == [
        f"{path}, line 2 (qid 2)",
        f"{path}, line 3",
    ]
    assert report == {
        "format": "jsonl",
        "queries": 3,
        "videos": 2,
        "declarative": 1,
        "interrogative": 1,
        "with_windows": 1,
        "with_tubes": 0,
        "with_ratings": 0,
        "bad_rows": 2,
        "bad_videos": None,
        "mended": {"ends_clipped": 1},
        "notes": ["No videos lie beside the file, so none were checked."],
    }


def test_every_bad_video_is_listed_once(tmp_path):
    frames = np.random.default_rng(0).integers(0, 255, (20, 32, 32, 3), np.uint8)
    content = write_video(tmp_path / "videos/good.mp4", frames, fps=10).read_bytes()
    for name, kept in {"cut": content[:-2000], "empty": b"", "other": content}.items():
        (tmp_path / f"videos/{name}.mp4").write_bytes(kept)
    rows = [row(qid, vid=vid, duration=2) for qid, vid in enumerate(["good", "cut", "empty"] * 2)]
    rows += [row(6, vid="gone"), row(7, vid="other", duration=30)]
    report = check_annotations(write_lines(tmp_path / "a.jsonl", *rows))
    assert (report["bad_rows"], report["bad_videos"]) == (0, 4)
    causes = "cut off", "empty file", "No video 'gone'", "lasts 2.0 s, but its row says 30 s"
    for fault, cause in zip(report["faults"], causes, strict=True):
        assert cause in fault


def test_damage_deep_in_a_video_is_found(tmp_path):
    data = bytearray(encode(tmp_path / "clip.mp4", 50).read_bytes())
    middle = len(data) * 2 // 3
    data[middle : middle + 3000] = bytes(3000)
    (tmp_path / "clip.mp4").write_bytes(data)
    assert next(video.read_frames(tmp_path / "clip.mp4")).index == 0
    (fault,) = check_annotations(write_lines(tmp_path / "a.jsonl", row()))["faults"]
    assert "clip.mp4: the video is damaged" in fault


def test_rows_that_do_not_fit_their_video_and_a_second_check_decodes_nothing(tmp_path, monkeypatch):
    for name in "abc":
        encode(tmp_path / f"{name}.mp4", 25)
    path = write_lines(
        tmp_path / "a.jsonl",
        row(1, vid="a", segment=[0, 0.4], relevant_windows=[[0.5, 0.9]]),
        row(2, vid="b"),
        row(3, vid="b", tube={"start_frame": 90, "boxes": [[0, 0, 9, 9]]}),
        row(4, vid="c", segment=[5, 6]),
    )
    report = check_annotations(path)
    assert (report["bad_rows"], report["bad_videos"]) == (1, 2)
    causes = "(qid 1): no window lies", "(qid 3): b has 25 frames", "(qid 4): the segment starts"
    for fault, cause in zip(report["faults"], causes, strict=True):
        assert cause in fault
    monkeypatch.delattr(video, "decode_from")
    assert check_annotations(path) == report
