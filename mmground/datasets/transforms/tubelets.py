"""Transforms that give a sample its candidate tubelets."""

from dataclasses import dataclass

from mmground.datasets.dataset import Sample
from mmground.extractors.language import compatible
from mmground.registry import TRANSFORMS
from mmground.structures.tubelets import Tubelet, cut_tubelets, within


@TRANSFORMS.register_module()
class LoadTubelets:
    """Adds the video's ``timeline`` and the ``tubelets`` of the row's segment.

    When the draw has a window, they are those that overlap it, cut to it.
    """

    def __call__(self, sample: Sample) -> Sample:
        row, videos = sample["row"], sample["_videos"]
        timeline, tubelets = videos.timeline(row), videos.tubelets(row)
        if row.segment:
            tubelets = cut_tubelets(tubelets, timeline.frames(row.segment))
        if window := sample["_draw"].window:
            tubelets = within(tubelets, timeline.frames(window))
        return sample | {"timeline": timeline, "tubelets": tubelets}


@TRANSFORMS.register_module()
@dataclass
class SoftLabelFilter:
    """STPro's SLF: drops tubelets whose label rules out the subject, but never all of them.

    A tubelet stays if its dominant label is on less than ``steady_share`` of its boxes.
    """

    steady_share: float = 0.7

    def __call__(self, sample: Sample) -> Sample:
        query = sample["row"].query
        head = sample["_text"].parses[query].head
        vocabulary = sample["_videos"].front_end.prompt(query)

        def could_be_subject(tubelet: Tubelet) -> bool:
            label, share = tubelet.dominant_label
            return label < 0 or share < self.steady_share or compatible(head, vocabulary[label])

        kept = list(filter(could_be_subject, sample["tubelets"]))
        return sample | {"tubelets": kept or sample["tubelets"]}
