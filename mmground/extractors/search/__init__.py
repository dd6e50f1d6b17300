"""Training-free search: an index of a video's boxes, and a sentence's candidates from it."""

from mmground.extractors.search.finders import PatchFinder, PromptedFinder
from mmground.extractors.search.index import BoxIndex
from mmground.extractors.search.nouns import sought_nouns
from mmground.extractors.search.search import Candidate, Question, TubeSearch

__all__ = [
    "BoxIndex",
    "Candidate",
    "PatchFinder",
    "PromptedFinder",
    "Question",
    "TubeSearch",
    "sought_nouns",
]
