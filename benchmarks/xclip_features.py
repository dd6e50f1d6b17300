"""How X-CLIP's settings change its features, on real video with labelled tubes.

python benchmarks/xclip_features.py DIR    (DIR holds splices.jsonl, people.jsonl and videos/)
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from scipy.spatial.distance import cdist

from mmground.extractors.encoders import CLIPTextEncoder, XCLIPEncoder
from mmground.io.video import read_frames

Rows = list[dict[str, Any]]
SQUARE = (224, 224)
CROP_SHAPES: dict[str, Callable[[Image.Image], Image.Image]] = {
    "stretched": lambda image: image.resize(SQUARE),
    "centre cut": lambda image: ImageOps.fit(image, SQUARE),
    "padded": lambda image: image,
}


def similarity(rows: Rows, features: np.ndarray) -> np.ndarray:
    texts = CLIPTextEncoder().encode_sentences([row["query"] for row in rows])
    return 1 - cdist([text.pooled for text in texts], features, "cosine")


def clip_features(encoder: XCLIPEncoder, video: Path) -> np.ndarray:
    """One row for each whole second."""
    frames, count = list(read_frames(video)), encoder.frames_per_clip
    times = (np.arange(int(frames[-1].end_time) * count) + 0.5) / count
    chosen = np.searchsorted([frame.end_time for frame in frames], times, side="right")
    pictures = np.stack([encoder.picture(frames[index]) for index in chosen])
    return encoder.encode_clips(pictures.reshape(-1, count, *pictures.shape[1:]))


def report_clips(rows: Rows, videos: Path) -> None:
    found = {}
    for count, precision in [(8, "bfloat16"), (2, "bfloat16"), (1, "bfloat16"), (1, "float32")]:
        encoder = XCLIPEncoder(frames_per_clip=count, precision=precision)
        each = [clip_features(encoder, videos / f"{row['vid']}.mp4") for row in rows]
        hits, gaps = 0, []
        for row, features in zip(rows, each, strict=True):
            scores, (start, end) = similarity([row], features)[0], row["relevant_windows"][0]
            middles = np.arange(len(scores)) + 0.5
            inside = (start <= middles) & (middles < end)
            hits += inside[scores.argmax()]
            gaps.append(scores[inside].mean() - scores[~inside].mean())
        found[count, precision] = features = np.concatenate(each)
        to_eight = 1 - np.diag(cdist(features, found[8, "bfloat16"], "cosine"))
        print(
            f"{count} a clip, {precision}: best clip inside {hits}/{len(rows)}, inside minus "
            f"outside {np.mean(gaps):.3f}, cosine to 8 {to_eight.mean():.2f}, {len(features)} clips"
        )
    agreement = 1 - np.diag(cdist(found[1, "bfloat16"], found[1, "float32"], "cosine"))
    print(f"bfloat16 to float32: mean cosine {agreement.mean():.4f}, least {agreement.min():.4f}")


def report_crops(rows: Rows, videos: Path, per_tube: int = 4) -> None:
    crops = []
    for row in rows:
        boxes, first = row["tube"]["boxes"], row["tube"]["start_frame"]
        wanted = {first + int((i + 0.5) * len(boxes) / per_tube) for i in range(per_tube)}
        for frame in read_frames(videos / f"{row['vid']}.mp4"):
            if frame.index in wanted:
                crops.append(Image.fromarray(frame.image).crop(boxes[frame.index - first]))
    for name, shape in CROP_SHAPES.items():
        features = XCLIPEncoder().encode_images([np.asarray(shape(crop)) for crop in crops])
        scores = similarity(rows, features).reshape(len(rows), len(rows), per_tube).mean(axis=2)
        ranks = (scores >= np.diag(scores)[:, None]).sum(axis=1)
        print(
            f"crops {name}: own tube first {(ranks == 1).sum()}/{len(rows)}, "
            f"mean reciprocal rank {np.mean(1 / ranks):.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    splices, people = (
        [json.loads(line) for line in (data / name).read_text().splitlines()]
        for name in ("splices.jsonl", "people.jsonl")
    )
    report_clips(splices, data / "videos")
    report_crops(splices + people, data / "videos")


if __name__ == "__main__":
    main()
