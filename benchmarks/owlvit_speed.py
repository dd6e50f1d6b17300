"""OWL-ViT with five sentences on every 5th frame of a video, against plain transformers loops."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from box_agreement import Found, agreement, check_rounding
from side_by_side import Contender, compare

from mmground.extractors.detectors import OwlViT
from mmground.io.video import Frame

SENTENCES = (
    "a man in a black jacket walks to the left",
    "a woman with a bag",
    "a person walking",
    "a man in a brown coat",
    "a parked car",
)
BEST = 5


def transformers_loop(sentences_a_call: int) -> Callable[[list[Frame]], Found]:
    import torch
    from mmengine.device import get_device
    from transformers import OwlViTForObjectDetection, OwlViTProcessor
    from transformers.image_transforms import center_to_corners_format

    processor = OwlViTProcessor.from_pretrained(OwlViT.model)
    network = OwlViTForObjectDetection.from_pretrained(OwlViT.model).to(get_device())

    def search(frames: list[Frame]) -> Found:
        found = []
        for frame in frames:
            size = torch.tensor([frame.width, frame.height] * 2)
            for start in range(0, len(SENTENCES), sentences_a_call):
                text = list(SENTENCES[start : start + sentences_a_call])
                inputs = processor(text=[text], images=frame.image, return_tensors="pt")
                with torch.inference_mode():
                    output = network(**inputs.to(network.device))
                boxes = center_to_corners_format(output.pred_boxes[0].cpu()).clamp(0, 1) * size
                for scores in output.logits[0].sigmoid().T.cpu():
                    best = scores.topk(BEST)
                    found.append((boxes[best.indices].numpy(), best.values.numpy()))
        return found

    return search


def ours(precision: str) -> Callable[[list[Frame]], Found]:
    # The loops suppress no duplicates, so neither do we.
    detector = OwlViT(precision=precision, threshold=0, nms_iou=1)
    vocabularies = [[sentence] for sentence in SENTENCES]

    def search(frames: list[Frame]) -> Found:
        found = []
        for start in range(0, len(frames), detector.batch_size):
            batch = detector.detect(frames[start : start + detector.batch_size], vocabularies)
            found += [
                (own.boxes, own.scores) for frame in zip(*batch, strict=True) for own in frame
            ]
        return found

    return search


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--frames", type=int, default=8)
    args = parser.parse_args()
    contenders: dict[str, Contender] = {
        "transformers, a call a frame": partial(transformers_loop, len(SENTENCES)),
        "transformers, a call a frame and sentence": partial(transformers_loop, 1),
        "ours": partial(ours, OwlViT.precision),
        "ours, float32": partial(ours, "float32"),
    }
    figures = compare(contenders, args.video, range(0, 5 * args.frames, 5), agreement)
    check_rounding(figures["ours, float32"])


if __name__ == "__main__":
    main()
