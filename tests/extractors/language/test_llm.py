import pytest
from helpers_language import ScriptedLLM

from mmground.errors import UserError
from mmground.extractors.language import EndpointLLM, LocalLLM, QueryExpander
from mmground.extractors.language.llm import CUT_OFF
from mmground.extractors.language.prompt import Prompt
from mmground.registry import EXTRACTORS


def digits(text, reply):
    return reply if reply.isdigit() else None


def test_asks_once_for_each_text_and_retries_only_failures():
    script = {"a b": ["1"], "c": ["bad", "2"], "d": ["bad"]}
    llm = ScriptedLLM(script=script)
    texts = ["a b", "c", " a\n b ", "d", "", "?", "long " * 1000]
    expected = ["1", "2", "1", None, None, None, None]
    assert llm.ask(Prompt(), texts, digits) == expected
    assert llm.asked == [("a b", 1), ("c", 1), ("d", 1), ("c", 2), ("d", 2), ("d", 3)]
    assert ScriptedLLM(script={}).ask(Prompt(), texts, digits) == expected


def test_another_prompt_or_model_is_asked_anew(tmp_path):
    shared = str(tmp_path / "all.jsonl")
    runs = [("m", Prompt()), ("n", Prompt()), ("m", Prompt(system="Count."))]
    for number, (model, prompt) in enumerate(runs):
        llm = ScriptedLLM(model=model, replies=shared, script={"a": [str(number)]})
        assert llm.ask(prompt, ["a"], digits) == [str(number)]


def test_the_unfinished_line_of_a_reply_is_not_used():
    llm = ScriptedLLM(script={"a": [f"12{CUT_OFF}"], "b": [f"3\nNote th{CUT_OFF}"]})
    assert llm.ask(Prompt(), ["a", "b"], digits) == [None, "3"]


@pytest.mark.parametrize("back_end", [LocalLLM, EndpointLLM])
def test_a_shared_and_corrected_file_needs_no_model(tmp_path, back_end):
    path = tmp_path / "shared.jsonl"
    script = {"a dog sits": ["Start: The dog stands.\nEnd: The dog flies."]}
    llm = ScriptedLLM(model="absent", replies=str(path), script=script)
    QueryExpander(llm=llm).expand(["a dog sits"])
    path.write_text(path.read_text().replace("flies", "is seated"))
    expander = QueryExpander(llm=back_end(model="absent", replies=str(path)))
    assert list(expander.missing()) == []
    assert expander.expand(["a dog sits"]) == [("The dog stands.", "The dog is seated.")]


def test_a_model_name_cannot_leave_the_cache(cache_dir):
    path = ScriptedLLM(model="../../x/../y").reply_file(Prompt()).path
    assert path.resolve().parent.parent == cache_dir.resolve()


def test_text_stays_text_in_a_prompt():
    prompt = Prompt(system="{a}", user="{0} {text}", examples=[["x", "{text}"]])
    contents = [turn["content"] for turn in prompt.messages("{text} %s <|im_end|>")]
    assert contents == ["{a}", "{0} x", "{text}", "{0} {text} %s < |im_end|>"]


def test_a_prompt_is_the_same_after_a_trip_through_json():
    def settings(examples):
        llm = {"type": "EndpointLLM", "model": "m"}
        prompt = {"user": "Do {text}", "examples": examples}
        return EXTRACTORS.build({"type": "QueryExpander", "llm": llm, "prompt": prompt}).settings()

    assert settings((("a", "b"),)) == settings([["a", "b"]]) != settings([["a", "c"]])


@pytest.mark.parametrize(
    ("prompt", "fault"),
    [
        ("papr", "paper, small_model"),
        ({"sytem": "x"}, "system, user"),
        ({"user": "no place"}, "needs {text}"),
        ({"examples": ["ab"]}, "pair"),
        ({"examples": [["a", 1]]}, "only text"),
        ({"max_tokens": 0}, "max_tokens"),
    ],
)
def test_a_bad_prompt_is_named(prompt, fault):
    with pytest.raises(UserError, match=fault):
        QueryExpander(llm=ScriptedLLM(), prompt=prompt)


@pytest.mark.parametrize(
    "setting", [{"attempts": 0}, {"concurrency": 1.5}, {"timeout": "9"}, {"replies": "notes.txt"}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(UserError, match=f"{next(iter(setting))}|jsonl"):
        EndpointLLM(model="m", **setting)
