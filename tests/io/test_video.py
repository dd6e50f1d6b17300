import gc
import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pytest
from helpers_video_files import encode, number_of, numbered, remux
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mmground.errors import VideoError
from mmground.io import video_decoder
from mmground.io.video import probe, read_frames

B_FRAMES = {"x264-params": "keyint=12:min-keyint=12:scenecut=0:bframes=3:b-adapt=0"}
OPEN_GOP = {"x264-params": B_FRAMES["x264-params"] + ":open-gop=1"}
REFRESH = {"x264-params": "keyint=12:intra-refresh=1:scenecut=0:bframes=0"}
INTERLACED = {"x264-params": B_FRAMES["x264-params"] + ":interlaced=1"}
QUICK_VPX = {"g": "12", "deadline": "realtime", "cpu-used": "8"}
MPEG = {"g": "12", "bf": "2", "b": "1M"}
FRAGMENTS = {"movflags": "frag_keyframe+empty_moov"}
KINDS = {
    "h264.mp4": dict(options=B_FRAMES),
    "faststart.mp4": dict(options=B_FRAMES, container_options={"movflags": "faststart"}),
    "fragments.mp4": dict(options=B_FRAMES, container_options=FRAGMENTS),
    "open-gop.mp4": dict(options=OPEN_GOP),
    "refresh.mp4": dict(options=REFRESH),
    "hevc-10-bit.mov": dict(codec="libx265", pix_fmt="yuv420p10le"),
    "prores.mov": dict(codec="prores", pix_fmt="yuv422p10le"),
    "h264.mkv": dict(options=B_FRAMES),
    "grey.mkv": dict(codec="ffv1", pix_fmt="gray"),
    "vp9.webm": dict(codec="libvpx-vp9", options=QUICK_VPX),
    "live.webm": dict(codec="libvpx", options=QUICK_VPX, container_options={"live": "1"}),
    "h264.avi": dict(options=OPEN_GOP),
    "interlaced.avi": dict(options=INTERLACED),
    "interlaced.mxf": dict(options=INTERLACED),
    "mpeg4.avi": dict(codec="mpeg4", options=MPEG),
    "mjpeg.avi": dict(codec="mjpeg", pix_fmt="yuvj420p"),
    "h264.ts": dict(options=OPEN_GOP),
    "interlaced.m2ts": dict(options=INTERLACED),
    "mpeg2.ts": dict(codec="mpeg2video", options=MPEG),
    "mpeg2.mpg": dict(codec="mpeg2video", options=MPEG),
    "h264.flv": dict(options=B_FRAMES),
    "wmv2.wmv": dict(codec="wmv2", options={"b": "1M"}),
    "bare.h264": dict(options=B_FRAMES),
    "bare.hevc": dict(codec="libx265"),
    "vp8.ogv": dict(codec="libvpx", options=QUICK_VPX),
    "mpeg2.mxf": dict(codec="mpeg2video", options=MPEG),
    "palette.gif": dict(codec="gif", pix_fmt="rgb8"),
}
COUNT = 50


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    return {name: encode(folder / name, COUNT, **recipe) for name, recipe in KINDS.items()}


def summary(path, **part):
    return [(f.index, f.time, f.end_time, number_of(f)) for f in read_frames(path, **part)]


def steady(numbers):
    return [(i, i / 25, (i + 1) / 25, number) for i, number in enumerate(numbers)]


def assert_parts_match(path, starts):
    whole = summary(path)
    for start in starts:
        expected = [row for row in whole if row[2] > start and row[1] < start + 0.3]
        assert summary(path, start=start, stop=start + 0.3) == expected


@pytest.mark.parametrize("name", KINDS)
def test_every_frame_comes_in_order_with_its_time(videos, name):
    assert summary(videos[name]) == steady(range(COUNT))
    assert probe(videos[name])[:2] == (64, 48)


@pytest.mark.parametrize("name", KINDS)
def test_a_part_equals_that_part_of_a_whole_read(videos, name):
    assert_parts_match(videos[name], [0.01, 0.47, 0.48, 0.95, 1.5, 1.99, 2.0, 9.0])


@given(start=st.floats(0, 2.2), length=st.floats(0.001, 1))
def test_any_part_holds_the_frames_on_screen(videos, start, length):
    expected = [row for row in steady(range(COUNT)) if row[2] > start and row[1] < start + length]
    assert summary(videos["open-gop.mp4"], start=start, stop=start + length) == expected


@pytest.mark.parametrize("name", ["h264.mp4", "h264.mkv", "h264.ts", "hevc-10-bit.mov", "vp9.webm"])
def test_a_late_part_does_not_decode_what_is_before_it(videos, name):
    assert 36 <= next(video_decoder.decode_from(videos[name], 1.9)).index <= 47


def test_probe_gives_the_duration(videos):
    for name in ["h264.mp4", "h264.mkv", "mjpeg.avi", "h264.ts", "palette.gif"]:
        assert probe(videos[name]).duration == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_variable_rate_and_a_late_first_timestamp(tmp_path, suffix):
    gaps = np.random.default_rng(0).choice([20, 40, 100, 700], 39)
    times = [0, *np.cumsum(gaps).tolist()]
    stamps = [5000 + time for time in times]
    path = encode(tmp_path / f"v.{suffix}", 40, milliseconds=stamps, options=B_FRAMES)
    frames = list(read_frames(path))
    assert [f.time for f in frames] == [time / 1000 for time in times]
    assert [f.end_time for f in frames[:-1]] == [time / 1000 for time in times[1:]]
    assert 0 < frames[-1].end_time - frames[-1].time <= 0.7
    assert_parts_match(path, [2.5, 4.0, 6.0])


def test_an_edit_list_hides_the_frames_before_the_cut(videos, tmp_path):
    def start_at_frame_five(packets):
        for packet in packets:
            shift = round(Fraction(5, 25) / packet.time_base)
            packet.pts, packet.dts = packet.pts - shift, packet.dts - shift
        return packets

    path = remux(videos["h264.mp4"], tmp_path / "trimmed.mp4", start_at_frame_five)
    assert summary(path) == steady(range(5, COUNT))
    assert_parts_match(path, [0.1, 0.9, 1.5])


def test_b_frames_stamped_in_the_order_stored(videos, tmp_path):
    def as_stored(packets):
        for index, packet in enumerate(packets):
            packet.pts = packet.dts = index * packet.duration
        return packets

    path = remux(videos["open-gop.mp4"], tmp_path / "v.mp4", as_stored)
    assert summary(path) == steady(range(COUNT))
    assert_parts_match(path, [0.9, 1.5])


@pytest.mark.parametrize("name", ["h264.ts", "mpeg2.ts"])
def test_a_recording_that_begins_between_key_frames(videos, tmp_path, name):
    path = remux(videos[name], tmp_path / "late.ts", lambda packets: packets[3:])
    assert summary(path) == steady(range(12, COUNT))
    assert_parts_match(path, [0.9])


def test_joined_streams_with_a_new_clock_and_size(tmp_path):
    first = encode(tmp_path / "a.ts", 30, options=B_FRAMES)
    larger = [numbered(number, 128, 96) for number in range(30, 60)]
    second = encode(tmp_path / "b.ts", larger, options=B_FRAMES)
    path = tmp_path / "joined.ts"
    path.write_bytes(first.read_bytes() + second.read_bytes())
    assert summary(path) == steady(range(60))
    assert {frame.image.shape for frame in read_frames(path)} == {(48, 64, 3)}
    assert next(read_frames(path, start=2)).image.shape == (48, 64, 3)
    assert_parts_match(path, [1.1, 1.9])


@pytest.mark.parametrize("claimed", [0, 7, 5000])
def test_a_wrong_frame_count_is_not_believed(videos, tmp_path, claimed):
    data = bytearray(videos["mjpeg.avi"].read_bytes())
    for field in (data.index(b"avih") + 24, data.index(b"strh") + 40):
        assert int.from_bytes(data[field : field + 4], "little") == COUNT
        data[field : field + 4] = claimed.to_bytes(4, "little")
    (tmp_path / "v.avi").write_bytes(data)
    assert summary(tmp_path / "v.avi") == steady(range(COUNT))


def test_gif_delays(tmp_path):
    pictures = [Image.fromarray(numbered(number)) for number in range(3)]
    pictures[0].save(
        tmp_path / "v.gif", save_all=True, append_images=pictures[1:], duration=[100, 500, 250]
    )
    assert summary(tmp_path / "v.gif") == [(0, 0, 0.1, 0), (1, 0.1, 0.6, 1), (2, 0.6, 0.85, 2)]


@pytest.mark.parametrize("hflip", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_rotation_and_mirroring(tmp_path, degrees, hflip):
    picture = np.zeros((48, 64, 3), np.uint8)
    picture[:16, :16] = 255

    def turn(stream):
        stream.set_display_rotation(degrees, hflip=hflip)

    path = encode(tmp_path / "v.mov", [picture] * 2, prepare=turn)
    # FFmpeg's convention: turn anticlockwise, then flip.
    expected = np.rot90(picture, degrees // 90)[:, :: -1 if hflip else 1]
    for frame in read_frames(path):
        assert (frame.height, frame.width) == expected.shape[:2]
        assert np.abs(frame.image - expected.astype(int)).mean() < 2
        assert frame.resized(10, 20).shape == (20, 10, 3)
    assert probe(path)[:2] == expected.shape[1::-1]


def test_a_phone_matrix_turns_clockwise(tmp_path):
    picture = np.zeros((48, 64, 3), np.uint8)
    picture[:16, :16] = 255
    portrait = [0, 1 << 16, 0, -(1 << 16), 0, 0, 48 << 16, 0, 1 << 30]
    path = encode(tmp_path / "v.mov", [picture], prepare=lambda s: s.set_display_matrix(portrait))
    (frame,) = read_frames(path)
    assert frame.image[:14, -14:].min() > 240


@pytest.mark.parametrize(("degrees", "shape"), [(0, (48, 96, 3)), (90, (96, 48, 3))])
def test_non_square_pixels(tmp_path, degrees, shape):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)
        stream.set_display_rotation(degrees)

    assert next(read_frames(encode(tmp_path / "v.mp4", 2, prepare=widen))).image.shape == shape


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv444p", "yuv420p10le"])
@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(("matrix", "tag"), [("ITU601", 6), ("ITU709", 1), ("BT2020", 9)])
def test_colours_at_an_odd_size(tmp_path, matrix, tag, full_range, pix_fmt):
    def label(stream):
        stream.codec_context.colorspace = tag
        stream.codec_context.color_range = 1 + full_range

    colours = [(220, 30, 40), (20, 200, 60), (0, 0, 0), (255, 255, 255)]
    path = encode(
        tmp_path / "v.mkv",
        [np.full((33, 47, 3), colour, np.uint8) for colour in colours],
        codec="ffv1",
        pix_fmt=pix_fmt,
        prepare=label,
        convert=dict(dst_colorspace=matrix, dst_color_range=1 + full_range),
    )
    frames = list(read_frames(path))
    for frame, colour in zip(frames, colours, strict=True):
        assert frame.image.shape == (33, 47, 3)
        assert np.abs(frame.image - np.array(colour)).max() <= 3
    assert frames[2].resized(8, 8, grey=True).max() <= 3
    assert frames[3].resized(8, 8, grey=True).min() >= 252


def tagged(path, picture, **tags):
    def label(stream):
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)

    return next(read_frames(encode(path, [picture], pix_fmt="yuv420p10le", prepare=label)))


def test_colour_tags_that_the_scaler_refuses(tmp_path):
    picture = np.full((48, 64, 3), (200, 30, 90), np.uint8)
    reserved = tagged(tmp_path / "a.mp4", picture, colorspace=3, color_trc=3, color_primaries=3)
    assert np.abs(reserved.image - picture.astype(int)).max() <= 3
    assert reserved.resized(8, 8, grey=True).shape == (8, 8)
    with pytest.raises(VideoError, match=r"b\.mp4: its colours"):
        tagged(tmp_path / "b.mp4", picture, colorspace=14).resized(8, 8)


def test_hdr_white_is_shown_white(tmp_path):
    picture = np.full((48, 64, 3), 148, np.uint8)  # 58% on the PQ curve is paper white.
    frame = tagged(tmp_path / "v.mp4", picture, colorspace=9, color_trc=16, color_primaries=9)
    assert frame.image.min() > 240


def test_a_long_still_in_a_transport_stream(tmp_path):
    path = encode(tmp_path / "v.ts", 3, milliseconds=[0, 40, 15000])
    assert [frame.time for frame in read_frames(path)] == [0, 0.04, 15]


def test_frames_dropped_in_an_avi_leave_their_time(tmp_path):
    path = encode(tmp_path / "v.avi", 4, codec="mpeg4", milliseconds=[0, 40, 400, 440])
    assert [frame.time for frame in read_frames(path)] == [0, 0.04, 0.4, 0.44]


@pytest.mark.parametrize("name", ["h264.mp4", "h264.mkv", "h264.avi", "mpeg4.avi", "h264.ts"])
def test_a_wiped_first_frame_is_not_passed_over(videos, tmp_path, name):
    with av.open(str(videos[name])) as file:
        packet = next(file.demux(video=0))
        start, length = packet.pos + 8, packet.size - 8
    data = bytearray(videos[name].read_bytes())
    data[start : start + length] = bytes(length)
    (tmp_path / name).write_bytes(data)
    with pytest.raises(VideoError, match="damaged"):
        summary(tmp_path / name)


def with_cover_art(path, frames):
    with av.open(str(path), "w") as file:
        art = file.add_stream("mjpeg", 1, width=320, height=320, pix_fmt="yuvj420p")
        art.disposition = av.stream.Disposition.attached_pic
        main = file.add_stream("libx264", 25, width=64, height=48) if frames else None
        audio = file.add_stream("aac", 8000, layout="mono")
        file.mux(art.encode(av.VideoFrame.from_ndarray(numbered(255, 320, 320))) + art.encode())
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        silence.sample_rate, silence.pts = 8000, 0
        file.mux(audio.encode(silence) + audio.encode())
        for number in range(frames):
            file.mux(main.encode(av.VideoFrame.from_ndarray(numbered(number))))
        if main:
            file.mux(main.encode())
    return path


def test_cover_art_is_not_the_video(tmp_path):
    assert summary(with_cover_art(tmp_path / "v.mp4", 5)) == steady(range(5))
    with pytest.raises(VideoError, match="audio only"):
        summary(with_cover_art(tmp_path / "song.mp4", 0))


@pytest.mark.parametrize(
    "name", ["a b.mp4", "100%d %03d.mp4", "видео 视频.MP4", "concat:a|b.mp4", "-i?#.mp4", "bare"]
)
def test_a_name_is_only_a_name(videos, tmp_path, monkeypatch, name):
    (tmp_path / name).write_bytes(videos["h264.mp4"].read_bytes())
    monkeypatch.chdir(tmp_path)
    assert summary(name) == steady(range(COUNT))


@pytest.mark.parametrize("suffix", ["mp4", "avi", "flv"])
def test_tags_that_are_not_utf8(tmp_path, suffix):
    def tag(stream):
        stream.container.metadata["title"] = stream.metadata["title"] = "caf??"

    path = encode(tmp_path / f"v.{suffix}", 3, prepare=tag)
    assert b"caf??" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"caf??", b"caf\xe9\xff"))
    assert summary(path) == steady(range(3))


@pytest.mark.parametrize(
    "name", ["h264.mp4", "h264.mkv", "mjpeg.avi", "palette.gif", "h264.flv", "wmv2.wmv", "vp8.ogv"]
)
def test_data_appended_to_a_whole_video_is_harmless(videos, tmp_path, name):
    (tmp_path / name).write_bytes(videos[name].read_bytes() + b"a camera's own notes" * 5)
    assert summary(tmp_path / name) == steady(range(COUNT))


@pytest.mark.parametrize("share", [0.3, 0.6, 0.93])
@pytest.mark.parametrize("name", [name for name in KINDS if not name.startswith("bare")])
def test_a_cut_off_file_is_refused(videos, tmp_path, name, share):
    data = videos[name].read_bytes()
    (tmp_path / name).write_bytes(data[: int(len(data) * share) | 1])
    with pytest.raises(VideoError, match=f"{name}.*cut off"):
        summary(tmp_path / name)


@pytest.mark.parametrize("kept", range(1, 9))
def test_a_cut_inside_a_fragments_header_is_refused(videos, tmp_path, kept):
    data = videos["fragments.mp4"].read_bytes()
    (tmp_path / "v.mp4").write_bytes(data[: data.rindex(b"moof") - 4 + kept])
    with pytest.raises(VideoError, match="cut off"):
        summary(tmp_path / "v.mp4")


@pytest.mark.parametrize(
    "name", ["h264.mp4", "h264.mkv", "vp9.webm", "h264.ts", "mpeg4.avi", "mjpeg.avi", "palette.gif"]
)
@pytest.mark.parametrize("share", [0.35, 0.5, 0.7])
def test_a_hole_in_the_file_is_refused(videos, tmp_path, name, share):
    data = bytearray(videos[name].read_bytes())
    start, length = int(len(data) * share), len(data) // 10
    data[start : start + length] = bytes(length)
    (tmp_path / name).write_bytes(data)
    with pytest.raises(VideoError, match=f"{name}.*damaged"):
        summary(tmp_path / name)


@pytest.mark.parametrize("read", [summary, probe])
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("v.mp4", b"", "empty"),
        ("v.mp4", b"<html>404 Not Found</html>", "not a video"),
        ("notes.txt", b"Some words.\n" * 500, "not a video"),
        ("v.avi", np.random.default_rng(0).bytes(5000), "not a video"),
        ("v.mp4", None, "no such"),
        ("v" * 300, None, "too long|no such"),
    ],
    ids=range(6),
)
def test_what_is_not_a_video(tmp_path, read, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(VideoError, match=f"{name}: .*({cause})"):
        read(tmp_path / name)


@pytest.mark.parametrize("name", ["a.wav", "a.mp4", "a.flac"])
def test_audio_only(tmp_path, name):
    with pytest.raises(VideoError, match=f"{name}: audio only"):
        summary(encode(tmp_path / name, [], sound=(0, np.zeros(20000))))


@pytest.mark.parametrize("name", ["list.m3u8", "list.mp4", "list.ffconcat"])
@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.ts\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile other.ts\n",
    ],
    ids=["hls", "concat"],
)
def test_playlists_are_not_followed(videos, tmp_path, name, text):
    (tmp_path / "other.ts").write_bytes(videos["h264.ts"].read_bytes())
    (tmp_path / name).write_text(text)
    with pytest.raises(VideoError, match="playlists are not followed"):
        summary(tmp_path / name)


def test_a_url_is_taken_as_a_file_name(videos):
    with pytest.raises(VideoError, match="no such video file"):
        summary(videos["h264.mp4"].as_uri())


@pytest.mark.parametrize("side", [9000, 15000])
def test_pictures_over_the_limit(tmp_path, side):
    (tmp_path / "v.y4m").write_text(f"YUV4MPEG2 W{side} H{side} F25:1 C420\nFRAME\n")
    with pytest.raises(VideoError, match="over the limit"):
        summary(tmp_path / "v.y4m")


def test_frames_are_freed_as_they_go(videos):
    gc.collect()
    gc.disable()
    try:
        for frame in read_frames(videos["h264.mp4"]):
            frame.resized(8, 8)
        assert sum(type(thing) is av.VideoFrame for thing in gc.get_objects()) < 10
    finally:
        gc.enable()


def test_reading_needs_no_torch():
    code = (
        "import sys, mmground.io.video_writer, mmground.io.features; print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
