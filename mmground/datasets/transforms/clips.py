"""Transforms that give a sample its video features."""

import math
from dataclasses import dataclass

import numpy as np

from mmground.datasets.dataset import Sample
from mmground.errors import UserError
from mmground.registry import TRANSFORMS


@TRANSFORMS.register_module()
class LoadClips:
    """Adds the (T, D) ``clips`` of the row's segment, or of its whole video.

    They last ``clip_seconds`` each, and cover ``duration`` seconds from ``offset`` on.
    """

    def __call__(self, sample: Sample) -> Sample:
        features, clip_seconds, duration = sample["_videos"].clips(sample["row"])
        first = 0
        if segment := sample["row"].segment:
            duration = min(duration, segment[1])
            first = min(int(segment[0] / clip_seconds), len(features) - 1)
            features = features[first : max(math.ceil(duration / clip_seconds), first + 1)]
        offset = first * clip_seconds
        return sample | {
            "clips": features,
            "clip_seconds": clip_seconds,
            "offset": offset,
            "duration": duration - offset,
        }


@TRANSFORMS.register_module()
@dataclass
class ResampleClips:
    """Averages or repeats the clips so that ``count`` equal ones cover the duration."""

    count: int

    def __call__(self, sample: Sample) -> Sample:
        clips = sample["clips"]
        old = np.arange(len(clips) + 1) * sample["clip_seconds"]
        old[-1] = max(old[-1], sample["duration"])
        new = np.linspace(0, sample["duration"], self.count + 1)[:, None]
        overlap = (np.minimum(new[1:], old[1:]) - np.maximum(new[:-1], old[:-1])).clip(min=0)
        weights = (overlap / overlap.sum(axis=1, keepdims=True)).astype(clips.dtype)
        return sample | {"clips": weights @ clips, "clip_seconds": sample["duration"] / self.count}


@TRANSFORMS.register_module()
class ZeroClips:
    """A control that blanks the video: what a model still gets right comes from priors."""

    def __call__(self, sample: Sample) -> Sample:
        return sample | {"clips": np.zeros_like(sample["clips"])}


@TRANSFORMS.register_module()
class OtherVideoClips:
    """A control that swaps the clips for those of another video, stretched to the same count."""

    def __call__(self, sample: Sample) -> Sample:
        others = [row for row in sample["_rows"] if row.vid != sample["row"].vid]
        if not others:
            raise UserError("OtherVideoClips needs rows on at least two videos.")
        clips = sample["_videos"].clips(others[sample["_rng"].integers(len(others))]).features
        count = len(sample["clips"])
        return sample | {"clips": clips[np.arange(count) * len(clips) // count]}
