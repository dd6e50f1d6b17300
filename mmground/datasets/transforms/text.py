"""Transforms that give a sample its sentence."""

from dataclasses import dataclass

import numpy as np

from mmground.datasets.dataset import Sample
from mmground.extractors.language import content_words
from mmground.registry import TRANSFORMS
from mmground.structures.sentence import split_words


def _words(text: str) -> list[str]:
    return split_words(text) or ["."]


def _vectors(sample: Sample, text: str) -> np.ndarray:
    return np.stack([sample["_text"].word_vectors[word] for word in _words(text)])


@TRANSFORMS.register_module()
class LoadText:
    """Adds the query's (L, D) contextual ``tokens``, and its (E,) pooled ``sentence`` feature.

    Stored text features hold no pooled feature, so with them there is no ``sentence``.
    """

    def __call__(self, sample: Sample) -> Sample:
        row, text = sample["row"], sample["_text"]
        if row.qid in text.stored_tokens:
            return sample | {"tokens": text.stored_tokens[row.qid]}
        tokens, pooled = text.encoded(sample["query"])
        return sample | {"tokens": tokens} | ({} if text.stored_tokens else {"sentence": pooled})


@TRANSFORMS.register_module()
class LoadSentence:
    """Adds the query's (E,) pooled ``sentence`` feature alone."""

    def __call__(self, sample: Sample) -> Sample:
        return sample | {"sentence": sample["_text"].encoded(sample["query"]).pooled}


@TRANSFORMS.register_module()
class LoadWords:
    """Adds the (N, D) static vectors of the query's ``words``."""

    def __call__(self, sample: Sample) -> Sample:
        return sample | {"words": _vectors(sample, sample["query"])}


@TRANSFORMS.register_module()
@dataclass
class LoadSubject:
    """Adds the (N, D) ``subject_words`` that pick a tubelet: STPro's POS step.

    With ``whole_sentence`` they are all the query's words, and so they are for a question,
    whose subject ("who") says nothing.
    """

    whole_sentence: bool = False

    def __call__(self, sample: Sample) -> Sample:
        query = sample["row"].query
        parse = sample["_text"].parses[query]
        phrase = parse.subject if parse.head and not self.whole_sentence else query
        return sample | {"subject_words": _vectors(sample, phrase)}


@TRANSFORMS.register_module()
@dataclass
class HideWords:
    """Picks the words for TRM to reconstruct.

    Adds ``hidden``, (N,) bool, and ``word_ids``, each word's rank by frequency in the training
    sentences. A content word is ``content_weight`` times as likely to be hidden as another.
    """

    share: float = 1 / 3
    content_weight: float = 2.7

    def __call__(self, sample: Sample) -> Sample:
        words, ranks = _words(sample["query"]), sample["_text"].word_ranks
        weights = np.where(content_words(words), self.content_weight, 1.0)
        # An exponential race draws without replacement, in proportion to the weights.
        arrival = sample["_rng"].exponential(size=len(words)) / weights
        hidden = arrival <= np.sort(arrival)[max(int(len(words) * self.share), 1) - 1]
        word_ids = np.array([ranks.get(word, len(ranks)) for word in words])
        return sample | {"hidden": hidden, "word_ids": word_ids}
