import pytest
from helpers_language import ScriptedLLM

from mmground.extractors.language import QueryExpander
from mmground.extractors.language.expander import PAPER_PROMPT, SMALL_MODEL_PROMPT


def expand(query, *replies):
    expander = QueryExpander(llm=ScriptedLLM(script={query: replies}), prompt="small_model")
    return expander.expand([query])[0], expander.fallbacks


@pytest.mark.parametrize(
    "reply",
    [
        "Start: A hand nears the closed door.\nEnd: The door is open.",
        "Start: A hand nears the closed door. End: The door is open.",
        "Here is the beginning and ending process:\n\n**Beginning:** A hand nears the closed door."
        "\n\n**Ending process:**\nThe door is open.\n\nI hope this helps!",
        '```json\n{"start": "A hand nears the closed door.", "end": "The door is open."}\n```',
    ],
)
def test_reads_the_forms_that_models_write(reply):
    expected = ("A hand nears the closed door.", "The door is open.")
    assert expand("person opens a door", reply) == (expected, 0)


@pytest.mark.parametrize(
    ("query", "reply"),
    [
        ("person turn a light on", "Start: A person flips a switch.\nEnd: The light turns off."),
        ("person closes a box", "Start: A person opens a box.\nEnd: The box is closed."),
        ("person opens a box", "Start: A person holds a box.\nEnd: The box is shut."),
        ("person tidies up", "Start: A person bends.\nEnd: The hats are in the basket."),
        ("person smiles", "Start: A person smiles.\nEnd: a person smiles"),
        ("person smiles", "Start: A person smiles."),
        ("person smiles", "Start: <the person's beginning>\nEnd: <the ending>"),
        ("person smiles", "Start: The sun rises.\nEnd: The sun sets."),
        ("person smiles", ""),
    ],
)
def test_a_bad_reply_leaves_the_query(query, reply):
    assert expand(query, reply) == ((query, query), 1)


@pytest.mark.parametrize(
    ("query", "start", "end"),
    [
        ("person turn a light on", "The light is off.", "The light is on."),
        ("person opens and closes a box", "A person opens a box.", "The box is closed."),
        ("person takes hats", "A person sees a hat.", "The person has the hat."),
        ("男人开门", "A man reaches out.", "The door is open."),
    ],
)
def test_a_good_second_reply_is_taken(query, start, end):
    assert expand(query, "?", f"Start: {start}\nEnd: {end}") == ((start, end), 0)


def test_the_default_is_the_paper_s_prompt():
    user = QueryExpander(llm=ScriptedLLM()).chat.messages("person eats")[-1]["content"]
    assert user.startswith("Please describe the beginning and ending process in one sentence")
    assert "person eats" in user


def test_named_prompts_keep_their_keys():
    # Checkpoints record a prompt by name, and users' reply files by key. New words, new name.
    assert SMALL_MODEL_PROMPT.key == "2e5c15aa7a4d"
    assert PAPER_PROMPT.key == "6760f403190a"
