"""What to ask a detector for."""

from itertools import groupby

from mmground.extractors.language import compatible
from mmground.extractors.language import lexicon as lex
from mmground.extractors.language.nouns import KINDS
from mmground.structures.sentence import Parse, split_words

#: OWL-ViT may score a person 0.5 under one of these and 0.05 under another that is as true.
PEOPLE = ("person", "man", "woman", "boy", "girl")
#: Nouns that between them name most other things that people ask about.
THINGS = tuple("object animal bird vehicle car furniture food bag toy ball device".split())  # noqa: SIM905

_ALSO_PEOPLE = lex.word_set(
    """someone somebody he she they athlete biker climber cyclist dancer motorcyclist passenger
    pedestrian runner singer skateboarder skater skier snowboarder surfer swimmer"""
)
PERSON_NOUNS = _ALSO_PEOPLE | {noun for noun in KINDS if compatible(noun, "person")}
_NO_THINGS = lex.word_set("left right front side middle camera") | lex.ATTIRE | lex.FUNCTION_WORDS
_MAX_MENTIONS = 6


def sought_nouns(parse: Parse) -> tuple[str, ...]:
    """The subject's noun. Anyone is sought as all people are, and then told from the others.

    >>> [sought_nouns(Parse(f"The {noun}", noun, ()))[0] for noun in ("swan", "lady", "")]
    ['swan', 'person', 'person']
    """
    head = parse.head
    if not head:
        return THINGS if split_words(parse.subject)[:1] in (["what"], ["something"]) else PEOPLE
    return PEOPLE if {head, lex.stem(head)} & PERSON_NOUNS else (head,)


def mentions(parse: Parse) -> list[str]:
    """The other things that a sentence names: what the subject wears, holds or is at.

    >>> mentions(Parse("A man in a red hat", "man", ("rides a horse to the left", "waves")))
    ['red hat', 'horse']
    """
    subject = split_words(parse.subject)
    after_head = subject[subject.index(parse.head) + 1 :] if parse.head in subject else []
    found = []
    for words in (after_head, *map(split_words, parse.actions)):
        opened = False
        for is_gap, run in groupby(words, _NO_THINGS.__contains__):
            phrase = list(run)
            # A run that follows no article or preposition is a verb, and one of colours no thing.
            if not is_gap and opened and phrase[-1] not in lex.MODIFIERS:
                found.append(" ".join(phrase))
            opened = is_gap and phrase[-1] not in lex.AUXILIARIES
    return list(dict.fromkeys(found))[:_MAX_MENTIONS]
