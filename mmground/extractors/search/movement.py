"""What a sentence says of place and movement, and how far a tubelet agrees."""

import re
from collections.abc import Sequence

import numpy as np

from mmground.extractors.language import lexicon as lex
from mmground.extractors.search.joining import centres_and_sizes
from mmground.extractors.search.nouns import PERSON_NOUNS
from mmground.structures.sentence import Parse, split_words

_TRAVELS = lex.word_set(
    """approach chase come crawl cross cycle drive enter exit fly go head hurry jog leave march move
    race retreat ride roll run rush skate ski slide stroll swim travel walk wander"""
)
_RESTS = lex.word_set("lie park rest sit sleep stand stay wait")
_BEFORE_VERBS = lex.AUXILIARIES | lex.ADVERBS | lex.word_set("to and then")
# "Left" is no heading in "from the left", "left to right", "the left hand" or "left of the door".
_NO_HEADING_BEFORE = r"(?<!from )(?<!from the )(?<!on the )(?<!his )(?<!her )"
_OF_A_THING = r" (side )?of\b(?! the (picture|frame|screen|image|video|scene|shot)\b)"
_NO_HEADING_AFTER = rf"(?!{_OF_A_THING}| (to (the )?(left|right)|hand|arm|shoulder|leg|foot)\b)"
_RIGHT_AS_DIRECTLY = re.compile(r"(?<!the )\bright (?=up to|behind|beside|next to|in front|past)")
# A heading is a speed to the right, downwards and towards the camera.
_HEADINGS = {
    rf"{_NO_HEADING_BEFORE}\bleft(wards?)?\b{_NO_HEADING_AFTER}": (-1, 0, 0),
    rf"{_NO_HEADING_BEFORE}\bright(wards?)?\b{_NO_HEADING_AFTER}": (1, 0, 0),
    r"\bfrom (the )?left\b": (1, 0, 0),
    r"\bfrom (the )?right\b": (-1, 0, 0),
    r"\bupwards?\b": (0, -1, 0),
    r"\bdownwards?\b": (0, 1, 0),
    r"\b(to|towards?) the camera\b": (0, 0, 1),
    r"\baway from the camera\b": (0, 0, -1),
}
_SIDE = re.compile(
    rf"\b(?:on|at) the (?:far )?(left|right)\b(?!{_OF_A_THING})|\b(left|right)most\b"
)
_ELSEWHERE = lex.word_set("to toward towards") | PERSON_NOUNS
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
    verbs = _verbs(words)
    # As a verb "left" is no direction, and as a direction it is no verb.
    text = _RIGHT_AS_DIRECTLY.sub("", " ".join(words[1:] if words[:1] == ["left"] else words))
    verbs -= {"leave"} if "left" in text.split() else set()
    moving = np.tanh(np.linalg.norm(velocity, axis=1) / _CLEAR_SPEED)
    if not verbs & _TRAVELS:
        changes_pose = {"up", "down"} & set(words)
        return (1 - moving) / 2 if verbs & _RESTS and not changes_pose else np.zeros(len(velocity))
    headings = [heading for pattern, heading in _HEADINGS.items() if re.search(pattern, text)]
    if not headings:
        return moving / 2  # A camera that follows its subject hides this.
    return np.tanh(velocity @ np.sign(np.sum(headings, axis=0)) / _CLEAR_SPEED)


def _verbs(words: list[str]) -> set[str]:
    """The stems of an action's words, but for nouns: "shakes his head", "plays in the park"."""
    verbs = set()
    for before, word in zip(["to", *words], words, strict=False):
        verb, form = lex.VERB_FORMS.get(word, (lex.stem(word), ""))
        nouny = verb in lex.NOUNY_VERBS and form in ("base", "s")
        if before in _BEFORE_VERBS or not (nouny or before in lex.DETERMINERS):
            verbs.add(verb)
    return verbs


def side_agreement(parse: Parse, boxes: np.ndarray, width: int) -> np.ndarray:
    """(N,) from -1 to 1: how far boxes are to the side named, as in "the man on the left".

    The side in "greets the man on the left" or "goes to the door on the left" is not the subject's.
    """
    named = [_SIDE.search(" ".join(split_words(parse.subject)))]
    for action in parse.actions:
        side = _SIDE.search(text := " ".join(split_words(action)))
        if side and _ELSEWHERE.isdisjoint(text[: side.start()].split()):
            named.append(side)
    sign = next((1 if "right" in side.groups() else -1 for side in named if side), 0)
    return sign * ((boxes[:, 0] + boxes[:, 2]) / width - 1)
