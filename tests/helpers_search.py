"""Videos of coloured squares, and extractors with no weights that can see them."""

from dataclasses import dataclass

import cv2
import numpy as np
from helpers_detectors import make_detections
from helpers_video import write_video

from mmground.extractors.detectors.base import Detector
from mmground.extractors.encoders import ColorHistogram
from mmground.extractors.encoders.base import TextEncoder, TextFeatures
from mmground.registry import EXTRACTORS

COLOURS = {"red": (224, 32, 32), "green": (32, 224, 32), "blue": (32, 32, 224)}
FPS, SIDE = 10, 16
#: The index of every frame that a SquareDetector was shown.
SEARCHED = []


@EXTRACTORS.register_module(force=True)
@dataclass(kw_only=True)
class SquareDetector(Detector):
    def detect(self, frames, vocabularies):
        SEARCHED.extend(frame.index for frame in frames)
        return [[self._find(frame, words) for frame in frames] for words in vocabularies]

    def _find(self, frame, words):
        coloured = (np.ptp(frame.image, axis=2) > 96) & any("square" in word for word in words)
        stats = cv2.connectedComponentsWithStats(coloured.astype(np.uint8))[2][1:]
        boxes = [(x, y, x + w, y + h) for x, y, w, h, _ in stats]
        colours = [frame.image[y + h // 2, x + w // 2] for x, y, w, h, _ in stats]
        return make_detections(boxes, features=np.reshape(colours, (-1, 3)))


@EXTRACTORS.register_module(force=True)
@dataclass(kw_only=True)
class ColourWords(TextEncoder):
    """Puts a sentence where ColorHistogram puts the colour that it names; magenta if none."""

    def encode_sentences(self, sentences):
        named = [
            next((COLOURS[w] for w in s.split() if w in COLOURS), (255, 0, 255)) for s in sentences
        ]
        pooled = ColorHistogram().encode_images(np.uint8(named)[:, None, None])
        return [TextFeatures(vector[None, :5] + 1, vector) for vector in pooled]


def squares_video(path, seconds, place):
    """``place(time)`` gives each colour's top left corner, and may give a grey "ground"."""

    def picture(time):
        corners = place(time)
        image = np.full((96, 192, 3), corners.pop("ground", 96), np.uint8)
        for colour, (x, y) in corners.items():
            image[y : y + SIDE, round(x) : round(x) + SIDE] = COLOURS[colour]
        return image

    return write_video(path, map(picture, np.arange(round(seconds * FPS)) / FPS), FPS)


def crossing(time):
    """For 6 s blue goes left. Red goes right, from 1 s to 5 s."""
    red = {"red": (20 * time, 10)} if 1 <= time < 5 else {}
    return {"blue": (160 - 20 * time, 60)} | red


def squares_config(folder):
    """The CPU preset with these extractors."""
    path = folder / "squares.py"
    path.write_text("""
_base_ = ["mmground::zero_shot/cpu.py"]
front_end = dict(
    clips=dict(_delete_=True, type="ColorHistogram"),
    text=dict(_delete_=True, type="ColourWords"),
    search=dict(index=dict(
        finder=dict(_delete_=True, type="PromptedFinder", detector=dict(type="SquareDetector")),
        crops=dict(_delete_=True, type="ColorHistogram"),
        chunk_seconds=2,
    )),
)
# These cosines reach 1, where CLIP's differ by hundredths.
model = dict(weights=dict(crop=5, scene=0), action_weights=dict(crop=0, scene=0))
""")
    return str(path)
