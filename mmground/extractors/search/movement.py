"""What a sentence says of place and movement, and how far a tubelet agrees."""

import re
from collections.abc import Sequence

import numpy as np

from mmground.extractors.language.lexicon import stem, word_set
from mmground.extractors.search.joining import centres_and_sizes
from mmground.structures.sentence import split_words

_TRAVELS = word_set(
    """approach chase come crawl cross cycle drive enter exit fly go head hurry jog leave march move
    race retreat ride roll run rush skate ski slide stroll swim travel walk wander"""
)
_RESTS = word_set("lie park rest sit sleep stand stay wait")
# A heading is a speed to the right, downwards and towards the camera.
_HEADINGS = {
    r"(?<!from )(?<!from the )(?<!on the )(?<!his )(?<!her )\bleft(wards?)?\b(?! of)": (-1, 0, 0),
    r"(?<!from )(?<!from the )(?<!on the )(?<!his )(?<!her )\bright(wards?)?\b(?! of)": (1, 0, 0),
    r"\bfrom (the )?left\b": (1, 0, 0),
    r"\bfrom (the )?right\b": (-1, 0, 0),
    r"\bupwards?\b": (0, -1, 0),
    r"\bdownwards?\b": (0, 1, 0),
    r"\b(to|towards?) the camera\b": (0, 0, 1),
    r"\baway from the camera\b": (0, 0, -1),
}
_SIDE = re.compile(
    r"\b(?:on|at) the (?:far )?(left|right)\b(?! of)(?! side of)|\b(left|right)most\b"
)
# In its own sizes a second. A walker makes about 1.
_CLEAR_SPEED = 0.3
# Speeds are measured over this long, as one box's jitter would pass for movement.
_SMOOTHING_SECONDS = 1.0
# A box within this share of the picture from its edge may be cut off by it.
_EDGE = 0.02


def velocities(
    boxes: np.ndarray, times: np.ndarray, cameras: np.ndarray, picture: tuple[int, int]
) -> np.ndarray:
    """(N, 3) speeds over the ground, in sizes a second: right, down, and growth.

    Args:
        cameras: (N, 3, 3), for each box the picture's motion since any one earlier frame.
        picture: Its width and height.
    """
    centres, sizes = centres_and_sizes(boxes)
    before = np.searchsorted(times, times - _SMOOTHING_SECONDS / 2)
    after = np.searchsorted(times, times + _SMOOTHING_SECONDS / 2, side="right") - 1
    moved = cameras[after] @ np.linalg.inv(cameras[before])
    carried = (moved[:, :2, :2] @ centres[before, :, None])[..., 0] + moved[:, :2, 2]
    zoom = np.hypot(moved[:, 0, 0], moved[:, 1, 0])
    shift = (centres[after] - carried) / sizes[:, None]
    growth = np.log(sizes[after] / sizes[before] / zoom)
    # A thing that slides out of the picture shrinks without going further away.
    inside = (np.minimum(boxes[:, :2], picture - boxes[:, 2:]) > _EDGE * min(picture)).all(axis=1)
    growth *= inside[before] & inside[after]
    seconds = np.maximum(times[after] - times[before], 1e-6)
    return np.column_stack([shift, growth]) / seconds[:, None]


def agreement(actions: Sequence[str], velocity: np.ndarray) -> np.ndarray:
    """(N,) from -1 to 1, for the action that fits each speed best; 0 if it names no movement."""
    return np.max([_agreement(action, velocity) for action in actions or [""]], axis=0)


def _agreement(action: str, velocity: np.ndarray) -> np.ndarray:
    words = split_words(action)
    verbs = set(map(stem, words))
    # As a verb "left" is no direction, and as a direction it is no verb.
    text = " ".join(words[1:] if words[:1] == ["left"] else words)
    verbs -= {"leave"} if "left" in text.split() else set()
    moving = np.tanh(np.linalg.norm(velocity, axis=1) / _CLEAR_SPEED)
    if not verbs & _TRAVELS:
        changes_pose = {"up", "down"} & set(words)
        return (1 - moving) / 2 if verbs & _RESTS and not changes_pose else np.zeros(len(velocity))
    headings = [heading for pattern, heading in _HEADINGS.items() if re.search(pattern, text)]
    if not headings:
        return moving / 2  # A camera that follows its subject hides this.
    return np.tanh(velocity @ np.sign(np.sum(headings, axis=0)) / _CLEAR_SPEED)


def side_agreement(sentence: str, boxes: np.ndarray, width: int) -> np.ndarray:
    """(N,) from -1 to 1: how far boxes are to the side named, as in "the man on the left"."""
    named = _SIDE.search(sentence.lower())
    sign = 0 if named is None else 1 if "right" in named.groups() else -1
    return sign * ((boxes[:, 0] + boxes[:, 2]) / width - 1)
