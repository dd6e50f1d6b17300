"""A parser of English descriptions that needs only word lists."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from mmground.extractors.language import lexicon as lex
from mmground.extractors.language.base import Parser
from mmground.extractors.language.nouns import KINDS
from mmground.registry import EXTRACTORS
from mmground.structures.sentence import WORD, Parse, split_words

_TOKEN = re.compile(rf"{WORD}(?:(?:[-/'’]|(?<=\d)[.,](?=\d)){WORD})*|['’]s\b|[,;.!?&]")
_OBJECT_STARTS = lex.DETERMINERS | lex.PRONOUNS
_BEFORE_NOUNS = (lex.DETERMINERS - {"her"}) | lex.word_set("'s of in with without wearing")
_PHRASE_ENDS = lex.PREPOSITIONS | lex.PARTICLES | lex.RELATIVES | lex.ATTIRE | lex.AUXILIARIES
_AFTER_VERBS = _OBJECT_STARTS | lex.PARTICLES | lex.PREPOSITIONS
_FILLERS = lex.CONNECTORS | lex.ADVERBS
_NOT_VERBS = lex.FUNCTION_WORDS | lex.MODIFIERS | lex.GARMENTS | KINDS.keys()
# Tags, a chat's markers and HTML's entities are no words.
_MARKUP = re.compile(r"</?\w+(?:\s+[\w-]+=[^<>]*| ?/?)>|<\|\w+\|>|&#?\w+;")
# Between two words, the start of an aside: "a swan (large)", "swan: black".
_ASIDE = re.compile(r"[(\[{:–—]| -+ |%$")
# What people say before the description itself. Each word is followed by one space.
_LEAD_IN = re.compile(
    r"""(please[ ]|(can|could)[ ]you[ ])*
    ((find|show|locate|track)[ ](me[ ])?|(look|search)[ ]for[ ])?
    (   (an?[ ]|the[ ])?(video|clip|footage|shot|scene|photo|picture|image)s?[ ](of|showing)[ ]
      | (an?[ ]|the[ ])?(video|clip|footage|shot|scene|moment|part|time)s?[ ]
        (when|where|in[ ]which)[ ]
      | (when|where|why|how)('s)?[ ]((is|are|was|were|does|do|did)[ ])?
    )?""",
    re.VERBOSE,
)


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class RuleParser(Parser):
    """Cuts a sentence at its main verb, and again wherever a connector leads to another verb.

    >>> RuleParser().parse(["The man in blue stands up, then waves."])
    [Parse(subject='The man in blue', head='man', actions=('stands up', 'waves'))]
    """

    def parse(self, sentences: Sequence[str]) -> list[Parse]:
        parses = {text: _Sentence(text).parse() for text in dict.fromkeys(sentences)}
        return [parses[text] for text in sentences]


class _Sentence:
    """A sentence's tokens. Every position is a token's index, and ranges are half-open."""

    def __init__(self, text: str) -> None:
        self.text = text
        bare = _MARKUP.sub(lambda markup: " " * len(markup[0]), text)
        self.tokens = list(_TOKEN.finditer(bare if split_words(bare) else text))
        self.size = len(self.tokens)
        # The padding is what looking past either end finds.
        self.words = [token[0].lower().replace("’", "'") for token in self.tokens] + [""] * 3

    def parse(self) -> Parse:
        start, existential = self.subject_start()
        head, phrase_end = self.noun_phrase(start)
        verb = self.relation(phrase_end) if existential else self.main_verb(phrase_end)
        if not head and self.words[start] in lex.QUESTION_WORDS:
            verb = phrase_end
        subject_end = verb
        while subject_end > phrase_end and self.words[subject_end - 1] in lex.ADVERBS:
            subject_end = verb = subject_end - 1
        while subject_end > phrase_end and self.leads_to_verb(subject_end - 1):
            subject_end -= 1
        subject = self.quote(start, subject_end)
        if not subject:
            return Parse(self.quote(0, self.size) or self.text.strip() or "something", "", ())
        return Parse(subject, head, self.actions(verb))

    def quote(self, start: int, stop: int) -> str:
        """The text as it was typed, without connectors at either end."""
        kept = [i for i in range(start, stop) if self.words[i] not in lex.CONNECTORS]
        return self.text[self.tokens[kept[0]].start() : self.tokens[kept[-1]].end()] if kept else ""

    def leads_to_verb(self, i: int) -> bool:
        return self.words[i] in lex.RELATIVES or self.words[i] in lex.SUBJECT_PRONOUNS

    def subject_start(self) -> tuple[int, bool]:
        """Where the subject starts, and whether "there is" comes before it."""
        words, i = self.words, 0
        opens_clause = self.form(0) == "ing" and words[1] in _AFTER_VERBS
        if (opens_clause or words[0] in lex.PREPOSITIONS or words[0] == "when") and "," in words:
            comma = words.index(",")
            i = 0 if self.is_finite(comma + 1) else comma
        while words[i] in _FILLERS and words[i] != "first":
            i += 1
        i = self.after_lead_in(i)
        if words[i] == "there's" or (words[i] == "there" and words[i - 1] in lex.AUXILIARIES):
            return i + 1, True
        if words[i] in ("there", "this", "here") and words[i + 1] in lex.AUXILIARIES:
            return self.after_lead_in(i + 2), True
        if words[i] in lex.AUXILIARIES and words[i + 1] == "there":
            return i + 2, True
        return i, False

    def after_lead_in(self, start: int) -> int:
        """Skips "find the moment when", "a video of", "where is" and the like."""
        lead_in = _LEAD_IN.match(" ".join(self.words[start:]))
        assert lead_in  # Each of its parts is optional.
        stop = start + lead_in[0].count(" ")
        # A lone word may be the subject's own, as in "track runners".
        is_request = stop > start + 1 or self.words[start] in lex.QUESTION_WORDS
        return stop if is_request or self.words[stop] in lex.ARTICLES else start

    def noun_phrase(self, start: int) -> tuple[str, int]:
        """The head noun of the phrase at ``start``, and the position after it."""
        words, i = self.words, start
        if words[i] in lex.QUESTION_WORDS:
            names_kind = words[i] == "what" and words[i + 1] in KINDS
            if not names_kind and words[i] not in ("which", "whose"):
                return "", i + 1
            start = i = i + 1
        elif self.form(i) and words[i + 1] in _AFTER_VERBS:
            return "", start
        while i < self.size:
            if words[i] == "of" and words[i - 1] in lex.PORTIONS:
                start = i + 1
            elif self.ends_noun_phrase(i, start):
                break
            i += 1
        # The noun of "player 23" is not its last word.
        last = max((n for n in range(start, i) if lex.has_english_letters(words[n])), default=i - 1)
        if i == start or words[last] in lex.FUNCTION_WORDS:
            return "", i
        return [word for word in split_words(words[last]) if word != "'s"][-1], i

    def ends_noun_phrase(self, i: int, start: int) -> bool:
        before, word, after = self.words[i - 1], self.words[i], self.words[i + 1]
        if word in lex.AUXILIARIES and before not in lex.DETERMINERS:
            return True
        if i == start or before in lex.DETERMINERS or before in lex.CONNECTORS:
            return False
        gap = self.text[self.tokens[i - 1].end() : self.tokens[i].start()]
        if word in lex.CONNECTORS or _ASIDE.search(gap):  # "a black and white dog"
            return before not in lex.MODIFIERS
        if word in _PHRASE_ENDS or word in lex.SUBJECT_PRONOUNS or word in lex.ADVERBS:
            return True
        if word in lex.DETERMINERS or word in ("so", "than", "because", "or"):
            return True
        form = self.form(i)
        if before in KINDS and word in lex.MODIFIERS and after in _PHRASE_ENDS:
            return True  # "a car silver behind"
        if before in KINDS or before in lex.PRONOUNS:
            return bool(form) and (word not in KINDS or after in _OBJECT_STARTS)
        if after in KINDS and form != "s":  # "a young smiling girl"
            return False
        if before in lex.MODIFIERS:
            return form == "s" and not self.nouny(i) and after not in KINDS
        if form == "base" and self.nouny(i):  # "a stop sign"
            return after in _OBJECT_STARTS
        return bool(form) and not (self.nouny(i) and self.is_finite(i + 1))

    def form(self, i: int) -> str:
        """The verb form that a word may be: "base", "s", "past", "ing", or "" for none."""
        word = self.words[i]
        if word in lex.AUXILIARIES:
            return "s"
        if word in lex.VERB_FORMS:
            return lex.VERB_FORMS[word][1]
        if word in _NOT_VERBS or len(word) < 4:
            return ""
        # An unlisted word counts by its ending, when it has an object or follows a known noun.
        if self.words[i + 1] in _OBJECT_STARTS or self.words[i - 1] in KINDS:
            for ending, form in (
                ("ss", ""),
                ("'s", ""),
                ("s", "s"),
                ("ed", "past"),
                ("ing", "ing"),
            ):
                if word.endswith(ending):
                    return form
        return ""

    def nouny(self, i: int) -> bool:
        word = self.words[i]
        if word in lex.VERB_FORMS:
            return lex.VERB_FORMS[word][0] in lex.NOUNY_VERBS
        return word not in lex.AUXILIARIES

    def is_finite(self, i: int) -> bool:
        return self.form(i) == "s" and not self.nouny(i)

    def is_verb(self, i: int) -> bool:
        """Whether the words around a possible verb let it be one."""
        before, after, form = self.words[i - 1], self.words[i + 1], self.form(i)
        if not form or before in _BEFORE_NOUNS or before == "to" or self.words[i] in lex.ATTIRE:
            return False
        if after in _OBJECT_STARTS or self.words[i] in lex.AUXILIARIES:
            return True
        if self.nouny(i) and form in ("s", "base"):
            is_object = self.form(i - 1) in ("s", "base") and not self.nouny(i - 1)
            if is_object or before == "her" or self.is_finite(i + 1):
                return False
            if form == "s" and after in ("hand", "hands", "goodbye"):  # "in red waves hand to"
                return True
            if before in lex.MODIFIERS or form == "base":
                return before in KINDS or after in _AFTER_VERBS
        return form == "s" or before not in lex.MODIFIERS or after in _PHRASE_ENDS or not after

    def is_unlisted_verb(self, i: int) -> bool:
        """A guess, for where a connector shows that a verb came before: "trots to"."""
        before, word, after = self.words[i - 1], self.words[i], self.words[i + 1]
        modified = before in _BEFORE_NOUNS or before in lex.MODIFIERS
        return self.looks_like_verb(word) and not modified and after in _AFTER_VERBS

    @staticmethod
    def looks_like_verb(word: str) -> bool:
        return word.endswith("s") and not word.endswith(("ss", "'s")) and word not in _NOT_VERBS

    def main_verb(self, start: int) -> int:
        """The first finite verb outside a relative clause, or else the likeliest other verb."""
        fallbacks: dict[str, int] = {}
        in_relative = joined = False
        for i in range(start, self.size):
            word = self.words[i]
            if word in lex.RELATIVES or word in ("while", "as", "when"):
                in_relative = True
            elif self.is_verb(i):
                form = "relative" if in_relative else self.form(i)
                if form == "base" and i == start:
                    return i
                if form == "s":
                    if not joined:
                        return i
                    if not fallbacks:
                        return next(filter(self.is_unlisted_verb, range(start, i)), i)
                    break
                fallbacks.setdefault(form, i)
                in_relative = False
            joined = word in lex.CONNECTORS or (joined and word in lex.ADVERBS)
        if fallbacks.get("ing") == start and "past" not in fallbacks:
            return start
        finite = [fallbacks[form] for form in ("past", "base") if form in fallbacks]
        return min(finite or fallbacks.values(), default=self.size)

    def relation(self, start: int) -> int:
        """After "there is": the first verb or preposition that does not describe the subject."""
        for i in range(start, self.size):
            word, after = self.words[i], self.words[i + 1]
            describes = word in ("in", "with", "without", "of") and after != "front"
            placed = word in lex.PREPOSITIONS or word in lex.PARTICLES
            if (placed and not describes) or self.is_verb(i):
                return i
        return self.size

    def actions(self, start: int) -> tuple[str, ...]:
        actions, i = [], start + 1
        while i < self.size:
            if self.words[i] not in lex.CONNECTORS:
                i += 1
                continue
            stop = i
            while self.words[i] in _FILLERS or self.words[i] in lex.SUBJECT_PRONOUNS:
                i += 1
            if self.starts_action(i):
                actions.append(self.quote(start, stop))
                start = i
                while self.words[start - 1] in lex.ADVERBS:
                    start -= 1
        actions.append(self.quote(start, self.size))
        return tuple(action for action in actions if action)

    def starts_action(self, i: int) -> bool:
        """Whether the word after a connector is a verb, and not one more noun of a list."""
        before, word, after = self.words[i - 1], self.words[i], self.words[i + 1]
        if word in lex.ATTIRE or word in lex.MODIFIERS:
            return word in lex.VERB_FORMS and after in _OBJECT_STARTS and word not in lex.ATTIRE
        if before == "then" or before in lex.SUBJECT_PRONOUNS:
            return bool(self.form(i)) or self.looks_like_verb(word)
        if not self.form(i):
            return self.looks_like_verb(word) and after in lex.PARTICLES
        if word in ("hands", "dresses", "ties", "shoulders", "boxes"):
            return after in _OBJECT_STARTS or after in ("over", "out")
        return self.is_verb(i)
