import av
import numpy as np
import pytest
from helpers_video import write_video as write_steady
from helpers_video_files import encode, number_of, numbered
from PIL import Image

from mmground.errors import UserError, VideoError
from mmground.io.video import read_frames
from mmground.io.video_writer import write_video


@pytest.mark.parametrize("suffix", ["mp4", "MOV", "mkv", "webm"])
def test_uneven_times_are_kept(tmp_path, suffix):
    times = [7.0, 7.04, 7.5, 7.52, 9.0]
    path = tmp_path / "new folder" / f"видео 100%d.{suffix}"
    write_video(path, ((time, numbered(i)) for i, time in enumerate(times)), duration=2.25)
    frames = list(read_frames(path))
    assert [number_of(frame) for frame in frames] == [0, 1, 2, 3, 4]
    assert [frame.time for frame in frames] == [0, 0.04, 0.5, 0.52, 2]
    assert frames[-1].end_time == pytest.approx(2.25, abs=0.001)
    assert list(path.parent.iterdir()) == [path]


def test_the_file_is_one_that_browsers_play(tmp_path):
    path = write_steady(tmp_path / "v.mp4", [numbered(0)] * 7, fps=30000 / 1001)
    with av.open(str(path)) as file:
        (stream,) = file.streams
        assert (stream.codec_context.name, stream.codec_context.pix_fmt, stream.frames) == (
            "h264",
            "yuv420p",
            7,
        )
        assert float(stream.average_rate) == pytest.approx(30000 / 1001)
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")


def test_colours_and_places_survive_an_odd_size(tmp_path):
    picture = np.full((33, 47, 3), (220, 30, 40), np.uint8)
    picture[:, 24:] = (20, 200, 60)
    (frame,) = read_frames(write_steady(tmp_path / "v.mp4", [picture]))
    assert frame.image.shape == (34, 48, 3)
    assert np.abs(frame.image[:, :16] - np.array([220, 30, 40])).max() <= 4
    assert np.abs(frame.image[:, 32:] - np.array([20, 200, 60])).max() <= 4
    assert (frame.image[10, :, 0] > frame.image[10, :, 1]).sum() == 24


def test_one_canvas_may_be_drawn_on_again(tmp_path):
    def redrawn():
        canvas = numbered(0)
        for number in range(5):
            canvas[:] = numbered(number)
            yield number / 10, canvas

    write_video(tmp_path / "v.mp4", redrawn())
    frames = list(read_frames(tmp_path / "v.mp4"))
    assert [number_of(frame) for frame in frames] == [0, 1, 2, 3, 4]
    assert frames[-1].end_time == 0.5


def test_a_failure_leaves_the_old_file(tmp_path):
    def failing():
        yield from ((number / 25, numbered(number)) for number in range(30))
        raise VideoError("the source broke")

    path = tmp_path / "v.mp4"
    path.write_text("old")
    with pytest.raises(VideoError, match="the source broke"):
        write_video(path, failing())
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_mistakes_are_named(tmp_path):
    one = [(0, numbered(0))]
    with pytest.raises(UserError, match=r"v\.xyz.*\.mp4"):
        write_video(tmp_path / "v.xyz", one)
    with pytest.raises(UserError, match="no pictures"):
        write_video(tmp_path / "v.mp4", [])
    with pytest.raises(ValueError, match="in order"):
        write_video(tmp_path / "v.mp4", [(1, numbered(0)), *one])
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="cannot write"):
        write_video(tmp_path / "file" / "v.mp4", one)


def beep_and_end(path):
    """When the sound first gets loud and when it ends, from the first picture."""
    with av.open(str(path)) as file:
        zero = next(file.decode(video=0)).time
    with av.open(str(path)) as file:
        blocks = list(file.decode(audio=0))
    level = np.abs(np.concatenate([block.to_ndarray()[0] for block in blocks]))
    start, rate = blocks[0].time - zero, blocks[0].sample_rate
    return start + np.argmax(level > 0.15) / rate, start + len(level) / rate


@pytest.mark.parametrize("suffix", ["mp4", "webm"])
@pytest.mark.parametrize(
    ("source", "sound_from", "audio_start"),
    [("s.mp4", 0, 0), ("s.mp4", 0, 2.0), ("s.ts", 0, 1.25), ("s.mp4", 2.2, 0.5)],
)
def test_sound_stays_in_step(tmp_path, suffix, source, sound_from, audio_start):
    # The pictures start 1 s into the source's clock and the beep at 3.5 s: at 2.5 s as shown.
    clock = sound_from + np.arange(round((3.8 - sound_from) * 44100)) / 44100
    sound = np.where(clock >= 3.5, 0.6 * np.sin(2 * np.pi * 880 * clock), 0)
    stamps = list(range(1000, 4000, 200))
    original = encode(tmp_path / source, 15, milliseconds=stamps, sound=(sound_from, sound))
    path = tmp_path / f"out.{suffix}"
    pictures = ((number / 5, numbered(number)) for number in range(15))
    write_video(path, pictures, audio_from=original, audio_start=audio_start)
    beep, end = beep_and_end(path)
    assert beep == pytest.approx(2.5 - audio_start, abs=0.01)
    assert end == pytest.approx(3, abs=0.03)


def test_a_silent_source_gives_no_sound_track(tmp_path):
    Image.fromarray(numbered(0)).save(tmp_path / "a.png")
    for source in (encode(tmp_path / "s.mp4", 3), tmp_path / "a.png", tmp_path):
        write_video(tmp_path / "out.mp4", [(0, numbered(0))], audio_from=source)
        with av.open(str(tmp_path / "out.mp4")) as file:
            assert [stream.type for stream in file.streams] == ["video"]
