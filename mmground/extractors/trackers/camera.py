"""What the tracker needs to know of the camera: how it moves, and where shots begin."""

from dataclasses import dataclass

import numpy as np

from mmground.extractors.base import Extractor, Tap
from mmground.extractors.trackers.cuts import THUMBNAIL_SIZE, CutFinder
from mmground.extractors.trackers.flow import LONGEST_SIDE, estimate_motion
from mmground.io.cache import Arrays
from mmground.io.video import Frame
from mmground.registry import EXTRACTORS


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class CameraMotion(Extractor):
    """Estimates the camera's motion between searched frames, and finds cuts on every frame."""

    def tap(self, frame_step: int) -> Tap:
        """Push it every frame. The searched ones are 0, ``frame_step``, 2 * ``frame_step``, ...

        It gives ``motions``, (S, 2, 3) float32 affine maps in full-size pixels from the searched
        frame before (the identity first), and ``cuts``, (C,) int64 frames that start a shot.
        """
        return _CameraTap(frame_step)


class _CameraTap:
    def __init__(self, frame_step: int) -> None:
        self._frame_step = frame_step
        self._cut_finder = CutFinder()
        self._motions: list[np.ndarray] = []
        self._previous = np.empty((0, 0), np.uint8)

    def push(self, frame: Frame) -> None:
        self._cut_finder.push(frame.resized(*THUMBNAIL_SIZE))
        if frame.index % self._frame_step:
            return
        full_size = np.array([frame.width, frame.height])
        width, height = np.ceil(full_size * LONGEST_SIDE / full_size.max()).astype(int).tolist()
        grey = frame.resized(width, height, grey=True)
        comparable = grey.shape == self._previous.shape
        motion = estimate_motion(self._previous, grey) if comparable else np.eye(2, 3)
        motion[:, 2] *= full_size / (width, height)
        self._motions.append(motion)
        self._previous = grey

    def finish(self) -> Arrays:
        motions = np.array(self._motions, np.float32).reshape(-1, 2, 3)
        return {"motions": motions, "cuts": self._cut_finder.cuts()}
