"""Grounding DINO on every 5th frame of a video, against mmdet's own pipeline and ``predict``."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from box_agreement import Found, agreement
from side_by_side import Contender, compare

from mmground.extractors.detectors import MMDetGroundingDINO
from mmground.io.video import Frame

NOUNS = ("person", "man", "woman", "boy", "girl", "child")


def mmdet(detector: MMDetGroundingDINO) -> Callable[[list[Frame]], Found]:
    import torch
    from mmengine.dataset import Compose, pseudo_collate
    from mmengine.device import get_device
    from mmengine.registry import init_default_scope

    network = detector.mmdet_model()
    detector.load_weights(network)
    network.to(get_device()).eval()
    init_default_scope("mmdet")
    _, resize, _, pack = detector.mmdet_config().test_pipeline
    pipeline = Compose([dict(resize, scale=tuple(detector.image_size)), pack])

    def predict(frame: Frame) -> tuple:
        item = {"img": frame.image[..., ::-1].copy(), "ori_shape": (frame.height, frame.width)}
        item |= {"text": ". ".join(NOUNS), "tokens_positive": -1}
        with torch.no_grad():
            found = network.test_step(pseudo_collate([pipeline(item)]))[0].pred_instances
        return found.bboxes.cpu().numpy(), found.scores.cpu().numpy()

    return lambda frames: [predict(frame) for frame in frames]


def ours(detector: MMDetGroundingDINO) -> Callable[[list[Frame]], Found]:
    return lambda frames: [
        (found.boxes, found.scores)
        for start in range(0, len(frames), detector.batch_size)
        for found in detector.detect(frames[start : start + detector.batch_size], [NOUNS])[0]
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("weights", help="a Swin-T checkpoint in mmdet's layout")
    parser.add_argument("--frames", type=int, default=3)
    args = parser.parse_args()
    # mmdet gives its best 300 boxes; each is looked for among all of ours.
    exact = MMDetGroundingDINO(weights=args.weights, box_threshold=0, max_boxes=900)
    contenders: dict[str, Contender] = {
        "mmdet": partial(mmdet, exact),
        "ours": partial(ours, exact),
        "ours, precision=auto": partial(ours, replace(exact, precision="auto")),
    }
    figures = compare(contenders, args.video, range(0, 5 * args.frames, 5), agreement)["ours"]
    if figures["largest_pixel_error"] > 0.1 or figures["largest_score_error"] > 1e-3:
        raise SystemExit("The boxes differ from mmdet's.")


if __name__ == "__main__":
    main()
