"""Query expansion: an LLM describes how an action starts and how it ends."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar

from mmground.extractors.language import lexicon as lex
from mmground.extractors.language.llm import MAX_CHARACTERS, LLMTask, labelled_lines
from mmground.extractors.language.prompt import Prompt
from mmground.registry import EXTRACTORS
from mmground.structures.sentence import Expansion, split_words

# The user's turn is the paper's; the system's only asks for a form that can be read back.
PAPER_PROMPT = Prompt(
    system="Reply with exactly two lines:\nStart: <the beginning>\nEnd: <the ending>",
    user=(
        "Please describe the beginning and ending process in one sentence of the following action "
        "{text}\nThe description you generate cannot contain any objects that are not presented "
        "in the action."
    ),
    max_tokens=160,
)
# A model of a few hundred million weights follows examples, not instructions. "Starts to" keeps
# it from beginning with the opposite action.
SMALL_MODEL_PROMPT = Prompt(
    system="Describe the first and the last moment of the action.",
    user="Action: {text}",
    examples=[
        (
            "person lifts a key off the hook.",
            "Start: A person starts to reach for a key on the hook.\n"
            "End: The person is holding the key.",
        ),
        (
            "person is yawning.",
            "Start: A person starts to yawn.\nEnd: The person finishes yawning.",
        ),
        (
            "person drops a hat into the basket.",
            "Start: A person starts to lower a hat.\nEnd: The hat is in the basket.",
        ),
        (
            "person unlocks the gate.",
            "Start: A person starts to reach for the gate.\nEnd: The gate is unlocked.",
        ),
    ],
    max_tokens=64,
)
_SWITCHING = lex.word_set("turn switch flip flick")


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class QueryExpander(LLMTask):
    """Where no reply passes the checks, the query itself stands for its start and its end."""

    prompts: ClassVar[Mapping[str, Prompt]] = {
        "paper": PAPER_PROMPT,
        "small_model": SMALL_MODEL_PROMPT,
    }

    prompt: str | Mapping[str, Any] = "paper"

    def expand(self, queries: Sequence[str]) -> list[Expansion]:
        found = self.answers(queries, self._read, "keep the query as their start and end")
        return [each or Expansion(query, query) for query, each in zip(queries, found, strict=True)]

    def _read(self, query: str, reply: str) -> Expansion | None:
        start = end = ""
        for label, text in labelled_lines(reply, "start", "beginning", "end", "ending"):
            if label in ("start", "beginning"):
                start = start or text
            elif start:
                end = end or text
        first, last = split_words(start), split_words(end)
        if not first or not last or first == last or start.startswith("<"):
            return None
        if len(start + end) > MAX_CHARACTERS:  # From a server that ignores max_tokens.
            return None
        asked, told = _stems(query), _stems(f"{start} {end}")
        # Words cannot be matched across languages.
        unrelated = query.isascii() and not (asked & told) - lex.FUNCTION_WORDS
        if unrelated or (told - asked) & self._example_nouns or _reverses(asked, start, end):
            return None
        return Expansion(start, end)

    @cached_property
    def _example_nouns(self) -> set[str]:
        """What a small model may copy from the prompt's examples into a reply."""
        stems = _stems(" ".join(example for example, _ in self.chat.examples))
        return stems - lex.FUNCTION_WORDS - lex.VERB_FORMS.keys() - {"person"}


def _stems(text: str) -> set[str]:
    return set(map(lex.stem, split_words(text)))


def _reverses(asked: set[str], start: str, end: str) -> bool:
    """Whether an opening or a switching runs the wrong way, as "the light turns off" may."""
    opposites = [({"open"}, {"close", "shut"})]
    if asked & _SWITCHING:
        opposites.append(({"on"}, {"off"}))
    # Only doing the opposite is wrong at the start: "reaches for the closed door" is right.
    words = split_words(start)
    done_first = {
        lex.stem(word)
        for before, word in pairwise(words)
        if before == "to" or word.endswith(("s", "ing"))
    }
    for one, other in (*opposites, *(pair[::-1] for pair in opposites)):
        for told in (done_first, _stems(end)):
            if asked & one and not asked & other and told & other and not told & one:
                return True
    return False
