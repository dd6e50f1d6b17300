import numpy as np
import pytest
from helpers_annotations import write_lines
from helpers_video import write_video

from mmground.io import video
from mmground.io.annotations import read_annotations, videos


def write_seconds(folder, seconds):
    write_video(folder / "a.mp4", np.zeros((10 * seconds, 16, 16, 3), np.uint8), fps=10)


@pytest.fixture
def path(tmp_path):
    write_seconds(tmp_path, 2)
    lines = "video,query,start,end", "a,x,0,1", "a,x,1,9", "a,x,3,9", "gone,x,1,9"
    return write_lines(tmp_path / "a.csv", *lines)


def ends(path):
    return [row.windows[0][1] for row in read_annotations(path).rows]


def test_without_a_duration_the_video_gives_the_end(path):
    annotations = read_annotations(path)
    assert ends(path) == pytest.approx([1, 2, 9])
    assert annotations.mended == {"ends_clipped": 1}
    assert "starts at 3 s, but the video ends at 2 s" in annotations.faults[0].problem


@pytest.mark.parametrize("claim", [0, 0.5, 5])
def test_a_wrong_header_does_not_cut_a_label(path, monkeypatch, claim):
    monkeypatch.setattr(video, "probe", lambda path: video.VideoHeader(16, 16, claim))
    assert ends(path) == pytest.approx([1, 2, 9])


def test_a_video_is_opened_again_only_when_it_has_changed(path, monkeypatch):
    ends(path)
    with monkeypatch.context() as patch:
        patch.delattr(video, "probe")
        videos._of_version.cache_clear()  # As in a new process.
        assert ends(path) == pytest.approx([1, 2, 9])
    write_seconds(path.parent, 4)
    assert ends(path) == pytest.approx([1, 4, 4, 9])


def test_a_cache_that_cannot_be_written_does_no_harm(path, cache_dir):
    cache_dir.write_text("a file, not a folder")
    assert ends(path) == pytest.approx([1, 2, 9])
