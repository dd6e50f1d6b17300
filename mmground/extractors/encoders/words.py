"""Static word vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from mmground.errors import UserError
from mmground.extractors.base import file_setting, hub_setting, load_pretrained
from mmground.extractors.encoders.base import WordEncoder
from mmground.extractors.encoders.clip import XCLIP
from mmground.extractors.encoders.towers import (
    TEXT_PARTS,
    load_config,
    load_parts,
    load_tokenizer,
    token_ids,
)
from mmground.registry import EXTRACTORS

MAX_LINE_BYTES = 2**20


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class GloVe(WordEncoder):
    """Vectors from a text file with a word and its numbers on each line.

    Each call is one pass over the file, so ask for all the words at once.
    """

    path: str = file_setting(
        "GloVe word vectors; unzip https://nlp.stanford.edu/data/glove.840B.300d.zip",
        "pretrained/glove.840B.300d.txt",
    )

    def encode_words(self, words: Sequence[str]) -> np.ndarray:
        spellings = [word.encode(errors="replace") for word in words]
        try:
            width, found = self._find(set(spellings))
        except OSError as error:
            raise UserError(f"{self.path}: cannot read word vectors: {error.strerror}.") from error
        vectors = np.zeros((len(words), width), np.float32)
        for row, spelling in enumerate(spellings):
            vectors[row] = found.get(spelling, 0)
        return vectors

    def _find(self, wanted: set[bytes]) -> tuple[int, dict[bytes, np.ndarray]]:
        """The vectors' width, and the first vector of each wanted word that the file has."""
        found: dict[bytes, np.ndarray] = {}
        with Path(self.path).open("rb", buffering=2**20) as file:
            lines = enumerate(iter(partial(file.readline, MAX_LINE_BYTES), b""), start=1)
            line = next(lines, (1, b""))[1].removeprefix(b"\xef\xbb\xbf")
            fields = line.split()
            if len(fields) == 2 and all(field.isdigit() for field in fields):
                width, first = int(fields[1]), []  # word2vec's header: words, width.
            else:
                width, first = len(self._vector(fields[1:], 1)), [(1, line)]
            if not 0 < width < MAX_LINE_BYTES:
                raise self._bad_line(1)
            number = 1
            for number, line in chain(first, lines):
                word, *_ = line.split(maxsplit=1) or [b""]
                if word in wanted and word not in found:
                    fields = line.split()[1:]
                    if len(fields) < width:
                        raise self._bad_line(number)
                    if len(fields) == width:  # With more it is a phrase, such as "at name@x.com".
                        found[word] = self._vector(fields, number)
                if len(found) == len(wanted):
                    return width, found
            # A download that stopped would otherwise pass for a small vocabulary.
            if line.strip() and len(line.split()) <= width:
                raise self._bad_line(number)
        return width, found

    def _vector(self, fields: list[bytes], number: int) -> np.ndarray:
        try:
            vector = np.array([float(field) for field in fields], np.float32)
        except ValueError as error:
            raise self._bad_line(number) from error
        if not np.isfinite(vector).all():
            raise self._bad_line(number)
        return vector

    def _bad_line(self, number: int) -> UserError:
        return UserError(
            f"{self.path}, line {number}: not a word and its whole vector, separated by spaces. "
            "Give the complete, unzipped text file."
        )


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class TokenEmbeddings(WordEncoder):
    """A transformers model's input embeddings, averaged over each word's pieces."""

    model: str = hub_setting(XCLIP)

    def encode_words(self, words: Sequence[str]) -> np.ndarray:
        table, tokenizer = _embedding_table(self.model), load_tokenizer(self.model)
        vectors = np.zeros((len(words), table.shape[1]), np.float32)
        if not words:
            return vectors
        # Byte-level tokenizers spell a word inside a sentence with the space before it.
        spaced = [f" {word}" if word else "" for word in words]
        for vector, ids in zip(vectors, token_ids(self.model, spaced), strict=True):
            if known := [piece for piece in ids if piece != tokenizer.unk_token_id]:
                vector[:] = table[known].mean(axis=0)
        return vectors


@cache
def _embedding_table(name: str) -> np.ndarray:
    """(vocabulary, D) float32."""
    from transformers import AutoModel

    config = load_config(name)
    model: Any
    if hasattr(config, "text_config") and hasattr(config, "projection_dim"):
        model = load_parts(name, TEXT_PARTS, "float32").text_model
    else:
        model = load_pretrained(AutoModel, name)
    return model.get_input_embeddings().weight.detach().float().cpu().numpy()
