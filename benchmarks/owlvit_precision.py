"""How far OWL-ViT's boxes in bfloat16 are from those in float32, on annotated frames."""

import argparse
import json
from itertools import islice
from pathlib import Path

import numpy as np

from mmground.extractors.detectors import OwlViT
from mmground.io.video import read_frames
from mmground.structures.geometry import box_iou

LEAST_SCORE = 0.05


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, nargs="+", help="rows with tubes, beside videos/*.mp4")
    exact, rough = OwlViT(precision="float32"), OwlViT(precision="bfloat16")
    overlaps, score_errors, best_overlaps = [], [], []
    for path in parser.parse_args().rows:
        for row in map(json.loads, path.read_text().splitlines()):
            middle = row["tube"]["start_frame"] + len(row["tube"]["boxes"]) // 2
            video = read_frames(path.parent / "videos" / f"{row['vid']}.mp4")
            frames = list(islice(video, middle, middle + 1))
            first, second = (own.detect(frames, [[row["query"]]])[0][0] for own in (exact, rough))
            iou = box_iou(first.boxes[:, None], second.boxes)
            counted = first.scores >= LEAST_SCORE
            overlaps += iou.max(axis=1)[counted].tolist()
            errors = abs(first.scores - second.scores[iou.argmax(axis=1)])
            score_errors += errors[counted & (iou.max(axis=1) >= 0.9)].tolist()
            best_overlaps.append(iou[0, 0])
    figures = {
        "frames": len(best_overlaps),
        "boxes": len(overlaps),
        "median_iou": np.median(overlaps),
        "boxes_under_iou_0.9": np.sum(np.less(overlaps, 0.9)),
        "frames_with_the_same_best_box": np.sum(np.greater(best_overlaps, 0.9)),
        "median_score_error": np.median(score_errors),
        "largest_score_error": max(score_errors),
    }
    print(json.dumps({name: round(float(value), 4) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
