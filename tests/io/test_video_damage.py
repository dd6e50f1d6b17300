"""A damaged file gives every frame at its time, or is refused. A healthy one is never refused."""

from contextlib import suppress

import av
import numpy as np
import pytest
from helpers_video_files import encode, number_of, numbered, remux
from PIL import Image

from mmground.errors import VideoError
from mmground.io.video import read_frames

COUNT = 36
GOP = "keyint=12:min-keyint=12:scenecut=0:b-adapt=0:threads=1"
H264 = {"options": {"x264-params": GOP}}
SOUND = {"sound": (0, np.random.default_rng(0).normal(0, 0.1, 60_000))}
MPEG2 = {"codec": "mpeg2video", "options": {"g": "12", "bf": "2"}}
VP8 = {"codec": "libvpx", "options": {"g": "12", "deadline": "realtime"}}
KINDS = {
    "v.mp4": H264,
    "fragments.mp4": H264 | {"container_options": {"movflags": "frag_keyframe+empty_moov"}},
    "v.mkv": H264,
    "v.avi": H264,
    "v.ts": H264,
    "v.flv": H264 | SOUND,
    "v.mpg": MPEG2 | SOUND,
    "v.mxf": MPEG2,
    "v.wmv": {"codec": "wmv2"} | SOUND,
    "v.ogv": VP8,
    "v.ivf": VP8,
    "v.gif": {"codec": "gif", "pix_fmt": "rgb8"},
}
BARE = {
    "v.h264": {"options": {"x264-params": f"{GOP}:open-gop=1"}},
    "v.hevc": {"codec": "libx265"},
}


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    recipes = KINDS | BARE
    return {name: encode(folder / name, COUNT, **recipe) for name, recipe in recipes.items()}


def times(path):
    return [round(frame.time * 25, 3) for frame in read_frames(path)]


def assert_whole_or_refused(path, data):
    path.write_bytes(data)
    with suppress(VideoError):
        assert times(path) == list(range(COUNT))


@pytest.mark.parametrize("name", KINDS)
def test_zeroed_random_and_removed_bytes(videos, tmp_path, name):
    assert times(videos[name]) == list(range(COUNT))
    data, rng = videos[name].read_bytes(), np.random.default_rng(0)
    for _ in range(12):
        length = int(2 ** rng.uniform(3, 11))
        start = int(rng.uniform(0.15, 0.75) * len(data))
        for filling in (bytes(length), rng.bytes(length), b""):
            damaged = data[:start] + filling + data[start + length :]
            assert_whole_or_refused(tmp_path / name, damaged)


@pytest.mark.parametrize("table", [b"stts", b"ctts", b"stsc", b"stsz", b"stco", b"stss"])
def test_damage_to_an_mp4_index(videos, tmp_path, table):
    data, rng = videos["v.mp4"].read_bytes(), np.random.default_rng(0)
    box = data.rindex(table)
    for start in range(box, box + min(int.from_bytes(data[box - 4 : box]) - 8, 60), 4):
        for filling in (bytes(8), rng.bytes(8)):
            assert_whole_or_refused(tmp_path / "v.mp4", data[:start] + filling + data[start + 8 :])


@pytest.mark.parametrize("name", BARE)
def test_a_bare_stream_with_a_wiped_stretch(videos, tmp_path, name):
    data = videos[name].read_bytes()
    middle = 2 * len(data) // 3
    (tmp_path / name).write_bytes(data[:middle] + bytes(300) + b"\7" + data[middle + 301 :])
    with pytest.raises(VideoError, match=f"damaged at byte {middle + 300 - 64:,}"):
        times(tmp_path / name)


@pytest.mark.parametrize(
    "settings",
    [
        "bframes=0",
        "open-gop=1:bframes=5",
        "interlaced=1",
        "slices=3:cqm=jvt",
        "cqm4=" + ",".join(map(str, range(10, 26))),
        "keyint=1",
        "keyint=300:bframes=16",
        "intra-refresh=1:bframes=0",
    ],
)
def test_healthy_bare_streams_alone_joined_and_stopped_early(tmp_path, settings):
    path = encode(tmp_path / "v.h264", 70, options={"x264-params": f"{GOP}:{settings}"})
    assert [number_of(frame) for frame in read_frames(path)] == list(range(70))
    with av.open(str(path)) as file:
        packets = [bytes(packet) for packet in file.demux(video=0)]
    path.write_bytes(b"".join(packets * 2))
    assert len(times(path)) == 140
    for count in range(18, 24):
        path.write_bytes(b"".join(packets[:count]))
        assert len(times(path)) == count


@pytest.mark.parametrize("name", BARE)
def test_a_bare_stream_may_begin_between_key_frames(videos, tmp_path, name):
    with av.open(str(videos[name])) as file:
        packets = [bytes(packet) for packet in file.demux(video=0)]
    (tmp_path / name).write_bytes(b"".join(packets[3:]))
    assert [number_of(frame) for frame in read_frames(tmp_path / name)] == list(range(12, COUNT))


@pytest.mark.parametrize("name", ["v.flv", "v.wmv", "v.mp4", "v.mkv", "v.ts"])
def test_a_variable_rate_is_no_loss(tmp_path, name):
    stamps = np.cumsum([0, *np.random.default_rng(0).choice([40, 80, 3000], COUNT - 1)]).tolist()
    recipe = {key: value for key, value in KINDS[name].items() if key != "sound"}
    path = encode(tmp_path / name, COUNT, milliseconds=stamps, **recipe)
    assert times(path) == [stamp / 40 for stamp in stamps]


def test_a_wrong_timestamp_does_not_move_the_others(tmp_path):
    path = encode(tmp_path / "v.flv", COUNT, codec="flv")
    with av.open(str(path)) as file:
        tag = list(file.demux(video=0))[10].pos
    data = bytearray(path.read_bytes())
    data[tag + 4] = 0x10
    path.write_bytes(data)
    with pytest.raises(VideoError, match="clock"):
        times(path)


def test_an_mpeg4_frame_without_its_start_code(tmp_path):
    path = encode(tmp_path / "v.mp4", COUNT, codec="mpeg4", options={"b": "1M"})
    with av.open(str(path)) as file:
        start = list(file.demux(video=0))[11].pos
    data = path.read_bytes()
    path.write_bytes(data[:start] + bytes(4) + data[start + 4 :])
    with pytest.raises(VideoError, match="damaged"):
        times(path)


def test_a_frame_that_lasts_for_days(tmp_path):
    path = encode(tmp_path / "v.mkv", 2, milliseconds=[0, 10**9])
    with pytest.raises(VideoError, match="frame 0 for over 6 hours"):
        times(path)


@pytest.mark.parametrize("step", [1, 5])
def test_a_folder_that_lacks_a_frame(tmp_path, step):
    for number in range(20):
        Image.new("L", (4, 4)).save(tmp_path / f"take2_{step * number}.png")
    assert times(tmp_path) == list(range(20))
    if step == 1:
        (tmp_path / "take2_9.png").unlink()
        with pytest.raises(VideoError, match=r"between take2_8\.png and take2_10\.png"):
            times(tmp_path)


def test_a_stream_that_begins_late_in_the_file(videos, tmp_path):
    sound = encode(tmp_path / "sound.flv", [], **SOUND).read_bytes()
    silent = remux(videos["v.flv"], tmp_path / "v.flv", list)
    silent.write_bytes(silent.read_bytes() + sound[13:])
    assert times(silent) == list(range(COUNT))


def test_an_flv_frame_overwritten_with_the_flags_of_a_notice(videos, tmp_path):
    data = videos["v.flv"].read_bytes()
    flags = data.index(b"\0\0\0\x27\x01", len(data) // 2)
    assert_whole_or_refused(tmp_path / "v.flv", data[:flags] + b"abc\x57" + data[flags + 4 :])


def test_joined_flv_files_are_not_read_in_part(videos, tmp_path):
    (tmp_path / "v.flv").write_bytes(videos["v.flv"].read_bytes() * 2)
    with pytest.raises(VideoError, match="two recordings"):
        times(tmp_path / "v.flv")


def test_a_large_gif_from_another_writer(tmp_path):
    first, *others = (Image.fromarray(numbered(number, 640, 480)) for number in range(2))
    first.save(tmp_path / "v.gif", save_all=True, append_images=others, duration=40)
    assert times(tmp_path / "v.gif") == [0, 1]
