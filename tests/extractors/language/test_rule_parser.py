import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmground.extractors.language import RuleParser, content_words, lexicon
from mmground.structures.sentence import Parse, split_words

# Sentence, then "subject / head / action | action".
CASES = {
    "The lady in a grey coat sits up , then waves and leaves .": (
        "The lady in a grey coat/lady/sits up|waves|leaves"
    ),
    "The man in white walks to the bus.": "The man in white/man/walks to the bus",
    "The boy with it in his hands steps back.": "The boy with it in his hands/boy/steps back",
    "The girl holding a cup turns and hands it to him.": (
        "The girl holding a cup/girl/turns|hands it to him"
    ),
    "The man shakes his head and hands, and puts a hat and gloves on the bed.": (
        "The man/man/shakes his head and hands|puts a hat and gloves on the bed"
    ),
    "The sits woman stood up and goes out.": "The sits woman/woman/stood up|goes out",
    "The man who is wearing a hat walks away": "The man who is wearing a hat/man/walks away",
    "the man who opens the gate": "the man/man/opens the gate",
    "The man in a cap trots to the gate and unbolts it.": (
        "The man in a cap/man/trots to the gate|unbolts it"
    ),
    "The nurse sits while talking, then she slowly stands.": (
        "The nurse/nurse/sits while talking|slowly stands"
    ),
    "In the yard, a man digs. He rests.": "a man/man/digs|rests",
    "Holding a rope, the boy jumps.": "the boy/boy/jumps",
    "Two men shake hands": "Two men/men/shake hands",
    "one of the kids waves": "one of the kids/kids/waves",
    "The man's dog runs": "The man's dog/dog/runs",
    "a black and white cat sleeps": "a black and white cat/cat/sleeps",
    "there is a stop sign behind a tall man.": "a stop sign/sign/behind a tall man",
    "there is a boy in red riding a horse.": "a boy in red/boy/riding a horse",
    "there is a cup in front of a cat.": "a cup/cup/in front of a cat",
    "an adult in pink waves hand to a baby.": "an adult in pink/adult/waves hand to a baby",
    "who does the tall boy speak to?": "who//does the tall boy speak to",
    "what's behind the piano?": "what's//behind the piano",
    "which dog barks?": "which dog/dog/barks",
    "person turn a light on.": "person/person/turn a light on",
    "person they start sneezing.": "person/person/start sneezing",
    "person putting a hat on a peg.": "person/person/putting a hat on a peg",
    "a black feathered swan": "a black feathered swan/swan/",
    "a goat in the meadow": "a goat in the meadow/goat/",
    "a girl in a red dress spinning": "a girl in a red dress/girl/spinning",
    "Find the red car": "the red car/car/",
    "Where is the black swan?": "the black swan/swan/",
    "when does the man in red open the door?": "the man in red/man/open the door",
    "When the bell rings, a dog barks": "a dog/dog/barks",
    "is there a swan on the lake?": "a swan/swan/on the lake",
    "can you find the moment when a swan dives": "a swan/swan/dives",
    "This is a video of a dog running": "a dog/dog/running",
    "track runners cross the line": "track runners/runners/cross the line",
    "player 23 shoots": "player 23/player/shoots",
    "<p class='x'><b>a black swan</b>&nbsp;</p>": "a black swan/swan/",
    "<swan>": "swan/swan/",
    "a swan <|endoftext|>": "a swan/swan/",
    "a swan {0} {text} %s": "a swan {0} {text} %s/swan/",
    "a swan (large) dives": "a swan (large/swan/dives",
    "swan: black": "swan: black/swan/",
    "opens the door": "opens the door//",
    "He waves.": "He//waves",
    "": "something//",
    "लड़की चलती है": "लड़की चलती है/है/",
    "?!": "?!//",
}


@pytest.mark.parametrize("sentence", CASES)
def test_parse(sentence):
    subject, head, actions = CASES[sentence].split("/")
    expected = Parse(subject, head, tuple(filter(None, actions.split("|"))))
    assert RuleParser().parse([sentence]) == [expected]


WORDS = sorted(lexicon.FUNCTION_WORDS | {"man", "hands", "red", "walks", "holding", "left", "İ"})
WORDS += ["find", "video", "<b>", "(", "23", "猫"]


@given(st.lists(st.text() | st.lists(st.sampled_from(WORDS)).map(" ".join), min_size=20))
def test_any_text_gives_a_subject_and_only_its_own_words(sentences):
    for sentence, parse in zip(sentences, RuleParser().parse(sentences), strict=True):
        assert parse.subject.strip()
        assert not parse.head or parse.head in split_words(parse.subject)
        if split_words(sentence):
            position = 0
            for phrase in (parse.subject, *parse.actions):
                position = sentence.index(phrase, position) + len(phrase)


def test_a_very_long_sentence_keeps_every_action():
    [parse] = RuleParser().parse(["The man " + "turns, then " * 20_000 + "stops."])
    assert parse.actions == ("turns",) * 20_000 + ("stops",)


def test_content_words():
    words = split_words("The man's red dog is slowly walking to him, and 猫")
    kept = [word for word, content in zip(words, content_words(words), strict=True) if content]
    assert kept == ["man", "red", "dog", "walking", "猫"]
    assert content_words(["The", ",", ""]) == [False] * 3
