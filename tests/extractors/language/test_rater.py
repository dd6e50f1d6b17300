import json
import runpy
import sys
from pathlib import Path

import pytest
from helpers_language import chat_server, completion

from mmground.extractors.language.rater import _read_rating, similar_pairs

QUERIES = [
    "a person opens the door",
    "person opening a door",
    "Person opening a door.",
    "a dog eats food",
    "the dog is eating some food",
    "someone sneezes",
]


def test_pairs_are_similar_distinct_and_independent_of_order():
    pairs = similar_pairs(QUERIES, 100)
    assert sorted(map(sorted, pairs)) == [QUERIES[3:5], QUERIES[:2]]
    assert similar_pairs(QUERIES[::-1], 1) == pairs[:1]


@pytest.mark.parametrize(
    ("reply", "rating"),
    [
        ("**Relevance:** 4/5\nConsistency score: 2.5", (4, 2.5)),
        ("Relevance: 0 (poor)\nConsistency: 0", (0, 0)),
        ("Relevance: 4/10\nConsistency: 3", None),
        ("Relevance: 45\nConsistency: 3", None),
        ("Relevance: 4", None),
    ],
)
def test_read_rating(reply, rating):
    assert _read_rating("", reply) == rating


def test_the_tool_prints_mean_scores(tmp_path, monkeypatch, capsys):
    def respond(text):
        if text.startswith("Please describe"):
            return completion("Start: A person or dog nears.\nEnd: It is done.")
        assert "It is done." in text
        return completion(f"Relevance: {5 if 'door' in text else 2}\nConsistency: 1")

    ann, config = tmp_path / "rows.jsonl", tmp_path / "config.py"
    ann.write_text("".join(json.dumps({"query": query, "vid": "v"}) + "\n" for query in QUERIES))
    with chat_server(respond) as server, pytest.raises(SystemExit, match="0"):
        llm = {"type": "EndpointLLM", "model": "writer", "url": server.url}
        config.write_text(f"front_end = dict(expander=dict(type='QueryExpander', llm={llm}))")
        arguments = [config, "--ann", ann, "--judge", "judge", "--url", server.url]
        monkeypatch.setattr(sys, "argv", ["rate_expansions.py", *map(str, arguments)])
        tool = Path(__file__).parents[3] / "tools/rate_expansions.py"
        runpy.run_path(str(tool), run_name="__main__")
    assert json.loads(capsys.readouterr().out) == {
        "relevance": 3.5,
        "consistency": 1,
        "pairs": 2,
        "rated": 2,
        "unexpanded": 0,
    }
