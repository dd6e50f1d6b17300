"""Videos as other programs write them, made with PyAV alone. Each frame shows its own number."""

from fractions import Fraction

import av
import numpy as np

BITS = 8


def numbered(number, width=64, height=48):
    """Stripes that spell the number in binary, above seeded noise that gives the frame bulk."""
    picture = np.random.default_rng(number).integers(96, 160, (height, width, 3), dtype=np.uint8)
    bits = (number >> (np.arange(width) * BITS // width)) & 1
    picture[: height // 2] = (bits * 255)[None, :, None]
    return picture


def number_of(frame):
    row = frame.resized(8 * BITS, 8, grey=True)[1, 4::8]
    return sum(1 << bit for bit, level in enumerate(row) if level > 128)


def encode(
    path,
    pictures=20,
    *,
    codec="libx264",
    pix_fmt="yuv420p",
    milliseconds=None,
    options=None,
    container=None,
    container_options=None,
    prepare=None,
    convert=None,
    sound=None,
):
    """25 frames a second unless ``milliseconds`` gives each frame's time.

    ``sound`` is (first second, mono samples at 44.1 kHz); ``prepare`` may alter the stream.
    """
    if isinstance(pictures, int):
        pictures = [numbered(number) for number in range(pictures)]
    tick = Fraction(1, 1000 if milliseconds else 25)
    if codec == "libx264":  # Its AVX-512 code gives other bytes from run to run.
        given = (options or {}).get("x264-params", "")
        options = {**(options or {}), "x264-params": f"asm=0:{given}".rstrip(":")}
    if codec == "libx265":
        options = {"x265-params": "log-level=none:pools=1:keyint=12", **(options or {})}
    with av.open(f"file:{path}", "w", container, container_options=container_options) as file:
        if pictures:
            stream = file.add_stream(codec, 25, options)
            context = stream.codec_context
            context.height, context.width = pictures[0].shape[:2]
            context.pix_fmt, context.time_base = pix_fmt, tick
            if prepare:
                prepare(stream)
        if sound:
            usual = file.default_audio_codec  # PyAV 19.2 fails to encode this block as mp3.
            audio = file.add_stream("aac" if "mp3" in usual else usual, 44100, layout="mono")
            audio.codec_context.bit_rate = 128_000
            block = av.AudioFrame.from_ndarray(np.float32(sound[1])[None], "fltp", "mono")
            block.sample_rate, block.time_base = 44100, Fraction(1, 44100)
            block.pts = round(sound[0] * 44100)
            file.mux(audio.encode(block) + audio.encode())
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame = frame.reformat(format=pix_fmt, threads=1, **(convert or {}))
            frame.pts, frame.time_base = milliseconds[index] if milliseconds else index, tick
            file.mux(stream.encode(frame))
        if pictures:
            file.mux(stream.encode())
    return path


def remux(source, path, edit):
    """Copy the video packets that ``edit`` (a list to a list) returns."""
    with av.open(str(source)) as old, av.open(str(path), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in edit([packet for packet in old.demux(video=0) if packet.size]):
            packet.stream = stream
            new.mux(packet)
    return path
