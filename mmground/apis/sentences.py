"""Sentences that a model cannot read, and so would answer at random."""

from collections.abc import Iterable
from itertools import chain, compress

from mmground.extractors.front_end import FrontEnd
from mmground.extractors.language import content_words
from mmground.extractors.language.lexicon import has_english_letters
from mmground.extractors.text_cache import word_vectors
from mmground.io.annotations.values import shown
from mmground.models.base import GroundingModel
from mmground.structures.sentence import split_words

#: The names in a batch of static word vectors.
_WORD_FEATURES = {"words", "subject_words"}


def find_unreadable(
    queries: Iterable[str], front_end: FrontEnd, model: GroundingModel
) -> dict[str, str]:
    """Those of the queries, each with the cause."""
    if front_end.search:
        return {
            query: f"{shown(query)} has no English word, and the search reads only English. "
            "Translate it."
            for query in queries
            if not has_english_letters(query)
        }
    if front_end.text or not (front_end.words and _WORD_FEATURES & model.feature_widths().keys()):
        return {}
    telling = {query: _telling_words(query) for query in queries}
    vectors = word_vectors(front_end.words, chain.from_iterable(telling.values()))
    return {
        query: f"The model has no word vector for {shown(words)}, so it cannot read "
        f"{shown(query)}. Use words like those that it learned from."
        for query, words in telling.items()
        if not any(vectors[word].any() for word in words)
    }


def _telling_words(query: str) -> list[str]:
    words = split_words(query)
    return list(compress(words, content_words(words))) or words
