"""Word and sentence features, computed once and then read from the cache."""

from collections.abc import Iterable

import numpy as np

from mmground.extractors.encoders.base import TextEncoder, TextFeatures, WordEncoder
from mmground.io.cache import CacheEntry, digest
from mmground.progress import progress_bar

_SENTENCES_BETWEEN_SAVES = 256


def word_vectors(encoder: WordEncoder, words: Iterable[str]) -> dict[str, np.ndarray]:
    """A (D,) vector for each word. The encoder is asked once, for all that are new."""
    settings = encoder.settings()
    entries = {word: CacheEntry("words", settings, word) for word in words}
    new = [word for word, entry in entries.items() if not entry.exists()]
    if new:
        for word, vector in zip(new, encoder.encode_words(new), strict=True):
            entries[word].write({"vector": vector})
    return {word: entry.read()["vector"] for word, entry in entries.items()}


class CachedText:
    """A text encoder behind the cache."""

    def __init__(self, encoder: TextEncoder) -> None:
        self.encoder = encoder
        self._settings = digest(encoder.settings())

    def _entry(self, sentence: str) -> CacheEntry:
        return CacheEntry("sentences", self._settings, sentence)

    def extract(self, sentences: Iterable[str]) -> None:
        new = [sentence for sentence in set(sentences) if not self._entry(sentence).exists()]
        new.sort(key=lambda sentence: (len(sentence), sentence))
        with progress_bar("Encoding sentences", len(new), "sentences") as bar:
            for start in range(0, len(new), _SENTENCES_BETWEEN_SAVES):
                part = new[start : start + _SENTENCES_BETWEEN_SAVES]
                encoded = self.encoder.encode_sentences(part)
                for sentence, features in zip(part, encoded, strict=True):
                    self._entry(sentence).write(features._asdict())
                bar.update(len(part))

    def read(self, sentence: str) -> TextFeatures:
        if not self._entry(sentence).exists():
            self.extract([sentence])
        return TextFeatures(**self._entry(sentence).read())
