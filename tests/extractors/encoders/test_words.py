import gzip

import numpy as np
import pytest
from transformers import BertConfig, BertForMaskedLM, BertTokenizer

from mmground.errors import UserError
from mmground.extractors.encoders import GloVe, TokenEmbeddings

LINES = [
    "the 1 2",
    "at name@x.com 9 9",
    ". . . 8 8",
    "at\xa0a 7 7",
    "at 3 -4e-1",
    "ёж 5 6",
    "the 0 1",
]


@pytest.mark.parametrize("start", ["", "\ufeff", "7 2\n"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", " \n"])
def test_glove_files_as_they_come(tmp_path, start, line_end):
    (tmp_path / "v.txt").write_bytes((start + line_end.join(LINES)).encode())
    glove = GloVe(path=str(tmp_path / "v.txt"))
    vectors = glove.encode_words(["ёж", "at", "unknown", ".", "the", "at", "7", ""])
    expected = [[5, 6], [3, -0.4], [0, 0], [0, 0], [1, 2], [3, -0.4], [0, 0], [0, 0]]
    np.testing.assert_array_equal(vectors, np.float32(expected), strict=True)
    assert glove.encode_words([]).shape == (0, 2)


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (b"", 1),
        (b"<html> not found", 1),
        (gzip.compress(b"the 1 2\n" * 9, mtime=0), 1),
        (b"the 1 2\ndog 1\ncat 1 2\n", 2),
        (b"the 1 2\ndog nan 1\n", 2),
        (b"the 1 2\na 1 2\ncut 0.", 3),
    ],
    ids=range(6),
)
def test_a_bad_glove_file_is_named_with_its_line(tmp_path, content, line):
    (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(UserError, match=rf"v\.txt, line {line}:"):
        GloVe(path=str(tmp_path / "v.txt")).encode_words(["dog"])


def test_a_missing_glove_file(tmp_path):
    glove = GloVe(path=str(tmp_path / "v.txt"))
    assert "nlp.stanford.edu" in next(glove.missing())
    with pytest.raises(UserError, match=r"v\.txt"):
        glove.encode_words(["dog"])


def test_bert_embeddings(tmp_path):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "walk", "##ing"]
    BertTokenizer(vocab={token: i for i, token in enumerate(tokens)}).save_pretrained(tmp_path)
    sizes = dict(hidden_size=4, num_hidden_layers=1, num_attention_heads=1, intermediate_size=4)
    model = BertForMaskedLM(BertConfig(vocab_size=len(tokens), **sizes))
    model.save_pretrained(tmp_path)
    table = model.bert.embeddings.word_embeddings.weight.detach().numpy()
    encoder = TokenEmbeddings(model=str(tmp_path))
    expected = [table[5], (table[5] + table[6]) / 2, np.zeros(4)]
    np.testing.assert_allclose(encoder.encode_words(["walk", "walking", "猫"]), expected, atol=1e-7)
    assert encoder.encode_words([]).shape == (0, 4)


def test_tabs_separate_as_spaces_do(tmp_path):
    (tmp_path / "v.tsv").write_text("the\t1\t2\n\ndog\t3\t4\n")
    assert GloVe(path=tmp_path / "v.tsv").encode_words(["dog", "the"]).tolist() == [[3, 4], [1, 2]]
