"""An LLM as the judge of expansions (section 4.5 of the query expansion paper)."""

import json
import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from mmground.extractors.language import lexicon as lex
from mmground.extractors.language.llm import LLMTask, labelled_lines
from mmground.extractors.language.prompt import Prompt
from mmground.registry import EXTRACTORS
from mmground.structures.sentence import Expansion, split_words

PROMPT = Prompt(
    system=(
        "You get two similar video queries as JSON, each with descriptions of how its action "
        "starts and ends. Score the pair from 0 (very poor) to 5 (excellent) for relevance (do the "
        "descriptions fit their own query?) and consistency (do both put the start and the end at "
        "the same points of the action?). Reply with exactly two lines:\n"
        "Relevance: <score>\nConsistency: <score>"
    ),
    user="{text}\nGive the two lines, Relevance and Consistency, each with a score from 0 to 5.",
    max_tokens=48,
)


class Rating(NamedTuple):
    """From 0 (very poor) to 5 (excellent)."""

    relevance: float
    consistency: float


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class ExpansionRater(LLMTask):
    """The judge is not told which model wrote the expansions."""

    prompts: ClassVar[Mapping[str, Prompt]] = {"default": PROMPT}

    prompt: str | Mapping[str, Any] = "default"

    def rate(
        self, pairs: Sequence[tuple[str, str]], expansions: Mapping[str, Expansion]
    ) -> list[Rating | None]:
        """A rating for each pair of queries; None where the judge gave no usable scores."""
        shown = [[{"query": q, **expansions[q]._asdict()} for q in pair] for pair in pairs]
        texts = [json.dumps(pair, ensure_ascii=False) for pair in shown]
        return self.answers(texts, _read_rating, "are left unrated")


def _read_rating(text: str, reply: str) -> Rating | None:
    scores = {}
    for label, value in labelled_lines(reply, *Rating._fields):
        score = re.match(r"(\d+(?:\.\d+)?)(?: ?(?:/|out of) ?(\d+))?", value)
        if score and float(score[1]) <= 5 and score[2] in (None, "5"):
            scores[label] = float(score[1])
    return Rating(**scores) if len(scores) == len(Rating._fields) else None


def similar_pairs(queries: Sequence[str], count: int) -> list[tuple[str, str]]:
    """Up to ``count`` pairs: a drawn query, and the unused one nearest in its content words.

    The same queries give the same pairs, so that expanders are compared on equal terms.
    """
    distinct = {tuple(split_words(query)): query for query in sorted(queries)}
    unused = [
        (query, set(map(lex.stem, words)) - lex.FUNCTION_WORDS) for words, query in distinct.items()
    ]
    random.Random(0).shuffle(unused)
    pairs: list[tuple[str, str]] = []
    while len(unused) > 1 and len(pairs) < count:
        query, stems = unused.pop()
        overlaps = [len(stems & other) / (len(stems | other) or 1) for _, other in unused]
        if (best := max(overlaps)) >= 0.5:
            pairs.append((query, unused.pop(overlaps.index(best))[0]))
    return pairs
