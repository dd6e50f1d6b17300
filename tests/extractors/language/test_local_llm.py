import gc
import weakref

import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoModelForCausalLM, LlamaConfig, MistralConfig, PreTrainedTokenizerFast

from mmground.errors import UserError
from mmground.extractors.language import LocalLLM, QueryExpander
from mmground.extractors.language.llm import CUT_OFF
from mmground.extractors.language.prompt import Prompt

WORDS = ["<end>", "<unk>", "system", "user", "assistant", *"abcdefg"]
TEMPLATE = "{% for m in messages %}{{ m.role }} {{ m.content }} <end> {% endfor %}assistant"
PROMPT = Prompt(system="a b c", examples=[["d e", "f"]], max_tokens=7)
TEXTS = ["a", "b c", "g f e d c b a", "c c c", "d a", "e", "f g a b", "b b a c d", "g", "a d g"]


def save_model(folder, config=LlamaConfig, template=TEMPLATE, **settings):
    words = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=words, eos_token="<end>", unk_token="<unk>", chat_template=template
    )
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 8}
    network = AutoModelForCausalLM.from_config(
        config(
            vocab_size=len(WORDS),
            eos_token_id=0,
            initializer_range=0.5,
            max_position_embeddings=64,
            **sizes | heads | settings,
        )
    )
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return tokenizer, network.eval()


def generate(llm, texts, attempt=1):
    saves = []
    llm.generate(PROMPT, texts, attempt, saves.append)
    return {text: reply for save in saves for text, reply in save.items()}, len(saves)


@pytest.mark.parametrize("model", [{}, {"config": MistralConfig, "sliding_window": 9}])
def test_batches_equal_transformers_generate_on_each_text_alone(tmp_path, model):
    tokenizer, network = save_model(tmp_path, **model)
    expected = {}
    for text in TEXTS:
        inputs = tokenizer.apply_chat_template(PROMPT.messages(text), return_tensors="pt")
        ids = inputs["input_ids"]
        new = network.generate(ids, max_new_tokens=7, do_sample=False)[0, ids.shape[1] :]
        reply = tokenizer.decode(new, skip_special_tokens=True)
        expected[text] = reply + (CUT_OFF if new[-1] != 0 else "")
    assert len({len(reply.split()) for reply in expected.values()}) > 2
    for batch_tokens, batches in ((1, 10), (110, 3), (10_000, 1)):
        llm = LocalLLM(model=str(tmp_path), precision="float32", batch_tokens=batch_tokens)
        assert generate(llm, TEXTS) == (expected, batches)
    assert generate(llm, ["b c"]) == ({"b c": expected["b c"]}, 1)


def test_retries_differ_repeat_and_leave_the_random_state_alone(tmp_path):
    save_model(tmp_path)
    state = torch.get_rng_state()
    llm = LocalLLM(model=str(tmp_path), precision="bfloat16")
    first, second, again = (generate(llm, TEXTS, attempt) for attempt in (1, 2, 2))
    assert first != second == again
    assert torch.equal(state, torch.get_rng_state())


def test_a_control_token_in_the_text_ends_no_turn(tmp_path):
    save_model(tmp_path)
    assert LocalLLM(model=str(tmp_path))._encode(Prompt(), "a <end> b \ud800").count(0) == 1


def test_a_text_past_the_context_gets_no_reply(tmp_path):
    save_model(tmp_path)
    replies, _ = generate(LocalLLM(model=str(tmp_path)), ["a " * 60, "b"])
    assert replies["a " * 60] == CUT_OFF
    assert replies["b"] != CUT_OFF


def test_a_model_that_cannot_chat_is_named(tmp_path):
    save_model(tmp_path, template=None)
    with pytest.raises(UserError, match="instruction-tuned"):
        generate(LocalLLM(model=str(tmp_path)), ["a"])


def test_a_model_of_another_kind_is_named(tmp_path):
    save_model(tmp_path)
    (tmp_path / "config.json").write_text('{"model_type": "vit"}')
    with pytest.raises(UserError, match=r"Cannot load the model .*AutoModelForCausalLM"):
        generate(LocalLLM(model=str(tmp_path)), ["a"])


def test_a_model_with_no_stored_replies_is_reported_missing(tmp_path):
    [line] = QueryExpander(llm=LocalLLM(model=str(tmp_path))).missing()
    assert str(tmp_path) in line


def test_the_weights_are_let_go_after_a_data_set(tmp_path):
    save_model(tmp_path / "model")
    llm = LocalLLM(model=str(tmp_path / "model"))
    network = weakref.ref(llm._network)
    for texts, kept in ((["a"], True), (["b", "c"], False)):
        llm.ask(PROMPT, texts, lambda text, reply: reply)
        gc.collect()
        assert (network() is not None) == kept
