"""What a sentence parser is."""

from collections.abc import Sequence
from dataclasses import dataclass

from mmground.extractors.base import Extractor
from mmground.structures.sentence import Parse


@dataclass(kw_only=True)
class Parser(Extractor):
    """Finds each sentence's subject phrase, head noun and ordered actions."""

    def parse(self, sentences: Sequence[str]) -> list[Parse]:
        """One parse for each sentence, whatever it holds; no ``subject`` is empty."""
        raise NotImplementedError
