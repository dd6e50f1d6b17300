"""What the front end makes of the sentences in a list of rows."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from cachetools import LRUCache

from mmground.datasets.widths import odd_widths
from mmground.errors import VideoError
from mmground.extractors.encoders.base import TextFeatures
from mmground.extractors.front_end import FrontEnd
from mmground.extractors.language import Expansion
from mmground.extractors.text_cache import CachedText, word_vectors
from mmground.structures.rows import Row
from mmground.structures.sentence import Parse, split_words

#: Sentence features stay in memory up to this many bytes.
MEMORY_BUDGET = 2 * 2**30


def _bytes(features: TextFeatures) -> int:
    return features.tokens.nbytes


class TextStore:
    """Parses, expansions, word vectors and sentence features, each made once.

    Attributes:
        word_ranks: 0 for the most frequent word in the rows, 1 for the next, and so on.
        failures: The rows whose stored features cannot be used, each with the cause.
    """

    def __init__(self, rows: Sequence[Row], front_end: FrontEnd) -> None:
        self.rows = rows
        self.front_end = front_end
        self.failures: dict[Row, str] = {}
        self.expansions: dict[str, Expansion] = {}
        self.word_ranks: dict[str, int] = {}
        self.stored_tokens: dict[int | str, np.ndarray] = {}
        self._parses: dict[str, Parse] = {}
        self._word_vectors: dict[str, np.ndarray] = {}
        self._text = CachedText(front_end.text) if front_end.text else None
        self._features: LRUCache = LRUCache(MEMORY_BUDGET, getsizeof=_bytes)

    @property
    def parses(self) -> dict[str, Parse]:
        self.front_end.require("parser")
        return self._parses

    @property
    def word_vectors(self) -> dict[str, np.ndarray]:
        self.front_end.require("words")
        return self._word_vectors

    def prepare(self) -> None:
        front_end = self.front_end
        queries = list(dict.fromkeys(row.query for row in self.rows))
        if front_end.parser:
            self._parses = dict(zip(queries, front_end.parser.parse(queries), strict=True))
        if front_end.expander:
            self.expansions = dict(zip(queries, front_end.expander.expand(queries), strict=True))
        if front_end.words:
            counts = Counter(word for row in self.rows for word in split_words(row.query))
            self.word_ranks = {word: rank for rank, (word, _) in enumerate(counts.most_common())}
            # Sentences made from a parse join its parts with "and"; "." stands for no words.
            parts = [part for p in self._parses.values() for part in (p.subject, *p.actions)]
            words = [*counts, *split_words(" ".join(parts)), "and", "."]
            self._word_vectors = word_vectors(front_end.words, words)
        self.load_stored()
        usable = (row for row in self.rows if row not in self.failures)
        self.prepare_sentences(
            [row.query for row in usable if row.qid not in self.stored_tokens]
            + [sentence for pair in self.expansions.values() for sentence in pair]
        )

    def load_stored(self) -> None:
        """Read the token features that the user has. The text encoder makes those that are not."""
        if not (stored := self.front_end.stored_text):
            return
        found: dict[Row, np.ndarray] = {}
        for row in self.rows:
            try:
                if (tokens := stored.load(row.qid)) is not None:
                    found[row] = tokens
                elif not self._text:
                    raise VideoError(f"{stored.folder}: no text features; add qid{row.qid}.npz.")
            except VideoError as error:
                self.failures[row] = str(error)
        odd = odd_widths({row: tokens.shape[1] for row, tokens in found.items()})
        for row, tokens in found.items():
            if row in odd:
                self.failures[row] = f"its text features in {stored.folder} {odd[row]}"
            else:
                self.stored_tokens[row.qid] = tokens

    def prepare_sentences(self, sentences: Iterable[str]) -> None:
        """Encode sentences in batches now, so that samples only have to read them."""
        if self._text:
            self._text.extract(sentences)

    def encoded(self, sentence: str) -> TextFeatures:
        """The text encoder's features for any sentence."""
        if sentence not in self._features:
            text = self._text or self.front_end.require("text")
            self._features[sentence] = text.read(sentence)
        return self._features[sentence]
