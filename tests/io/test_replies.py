import json
import os
import subprocess
import sys

import pytest

from mmground.errors import UserError
from mmground.io.replies import ReplyFile


@pytest.fixture
def path(tmp_path):
    return tmp_path / "replies.jsonl"


def load(path):
    return ReplyFile(path, "model", "prompt")


def test_lines_are_readable_and_kept_apart_by_model_and_prompt(path):
    replies = {"猫 {x}": "a\nb\u2028c", "half \ud800": "d"}
    load(path).add(replies, 1)
    ReplyFile(path, "other", "prompt").add({"猫 {x}": "e"}, 1)
    ReplyFile(path, "model", "other").add({"猫 {x}": "f"}, 1)
    assert load(path).replies == {(text, 1): reply for text, reply in replies.items()}
    assert path.read_bytes().startswith('{"version": 1, "input": "猫 {x}", "reply": "a'.encode())


def test_a_file_cut_at_any_byte_keeps_its_whole_lines(path):
    load(path).add({"a": '{"x"} {}', "b": "}é2"}, 1)
    whole = path.read_bytes()
    first = whole.index(b"\n")
    for size in range(len(whole) + 1):
        path.write_bytes(whole[:size])
        load(path).add({"c": "3"}, 1)
        expected = ["a"] * (size >= first) + ["b"] * (size >= len(whole) - 1) + ["c"]
        assert [text for text, _ in load(path).replies] == expected


def test_a_file_saved_by_an_editor_gives_the_correction(path):
    load(path).add({"a": "wrong", "b": "2"}, 1)
    edited = path.read_text().replace("wrong", "right").replace("\n", "\r\n\r\n").rstrip()
    path.write_text(edited, encoding="utf-8-sig")
    load(path).add({"c": "3"}, 1)
    assert load(path).replies == {("a", 1): "right", ("b", 1): "2", ("c", 1): "3"}


def test_an_edit_during_a_run_is_taken_in(path):
    file = load(path)
    file.add({"a": "a long wrong reply", "b": "2"}, 1)
    path.write_text(path.read_text().replace("a long wrong reply", "1"))
    file.add({"c": "3"}, 1)
    assert file.replies == load(path).replies == {("a", 1): "1", ("b", 1): "2", ("c", 1): "3"}


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        (b'{"version": 1, "reply": "a "quote""}', "not JSON"),
        (b"notes to keep", "not JSON"),
        (b"\xff\xfe\n", "UTF-8"),
        (b"[" * 100_000 + b"\n", "not JSON"),
        (b'{"qid": 1, "query": "a"}\n', "not an LLM reply"),
        (b'{"version": 2}\n', "format version"),
        (b'{"version": 1, "input": "b", "reply": null}\n', "'reply'"),
        (b"x" * 2**21, "longer than"),
    ],
    ids=range(8),
)
def test_a_bad_line_is_named_and_left_in_place(path, line, fault):
    file = load(path)
    file.add({"a": "1"}, 1)
    path.write_bytes(content := path.read_bytes() + line)
    for use in (lambda: load(path), lambda: file.add({"b": "2"}, 1)):
        with pytest.raises(UserError, match=rf"replies.jsonl, line 2 .*{fault}"):
            use()
    assert path.read_bytes() == content


def test_a_full_disk_is_named_and_loses_nothing(path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    load(path).add({"a": "1"}, 1)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UserError, match="No space left"):
        load(path).add({"b": "2"}, 1)
    assert load(path).replies["a", 1] == "1"


def test_runs_that_share_a_file_agree_on_every_reply(path):
    script = (
        "import json, pathlib, sys; from mmground.io.replies import ReplyFile\n"
        "file = ReplyFile(pathlib.Path(sys.argv[1]), 'model', 'prompt')\n"
        "for n in range(50): file.add({str(n): sys.argv[2] * 5000}, 1)\n"
        "print(json.dumps([file.replies[str(n), 1][0] for n in range(50)]))"
    )
    runs = [
        subprocess.Popen([sys.executable, "-c", script, path, name], stdout=subprocess.PIPE)
        for name in "xyz"
    ]
    seen = [json.loads(run.communicate()[0]) for run in runs]
    stored = [json.loads(line)["reply"][0] for line in path.read_text().splitlines()]
    assert len(stored) == 50
    assert seen == [stored] * 3
