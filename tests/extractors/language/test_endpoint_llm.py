import itertools
import logging
import threading
import time
import traceback
from email.utils import formatdate

import pytest
from helpers_language import chat_server, completion

from mmground.errors import UserError
from mmground.extractors.language import EndpointLLM, QueryExpander, endpoint_llm
from mmground.extractors.language.prompt import Prompt

KEY = "sk-made/up-0123456789"


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("MMGROUND_API_KEY", f"{KEY}\n")


@pytest.fixture
def waits(monkeypatch):
    """The pauses between requests, recorded and not waited for."""
    asked = []

    class Hasty(threading.Event):
        def wait(self, timeout):
            asked.append(timeout)
            return self.is_set()

    monkeypatch.setattr(endpoint_llm, "Event", Hasty)
    return asked


def ask(url, texts, **settings):
    llm = EndpointLLM(model="m", url=url, **{"backoff": 0, "retries": 2} | settings)
    return llm.ask(Prompt(max_tokens=9), texts, lambda text, reply: reply or None)


def shout(text):
    return completion(text.upper())


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_request(ending):
    answers = iter([completion("cut", "length"), completion("cut", "length"), completion(" fine ")])
    with chat_server(lambda text: next(answers)) as server:
        assert ask(server.url + ending, ["猫"]) == ["fine"]
    first = server.requests[0]
    assert (first["path"], first["model"], first["max_tokens"]) == ("/v1/chat/completions", "m", 9)
    assert first["messages"] == [{"role": "user", "content": "猫"}]
    assert first["headers"]["Authorization"] == f"Bearer {KEY}"
    assert [request["temperature"] for request in server.requests] == [0, 0.7, 0.7]


def test_requests_run_together_but_no_more_than_asked():
    together, active, most = threading.Barrier(3), set(), []

    def respond(text):
        active.add(text)
        most.append(len(active))
        together.wait(10)
        active.remove(text)
        return shout(text)

    with chat_server(respond) as server:
        assert ask(server.url, list("abcdefghi"), concurrency=3) == list("ABCDEFGHI")
    assert max(most) == 3


def drip():
    while True:
        time.sleep(0.02)
        yield " "


FAULTS = {
    "answered 429": lambda: (429, {}, "slow down"),
    "answered 500": lambda: (500, {}, "oops"),
    "other than a chat completion": lambda: (200, {}, "<html>"),
    "something other": lambda: (200, {}, '{"choices": [{"message": {"content": [1]}}]}'),
    "more than": lambda: (200, {}, itertools.repeat("x" * 2**16)),
    "cannot be reached": lambda: None,
    "no answer": lambda: time.sleep(0.8),
    "gave no answer": lambda: (200, {}, drip()),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_lasting_fault_stops_the_run_and_loses_no_reply(fault):
    settings = {"concurrency": 1, "timeout": 0.5, "retries": 0}
    with (
        chat_server(lambda text: FAULTS[fault]() if text == "c" else shout(text)) as server,
        pytest.raises(UserError, match=fault),
    ):
        ask(server.url, list("abcd"), **settings)
    answers = iter([FAULTS[fault], lambda: shout("c"), lambda: shout("d")])
    with chat_server(lambda text: next(answers)()) as server:
        assert ask(server.url, list("abcd"), **settings | {"retries": 1}) == list("ABCD")
    assert [request["messages"][0]["content"] for request in server.requests] == list("ccd")


def test_a_reply_in_flight_is_saved_when_another_request_fails():
    both = threading.Barrier(2)

    def respond(text):
        both.wait(10)
        return (404, {}, "") if text == "a" else time.sleep(0.1) or shout(text)

    with chat_server(respond) as server, pytest.raises(UserError, match="404"):
        ask(server.url, ["a", "b"])
    assert ask(None, ["b"]) == ["B"]


def test_pauses_double_and_keep_to_retry_after(waits):
    later = formatdate(time.time() + 100, usegmt=True)
    answers = [(503, {"Retry-After": value}, "") for value in ("soon", "nan", "30", later)]
    answers = iter([*answers, shout("a")])
    with chat_server(lambda text: next(answers)) as server:
        assert ask(server.url, ["a"], backoff=1, retries=4) == ["A"]
    assert 1 <= waits[0] <= 1.5
    assert 2 <= waits[1] <= 3
    assert waits[2] == 30
    assert 60 < waits[3] <= 100


def test_a_very_long_pause_is_left_to_the_user(waits):
    with (
        chat_server(lambda text: (429, {"Retry-After": "86400"}, "")) as server,
        pytest.raises(UserError, match="86400 s"),
    ):
        ask(server.url, ["a"])
    assert waits == []


def test_one_refused_text_falls_back_but_a_refused_model_stops():
    with chat_server(lambda text: (400, {}, "filter") if text == "a" else shout(text)) as server:
        assert ask(server.url, ["a", "b"]) == [None, "B"]
    with (
        chat_server(lambda text: (400, {}, "no such model")) as server,
        pytest.raises(UserError, match="no such model"),
    ):
        ask(server.url, ["c"])


@pytest.mark.parametrize(
    "blank", [completion(None), completion("", "length"), completion("<think>\nso\nI", "length")]
)
def test_one_blank_reply_falls_back_but_a_blank_endpoint_stops_and_is_not_remembered(blank):
    with chat_server(lambda text: blank) as server, pytest.raises(UserError, match="empty replies"):
        ask(server.url, ["a", "b"])
    with chat_server(lambda text: blank if text == "a" else shout(text)) as server:
        assert ask(server.url, ["a", "b"]) == [None, "B"]


@pytest.mark.parametrize(
    ("thoughts", "more", "expected"),
    [
        ("<think>\nStart: a dog?\nEnd: not sure\n</think>\n", "", ("A dog bends.", "It sits.")),
        ("Start: a dog?\nEnd: not sure\n</think>\n", "", ("A dog bends.", "It sits.")),
        ("", " It sits." * 999, ("a dog sits", "a dog sits")),
    ],
    ids=["thoughts", "thoughts opened by the template", "endless"],
)
def test_drafts_and_endless_replies_are_no_expansion(thoughts, more, expected):
    reply = completion(f"{thoughts}Start: A dog bends.\nEnd: It sits.{more}")
    with chat_server(lambda text: reply) as server:
        expander = QueryExpander(llm=EndpointLLM(model="m", url=server.url))
        assert expander.expand(["a dog sits"]) == [expected]


@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_an_echoed_key_is_kept_out_of_errors_logs_and_files(status, cache_dir, caplog):
    caplog.set_level(logging.DEBUG)
    echo = f"{KEY} {KEY.replace('/', chr(92) + '/')} " + "x" * 270 + KEY
    with chat_server(lambda text: (status, {}, completion(KEY)[2] if status == 200 else echo)) as s:
        try:
            seen = str(ask(s.url, ["a"]))
        except UserError:
            seen = traceback.format_exc()
        llm = EndpointLLM(model="m", url=s.url)
    stored = "".join(file.read_text() for file in cache_dir.rglob("*.jsonl"))
    assert "[key]" in seen or "MMGROUND_API_KEY" in seen
    assert "sk-made" not in f"{seen}{stored}{caplog.text}{llm}{vars(llm)}"
    assert "127.0.0.1" not in f"{stored}{llm.settings()}"


def test_a_malformed_key_is_refused_unseen(monkeypatch):
    monkeypatch.setenv("MMGROUND_API_KEY", "sk-made\nup")
    with chat_server(shout) as server, pytest.raises(UserError, match="API_KEY") as error:
        ask(server.url, ["a"])
    assert "sk-made" not in str(error.value)
    assert server.requests == []


def test_another_service_s_key_is_not_sent(monkeypatch):
    monkeypatch.delenv("MMGROUND_API_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with chat_server(shout) as server:
        ask(server.url, ["a"])
    assert "Authorization" not in server.requests[0]["headers"]


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_not_followed(status):
    with (
        chat_server(shout) as other,
        chat_server(lambda text: (status, {"Location": other.url}, "")) as server,
        pytest.raises(UserError, match="redirects"),
    ):
        ask(server.url, ["a"])
    assert other.requests == []


def test_loopback_does_not_go_through_a_proxy(monkeypatch):
    with chat_server(shout) as proxy, chat_server(shout) as server:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        assert ask(server.url, ["a"]) == ["A"]
    assert proxy.requests == []


@pytest.mark.parametrize(
    "url",
    ["127.0.0.1:1/v1", "file:///v1", "http://", "http://127.0.0.1:x", "http://a:pw7@127.0.0.1"],
)
def test_a_bad_url_is_refused_when_building(url):
    with pytest.raises(UserError, match="url") as error:
        EndpointLLM(model="m", url=url)
    assert "pw7" not in str(error.value)


def test_without_a_url_it_says_what_to_pass():
    expander = QueryExpander(llm=EndpointLLM(model="m"))
    assert "url=" in next(expander.missing())
    with pytest.raises(UserError, match=r"(?s)'a dog sits'.*url="):
        expander.expand(["a dog sits"])
