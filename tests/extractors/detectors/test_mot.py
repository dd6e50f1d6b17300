from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from helpers_detectors import noise_frame

from mmground.errors import VideoError
from mmground.extractors.detectors import MotDetections
from mmground.extractors.encoders.base import ImageEncoder


@dataclass(kw_only=True)
class CropShape(ImageEncoder):
    def encode_images(self, images):
        return np.array([image.shape[:2] for image in images], np.float32).reshape(-1, 2)


def bound(folder, text, name="clip.txt", **settings):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)
    return MotDetections(folder=str(folder), **settings).for_video(Path("videos/clip.mp4"))


@pytest.mark.parametrize("name", ["clip.txt", "clip/det.txt", "clip/det/det.txt"])
def test_boxes_labels_and_features(tmp_path, name):
    lines = ["1,4,90,10,20,5,0.9,2", "1,4,200,0,5,5,0.9", "1,4,0,0,5,5,0.1", "3,4,0.5,0,2,3,0.5,1"]
    detector = bound(tmp_path, "\n".join(lines), name, encoder=CropShape(), threshold=0.3)
    frames = [noise_frame(100, 50, index=index) for index in range(3)]
    short, (first, second, third) = detector.detect(frames, [["man"], ["man", "dog"]])
    assert first.boxes.tolist() == [[90, 10, 100, 15]]
    assert (first.features.tolist(), third.features.tolist()) == ([[5, 10]], [[3, 3]])
    assert second.features.shape == (0, 2)
    assert [part.labels.tolist() for part in (first, third, short[0])] == [[1], [0], [-1]]


@pytest.mark.parametrize(
    ("frames", "step"),
    [(range(1, 60), 5), (range(1, 60, 10), 5), (range(5, 60, 5), 1), (range(1, 60, 3), 1), ([], 5)],
)
def test_the_step_never_passes_over_the_files_frames(tmp_path, frames, step):
    assert bound(tmp_path, "".join(f"{f},-1,0,0,9,9\n" for f in frames)).frame_step == step


def test_settings_follow_the_content_and_not_the_place(tmp_path):
    def settings(folder, width):
        return bound(tmp_path / folder, f"1,-1,0,0,{width},9").settings()

    assert settings("a", 5) == settings("b", 5) != settings("a", 6)


def test_absent_files_are_named(tmp_path):
    detector = MotDetections(folder=str(tmp_path / "nowhere"))
    assert "nowhere" in next(detector.missing())
    assert not list(MotDetections(folder=str(tmp_path)).missing())
    with pytest.raises(VideoError, match=r"clip\.txt"):
        detector.for_video(Path("clip.mp4"))
