"""Sentences taken apart by an LLM."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from typing import Any, ClassVar

from mmground.extractors.language import lexicon as lex
from mmground.extractors.language.base import Parser
from mmground.extractors.language.llm import LLMTask, labelled_lines
from mmground.extractors.language.prompt import Prompt
from mmground.extractors.language.rule_parser import RuleParser
from mmground.registry import EXTRACTORS
from mmground.structures.sentence import Parse, split_words

PROMPT = Prompt(
    system=(
        "Split the sentence into its subject with all that describes it, the subject's noun, and "
        "its actions in order. Copy the sentence's words exactly, and leave out only the words "
        "that join actions."
    ),
    examples=[
        (
            "The old man in a grey coat gets up, then walks to the window and waves.",
            "Subject: The old man in a grey coat\nNoun: man\n"
            "Actions: gets up | walks to the window | waves",
        ),
        (
            "there is a brown horse behind a fence on the farm.",
            "Subject: a brown horse\nNoun: horse\nActions: behind a fence on the farm",
        ),
        (
            "what does the girl in pink pull in the yard?",
            "Subject: what\nNoun: none\nActions: does the girl in pink pull in the yard",
        ),
        ("a small striped fish", "Subject: a small striped fish\nNoun: fish\nActions: none"),
        (
            "an adult with a scarf is next to a bench outdoors.",
            "Subject: an adult with a scarf\nNoun: adult\nActions: is next to a bench outdoors",
        ),
        (
            "The woman holding a tray turns around and nods to the waiter.",
            "Subject: The woman holding a tray\nNoun: woman\n"
            "Actions: turns around | nods to the waiter",
        ),
    ],
    max_tokens=160,
)


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class LLMParser(LLMTask, Parser):
    """Where no reply passes the checks, ``RuleParser`` splits the sentence."""

    prompts: ClassVar[Mapping[str, Prompt]] = {"default": PROMPT}

    prompt: str | Mapping[str, Any] = "default"

    def parse(self, sentences: Sequence[str]) -> list[Parse]:
        found = self.answers(sentences, read_parse, "are split by rules")
        rules = RuleParser()
        return [
            parse or rules.parse([sentence])[0]
            for sentence, parse in zip(sentences, found, strict=True)
        ]


def read_parse(sentence: str, reply: str) -> Parse | None:
    """The reply's parse, if it has the sentence's words in order, adds none and skips no action."""
    lines = labelled_lines(reply, "subject", "noun", "actions")
    if [label for label, _ in lines] != ["subject", "noun", "actions"]:
        return None
    subject, noun, listed = (text.strip(" .,;?!") for _, text in lines)
    parts = [] if listed.lower() == "none" else listed.split("|")
    actions = tuple(part.strip(" .,;?!") for part in parts if split_words(part))
    subject_words = split_words(subject)
    # A model may give a phrase for the noun: "the old man in black".
    named = dropwhile(lex.DETERMINERS.__contains__, split_words(noun))
    *_, head = "", *takewhile(lambda word: word not in lex.FUNCTION_WORDS | {"none"}, named)
    if not subject_words or (head and head not in subject_words):
        return None
    if not _in_order(split_words(sentence), [subject_words, *map(split_words, actions)]):
        return None
    return Parse(subject, head, actions)


def _in_order(words: list[str], phrases: list[list[str]]) -> bool:
    """Whether the phrases are unbroken runs of ``words``, with only function words after each."""
    starts = set(range(len(words)))
    for phrase in phrases:
        ends = [i + len(phrase) for i in starts if words[i : i + len(phrase)] == phrase]
        starts = set()
        for i in ends:
            while i not in starts:
                starts.add(i)
                i += i < len(words) and words[i] in lex.FUNCTION_WORDS
    return len(words) in starts
