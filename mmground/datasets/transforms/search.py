"""The transform of training-free grounding."""

import numpy as np

from mmground.datasets.dataset import Sample
from mmground.errors import UserError
from mmground.extractors.search import Question, sought_nouns
from mmground.registry import TRANSFORMS
from mmground.structures.geometry import unit_length
from mmground.structures.tubelets import cut_tubelets


@TRANSFORMS.register_module()
class SearchTubelets:
    """Adds the ``timeline``, the query's ``parse``, and the segment's candidate ``tubelets``.

    The parts of the video that the search reaches are indexed now, if the cache lacks them.
    """

    def __call__(self, sample: Sample) -> Sample:
        row, videos, text = sample["row"], sample["_videos"], sample["_text"]
        if not videos.front_end.search or videos.front_end.reads_stored_clips:
            raise UserError("SearchTubelets needs a front_end.search, and no stored clip features.")
        parse, timeline, clips = text.parses[row.query], videos.timeline(row), videos.clips(row)
        sentence, noun = (
            unit_length(text.encoded(words).pooled)
            for words in (row.query, f"a {sought_nouns(parse)[0]}")
        )
        middles = (np.arange(len(clips.features)) + 0.5) * clips.clip_seconds
        question = Question(parse, sentence - noun, clips.features @ sentence, middles)
        span = row.segment or (0.0, timeline.duration)
        found = videos.front_end.search.candidates(videos.paths[row.vid], timeline, span, question)
        tubelets = cut_tubelets(found, timeline.frames(span))
        return sample | {"timeline": timeline, "parse": parse, "tubelets": tubelets}
