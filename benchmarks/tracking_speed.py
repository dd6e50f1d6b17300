"""Tracking with camera compensation on every frame, against roboflow/trackers' BoT-SORT.

The peer (pip install trackers==2.6.1) runs with its defaults. Each side's time includes turning
decoded frames into the pictures that it needs; ours also finds cuts. HOTA is on the matched boxes.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from side_by_side import Contender, compare
from tracking_quality import detections_on, hota, read_sequence

from mmground.extractors.trackers import BoTSORT, CameraMotion
from mmground.io.video import Frame
from mmground.structures.detections import Detections

#: For each frame, boxes and their track ids.
Tracked = tuple[list[np.ndarray], list[np.ndarray]]


def peer(found: list[Detections], rate: float) -> Callable[[list[Frame]], Tracked]:
    import supervision
    from trackers import BoTSORTTracker

    def track(frames: list[Frame]) -> Tracked:
        tracker = BoTSORTTracker(frame_rate=rate)
        tracked = [
            tracker.update(
                supervision.Detections(part.boxes, confidence=part.scores),
                frame.decoded.to_ndarray(format="bgr24"),
            )
            for frame, part in zip(frames, found, strict=False)
        ]
        return [part.xyxy for part in tracked], [part.tracker_id for part in tracked]

    return track


def ours(found: list[Detections], rate: float) -> Callable[[list[Frame]], Tracked]:
    def track(frames: list[Frame]) -> Tracked:
        tap = CameraMotion().tap(frame_step=1)
        for frame in frames:
            tap.push(frame)
        camera, indices = tap.finish(), np.arange(len(frames))
        new_shot = np.isin(indices, camera["cuts"])
        ids = BoTSORT().link(found[: len(frames)], indices / rate, camera["motions"], new_shot)
        return [part.boxes for part in found], ids

    return track


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("sequence", type=Path, help="its folder of det.txt, gt.txt and seqinfo.ini")
    args = parser.parse_args()
    truth, rows, length, rate = read_sequence(args.sequence)
    frames = range(length)
    found = detections_on(rows, frames)
    contenders: dict[str, Contender] = {
        "roboflow/trackers": partial(peer, found, rate),
        "ours": partial(ours, found, rate),
    }
    compare(contenders, args.video, frames, lambda _, own: {"HOTA": hota(truth, frames, *own)})


if __name__ == "__main__":
    main()
