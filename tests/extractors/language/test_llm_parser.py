import pytest
from helpers_language import ScriptedLLM

from mmground.extractors.language import LLMParser
from mmground.extractors.language.llm_parser import PROMPT, read_parse
from mmground.structures.sentence import Parse

SENTENCE = "The tall man gets up, then waves and leaves."


def reply(subject="The tall man", noun="man", actions="gets up | waves | leaves"):
    return f"Subject: {subject}\nNoun: {noun}\nActions: {actions}"


def test_reads_a_reply_in_markdown():
    text = "Sure:\n- **Subject:** The tall man\n- **Noun**: Man\n- Actions: gets up|waves|leaves."
    assert read_parse(SENTENCE, text) == Parse(
        "The tall man", "man", ("gets up", "waves", "leaves")
    )


@pytest.mark.parametrize(
    "text",
    [
        reply(subject="The tall man in blue"),
        reply(subject="The man"),
        reply(subject=""),
        reply(noun="woman"),
        reply(actions="waves | gets up | leaves"),
        reply(actions="gets up | leaves"),
        reply(actions="gets up | waves"),
        reply(actions="gets up | waves | waves | leaves"),
        reply(actions="none"),
        "I cannot help with that.",
    ],
)
def test_refuses_added_moved_and_lost_words(text):
    assert read_parse(SENTENCE, text) is None


def test_a_phrase_given_for_the_noun_is_cut_to_its_head():
    text = reply("the old man in black", "the old man in black", "sits")
    assert read_parse("the old man in black sits", text).head == "man"


def test_the_prompt_s_examples_pass_the_checks():
    heads = [read_parse(*example).head for example in PROMPT.examples]
    assert heads == ["man", "horse", "", "fish", "adult", "woman"]


def test_retries_then_falls_back_to_rules_and_says_so(caplog, capsys):
    good = reply(actions="gets up | waves and leaves")
    parser = LLMParser(llm=ScriptedLLM(script={SENTENCE: ["?", good], "a dog runs": ["?"]}))
    assert parser.parse([SENTENCE, "a dog runs", "a dog runs"]) == [
        Parse("The tall man", "man", ("gets up", "waves and leaves")),
        *[Parse("a dog", "dog", ("runs",))] * 2,
    ]
    assert parser.fallbacks == 1
    assert "1 of 2 texts" in caplog.text
    assert capsys.readouterr().out == ""
