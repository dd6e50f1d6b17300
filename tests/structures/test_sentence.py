import pytest

from mmground.structures.sentence import Parse, split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The man’s T-shirt, red.", ["the", "man", "'s", "t", "shirt", "red"]),
        ("Женщина идёт!", ["женщина", "идёт"]),
        ("लड़की चलती है।", ["लड़की", "चलती", "है"]),
        ("Cafe\u0301", ["caf\u00e9"]),
        ("{0} <b>", ["0", "b"]),
        (" ?! ", []),
    ],
)
def test_split_words(text, words):
    assert split_words(text) == words


def test_with_actions_keeps_the_subject_and_a_run():
    parse = Parse("The man", "man", ("stands up", "turns", "waves"))
    assert parse.with_actions(1, 2) == "The man turns."
    assert parse.with_actions(0, 2) == "The man stands up and turns."
    assert parse.with_actions(0, 3) == "The man stands up, turns and waves."
