"""A sentence taken apart."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

# \w leaves out combining marks, which would cut Indic, Thai or Arabic words at their vowel signs.
_MARKS = "".join(c for c in map(chr, range(0x300, 0x2000)) if unicodedata.category(c)[0] == "M")
#: A regular expression for one word of any script.
WORD = rf"\w[\w{_MARKS}]*"
_WORDS = re.compile(rf"(?<=\w)'s\b|{WORD}")


def split_words(text: str) -> list[str]:
    """Lower-case words of any script, without punctuation.

    >>> split_words("The man's T-shirt, red.")
    ['the', 'man', "'s", 't', 'shirt', 'red']
    """
    return _WORDS.findall(unicodedata.normalize("NFC", text).lower().replace("’", "'"))


@dataclass(frozen=True)
class Parse:
    """Who a sentence is about, and what they do, in the sentence's own words.

    Attributes:
        subject: The phrase that picks the target out: "The man in blue clothes".
        head: Its head noun, in lower case: "man". Empty when there is none, as with "who".
        actions: In order: ("stands up", "raises his hand"). Empty for a bare noun phrase.
    """

    subject: str
    head: str
    actions: tuple[str, ...]

    def runs(self, longest: int) -> list[tuple[int, int]]:
        """The start and stop of every unbroken run of at most ``longest`` actions."""
        runs = combinations(range(len(self.actions) + 1), 2)
        return [(start, stop) for start, stop in runs if stop - start <= longest]

    def with_actions(self, start: int, stop: int) -> str:
        """The sentence that keeps the subject and only ``actions[start:stop]``."""
        *earlier, last = self.actions[start:stop]
        return f"{self.subject} {', '.join(earlier)}{' and ' if earlier else ''}{last}."


class Expansion(NamedTuple):
    """Descriptions of how a query's action starts and how it ends."""

    start: str
    end: str
