"""Grounding DINO on every 5th frame of a video, against mmdet's own pipeline and ``predict``.

The model ranks the picture's tokens by a score, and starts its n-th learned query from the n-th
best token. If two scores tie within rounding, either order is right, but the boxes differ. So the
check has two parts: every token's score equals mmdet's, and given mmdet's ranking, so does every
box.
"""

import argparse
import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from box_agreement import Found, agreement, check_rounding
from side_by_side import Contender, compare

from mmground.extractors.detectors import MMDetGroundingDINO
from mmground.io.video import Frame, read_frames

NOUNS = ("person", "man", "woman", "boy", "girl", "child")
QUERIES = 900
MOST_LOGIT_ERROR = 1e-3


class Result(NamedTuple):
    """``logits`` is (frames, tokens): the scores that the tokens are ranked by."""

    found: Found
    logits: np.ndarray


def ranking_head(network: Any) -> Any:
    return network.bbox_head.cls_branches[network.decoder.num_layers]


def with_logits(network: Any, search: Callable[[], Found]) -> Result:
    import torch

    torch.backends.cudnn.allow_tf32 = False  # A GPU's convolutions would keep only 10 bits.
    logits = []
    with ranking_head(network).register_forward_hook(lambda *call: logits.append(call[2].amax(2))):
        return Result(search(), torch.cat(logits).cpu().numpy())


def mmdet(detector: MMDetGroundingDINO) -> Callable[[list[Frame]], Result]:
    import torch
    from mmengine.dataset import Compose, pseudo_collate
    from mmengine.device import get_device
    from mmengine.registry import init_default_scope

    network = detector.mmdet_model()
    detector.load_weights(network)
    network.to(get_device()).eval()
    network.bbox_head.test_cfg["max_per_img"] = QUERIES
    init_default_scope("mmdet")
    _, resize, _, pack = detector.mmdet_config().test_pipeline
    pipeline = Compose([dict(resize, scale=tuple(detector.image_size)), pack])

    def predict(frame: Frame) -> tuple:
        item = {"img": frame.image[..., ::-1].copy(), "ori_shape": (frame.height, frame.width)}
        item |= {"text": ". ".join(NOUNS), "tokens_positive": -1}
        with torch.no_grad():
            found = network.test_step(pseudo_collate([pipeline(item)]))[0].pred_instances
        return found.bboxes.cpu().numpy(), found.scores.cpu().numpy()

    return lambda frames: with_logits(network, lambda: [predict(frame) for frame in frames])


def detect(detector: MMDetGroundingDINO, frames: list[Frame]) -> Found:
    return [
        (found.boxes, found.scores)
        for start in range(0, len(frames), detector.batch_size)
        for found in detector.detect(frames[start : start + detector.batch_size], [NOUNS])[0]
    ]


def ours(detector: MMDetGroundingDINO) -> Callable[[list[Frame]], Result]:
    return lambda frames: with_logits(detector._network, partial(detect, detector, frames))


def detect_ranked(detector: MMDetGroundingDINO, frames: list[Frame], logits: np.ndarray) -> Found:
    """Our boxes when the tokens are ranked by these logits. Nothing else reads them."""
    waiting = iter(logits)

    def impose(head: Any, inputs: Any, own: Any) -> Any:
        return own.new_tensor(np.stack(list(islice(waiting, len(own)))))[..., None].expand_as(own)

    ranking_head(detector._network).register_forward_hook(impose)
    return with_logits(detector._network, partial(detect, detector, frames)).found


def ranking_agreement(expected: np.ndarray, given: np.ndarray) -> dict[str, float]:
    """A gap is between mmdet's logits for the two tokens that the two sides give one rank."""
    first, second = (np.argsort(-logits)[:, :QUERIES] for logits in (expected, given))
    gaps = np.take_along_axis(expected, first, 1) - np.take_along_axis(expected, second, 1)
    return {
        "largest_logit_error": float(abs(expected - given).max()),
        "ranks_that_differ": int((first != second).sum()),
        "largest_gap_at_those": float(abs(gaps).max()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("weights", help="a Swin-T checkpoint in mmdet's layout")
    parser.add_argument("--frames", type=int, default=3)
    parser.add_argument("--image-size", type=int, nargs=2, default=MMDetGroundingDINO.image_size)
    args = parser.parse_args()
    exact = MMDetGroundingDINO(
        weights=args.weights, image_size=args.image_size, box_threshold=0, max_boxes=QUERIES
    )
    contenders: dict[str, Contender] = {
        "mmdet": partial(mmdet, exact),
        "ours": partial(ours, exact),
        "ours, precision=auto": partial(ours, replace(exact, precision="auto")),
    }
    peers: list[Result] = []

    def judge(peer: Result, own: Result) -> dict[str, float]:
        peers.append(peer)
        return agreement(peer.found, own.found) | ranking_agreement(peer.logits, own.logits)

    figures = compare(contenders, args.video, range(0, 5 * args.frames, 5), judge)["ours"]
    if not figures["largest_logit_error"] <= MOST_LOGIT_ERROR:
        raise SystemExit("The tokens' scores differ from mmdet's.")
    frames = list(islice(read_frames(args.video), 0, 5 * args.frames, 5))
    figures = agreement(peers[0].found, detect_ranked(exact, frames, peers[0].logits))
    print(json.dumps({"name": "ours, given mmdet's ranking"} | figures))
    check_rounding(figures)


if __name__ == "__main__":
    main()
