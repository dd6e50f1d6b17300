import shutil
from dataclasses import dataclass, replace

import numpy as np
import pytest
from filelock import FileLock, Timeout
from helpers_tubes import detections
from helpers_video import write_video

from mmground.errors import UserError, VideoError
from mmground.extractors import video_cache
from mmground.extractors.detectors.base import Detector
from mmground.extractors.encoders import ColorHistogram, StoredClips
from mmground.extractors.encoders.base import ClipEncoder
from mmground.extractors.front_end import FrontEnd
from mmground.extractors.taps import ClipTap
from mmground.extractors.trackers import BoTSORT, CameraMotion
from mmground.extractors.video_cache import CachedVideo
from mmground.io.video import Frame, read_frames

PROMPTS = [("cat",), ("elephant",)]


@dataclass(kw_only=True)
class StillBox(Detector):
    """One box in every frame, as far right as its prompt is long."""

    score: float = 0.9

    def detect(self, frames, vocabularies):
        return [[detections([len(words[0])], self.score) for _ in frames] for words in vocabularies]


@dataclass(kw_only=True)
class FrameNumbers(ClipEncoder):
    def picture(self, frame):
        return np.full((1, 1, 3), frame.index, np.uint8)

    def encode_clips(self, clips):
        return clips[:, :, 0, 0, 0]


@pytest.fixture
def front_end():
    return FrontEnd(
        detector=StillBox(), camera=CameraMotion(), tracker=BoTSORT(), clips=ColorHistogram()
    )


def grey_video(path, level=100):
    write_video(path, np.full((23, 48, 64, 3), level, np.uint8), fps=10)
    return path


@pytest.fixture
def video(tmp_path):
    return grey_video(tmp_path / "a.mp4")


@pytest.fixture
def passes(monkeypatch):
    made = []
    monkeypatch.setattr(
        video_cache, "read_frames", lambda path: made.append(path) or read_frames(path)
    )
    return made


def test_one_pass_serves_every_extractor_and_prompt(video, front_end, passes):
    cached = CachedVideo(video, front_end, PROMPTS)
    cached.extract()
    cached.extract()
    assert len(passes) == 1
    assert cached.clips().shape == (3, 64)
    assert cached.timeline().duration == pytest.approx(2.3)
    for prompt, left in zip(PROMPTS, (3, 8), strict=True):
        (found,) = cached.tubelets(prompt)
        assert found.frames.tolist() == [0, 5, 10, 15, 20]
        assert found.to_tube().boxes[:, 0].tolist() == [left] * 23


def test_the_key_is_the_content_and_not_the_name(video, front_end, tmp_path):
    CachedVideo(video, front_end, PROMPTS).extract()
    assert CachedVideo(shutil.copy(video, tmp_path / "b.mp4"), front_end, PROMPTS).is_ready()
    assert not CachedVideo(grey_video(video, level=30), front_end, PROMPTS).is_ready()


@pytest.mark.parametrize(
    ("change", "ready", "new_passes"),
    [
        ({"detector": StillBox(batch_size=1)}, True, 0),
        ({"tracker": BoTSORT(new_track_score=0.95)}, False, 0),
        ({"detector": StillBox(score=0.8)}, False, 1),
        ({"detector": StillBox(frame_step=2)}, False, 1),
        ({"clips": ColorHistogram(clip_seconds=0.5)}, False, 1),
    ],
)
def test_a_changed_setting_is_never_served_stale(
    video, front_end, passes, change, ready, new_passes
):
    CachedVideo(video, front_end, PROMPTS).extract()
    changed = CachedVideo(video, replace(front_end, **change), PROMPTS)
    assert changed.is_ready() == ready
    changed.extract()
    assert len(passes) == 1 + new_passes


def test_damaged_entries_are_made_again(video, front_end, cache_dir):
    cached = CachedVideo(video, front_end, PROMPTS)
    cached.extract()
    before = cached.clips()
    for path in cache_dir.rglob("*.npz"):
        path.write_bytes(path.read_bytes()[:40])
    cached.extract()
    np.testing.assert_array_equal(cached.clips(), before)


def test_a_video_that_another_run_holds_is_passed_over(video, front_end):
    cached = CachedVideo(video, front_end, PROMPTS)
    with FileLock(cached._timeline.path.with_suffix(".lock")), pytest.raises(Timeout):
        cached.extract(wait=False)


def test_an_unreadable_video_is_named_and_leaves_nothing(video, front_end, cache_dir):
    video.write_bytes(b"not a video")
    with pytest.raises(VideoError, match=r"a\.mp4"):
        CachedVideo(video, front_end, PROMPTS).extract()
    assert not list(cache_dir.rglob("*.npz"))


@pytest.mark.parametrize(
    ("count", "fps", "expected"),
    [
        (23, 10, [[2, 7], [12, 17], [22, 22]]),
        (20, 10, [[2, 7], [12, 17]]),
        (2, 0.5, [[0, 0], [0, 0], [1, 1], [1, 1]]),
        (1, 25, [[0, 0]]),
    ],
)
def test_clips_take_the_frames_shown_at_even_times(count, fps, expected):
    tap = ClipTap(FrameNumbers(frames_per_clip=2, batch_size=2))
    for index in range(count):
        tap.push(Frame.from_array(np.zeros((2, 2, 3), np.uint8), index, fps))
        assert len(tap.pictures) < 4
    assert tap.finish()["features"].tolist() == expected


def test_a_checkpoint_gets_only_the_features_that_it_learned_from(tmp_path):
    (tmp_path / "clip").mkdir()
    stored = StoredClips(sources=[tmp_path / "clip"], clip_seconds=1)
    encoder, both = (
        FrontEnd(clips=ColorHistogram()),
        FrontEnd(clips=ColorHistogram(), stored_clips=stored),
    )
    assert both.matching(both.record_features()).reads_stored_clips
    assert not both.matching(encoder.record_features()).reads_stored_clips
    for other in (encoder, replace(both, stored_clips=replace(stored, clip_seconds=2))):
        with pytest.raises(UserError, match="learned from other features"):
            other.matching(both.record_features())
    vouched = replace(both, clips_match_stored=True)
    assert encoder.matching(vouched.record_features()) is encoder


def test_a_checkpoint_gets_expansions_of_its_own_llm_and_prompt_from_any_back_end():
    def front_end(kind="LocalLLM", model="a/b", prompt="paper"):
        llm = dict(type=kind, model=model)
        return FrontEnd(expander=dict(type="QueryExpander", llm=llm, prompt=prompt))

    learned = front_end().record_features()
    assert front_end(kind="EndpointLLM").matching(learned)
    for other in (front_end(model="a/c"), front_end(prompt="small_model")):
        with pytest.raises(UserError, match="expansion features"):
            other.matching(learned)
