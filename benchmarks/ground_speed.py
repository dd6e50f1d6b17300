"""How long the training-free preset takes: a further sentence on an indexed video, and an hour.

python benchmarks/ground_speed.py loop VIDEO minute.mp4 --seconds 60
python benchmarks/ground_speed.py loop FILLER hour.mp4 --seconds 3600 --insert CLIP --at 2400
python benchmarks/ground_speed.py ask VIDEO "SENTENCE" ["SENTENCE" ...]

Run ``ask`` with an empty $MMGROUND_CACHE to time the indexing too.
"""

import argparse
import json
import resource
import tempfile
import time
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from mmground.io.video import read_frames
from mmground.io.video_writer import write_video

_SMALL_SIZE = (480, 270)
_SMALL_RATE = 25


def _small_pictures(video: Path) -> Iterator[tuple[float, np.ndarray]]:
    count = 0
    for frame in read_frames(video):
        picture = frame.resized(*_SMALL_SIZE)
        while (count + 0.5) / _SMALL_RATE < frame.end_time:
            yield count / _SMALL_RATE, picture
            count += 1


def _copy_packets(filler: Path, insert: Path | None, args: argparse.Namespace) -> None:
    with av.open(args.out, "w") as out, av.open(filler) as template:
        stream = out.add_stream_from_template(template.streams.video[0])
        start = Fraction(0)
        while start < args.seconds:
            piece, end = filler, start
            if insert and start >= args.at:
                piece, insert = insert, None
                print(json.dumps({"inserted_at": float(start)}))
            with av.open(piece) as source:
                for packet in source.demux(video=0):
                    tick = packet.time_base
                    if packet.pts is None or packet.dts is None or tick is None:
                        continue
                    packet.pts += round(start / tick)
                    packet.dts += round(start / tick)
                    end = max(end, (packet.pts + (packet.duration or 0)) * tick)
                    packet.stream = stream
                    out.mux(packet)
                    if end >= args.seconds:
                        break
            start = end


def loop(args: argparse.Namespace) -> None:
    """Repeat a video. To take an insert, both are first encoded alike, and small."""
    if not args.insert:
        return _copy_packets(args.video, None, args)
    with tempfile.TemporaryDirectory() as folder:
        filler, insert = Path(folder, "filler.mp4"), Path(folder, "insert.mp4")
        write_video(filler, _small_pictures(args.video))
        write_video(insert, _small_pictures(args.insert))
        return _copy_packets(filler, insert, args)


def ask(args: argparse.Namespace) -> None:
    """One line for each sentence. The first one's time includes loading the models."""
    from mmground import Grounder

    grounder = Grounder(args.config)
    for sentence in args.sentences:
        wall, cpu = time.perf_counter(), time.process_time()
        row = grounder(args.video, sentence)
        measured = {
            "sentence": sentence,
            "best_window": row["pred_relevant_windows"][:1],
            "wall_seconds": round(time.perf_counter() - wall, 2),
            "cpu_seconds": round(time.process_time() - cpu, 2),
            "peak_megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
        }
        print(json.dumps(measured), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    looping, asking = commands.add_parser("loop"), commands.add_parser("ask")
    for command, run in ((looping, loop), (asking, ask)):
        command.set_defaults(run=run)
        command.add_argument("video", type=Path)
    looping.add_argument("out", type=Path)
    looping.add_argument("--seconds", type=float, required=True)
    looping.add_argument("--insert", type=Path, help="a clip to put in once")
    looping.add_argument("--at", type=float, default=0, help="after the repeat that passes this")
    asking.add_argument("sentences", nargs="+")
    asking.add_argument("--config")
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
