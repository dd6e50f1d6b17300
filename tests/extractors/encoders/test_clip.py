import numpy as np
import pytest
import torch
from helpers_clip import CONTEXT, MEAN, STD, save_tiny
from transformers import AutoTokenizer

from mmground.errors import UserError
from mmground.extractors.encoders import CLIPEncoder, CLIPTextEncoder, TokenEmbeddings, XCLIPEncoder
from mmground.io.video import Frame

CLIPS = np.random.default_rng(0).integers(0, 256, (3, 8, 32, 32, 3), dtype=np.uint8)
PIXELS = torch.tensor((CLIPS / 255 - MEAN) / STD).float().permute(0, 1, 4, 2, 3)
ENCODERS = {"CLIP": CLIPEncoder, "XCLIP": XCLIPEncoder}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folders = {kind: tmp_path_factory.mktemp(kind) for kind in ENCODERS}
    return {kind: (str(folder), save_tiny(folder, kind)) for kind, folder in folders.items()}


def close(actual, expected):
    assert actual.dtype == np.float32
    np.testing.assert_allclose(actual, expected, atol=2e-5)


def test_clip_gives_the_mean_of_the_models_image_features(tiny):
    name, model = tiny["CLIP"]
    expected = [model.get_image_features(clip).pooler_output.mean(0).numpy() for clip in PIXELS]
    close(CLIPEncoder(model=name, precision="float32").encode_clips(CLIPS), expected)


@pytest.mark.parametrize("frames", [8, 2, 4])
def test_xclip_equals_the_model_on_the_pictures_repeated_to_eight(tiny, frames):
    name, model = tiny["XCLIP"]
    encoder = XCLIPEncoder(model=name, frames_per_clip=frames, precision="float32")
    repeated = PIXELS[:, :frames].repeat_interleave(8 // frames, dim=1)
    close(encoder.encode_clips(CLIPS[:, :frames]), model.get_video_features(repeated).pooler_output)


def test_one_picture_gets_the_frame_feature_that_it_has_among_eight_copies(tiny):
    name, model = tiny["XCLIP"]
    copies = PIXELS[:, 0].repeat_interleave(8, dim=0)
    expected = model.visual_projection(model.vision_model(copies).pooler_output)[::8]
    close(XCLIPEncoder(model=name, precision="float32").encode_clips(CLIPS[:, :1]), expected)


@pytest.mark.parametrize(("crop_width", "width"), [(80, 8), (3, 1)])
def test_a_tall_crop_is_padded_with_grey(tiny, crop_width, width):
    encoder = CLIPEncoder(model=tiny["CLIP"][0], precision="float32")
    square = np.full((32, 32, 3), 128, np.uint8)
    square[:, (32 - width) // 2 : (32 + width) // 2] = 9
    crop = np.full((320, crop_width, 3), 9, np.uint8)
    close(encoder.encode_images([crop]), encoder.encode_images([square]))


@pytest.mark.parametrize("kind", ENCODERS)
def test_a_crop_does_not_depend_on_its_batch(tiny, kind):
    encoder = ENCODERS[kind](model=tiny[kind][0], precision="float32")
    crops = [CLIPS[i % 3, i % 8, : 1 + 3 * i, ::-2] for i in range(10)]
    together = encoder.encode_images(crops)
    close(together, np.concatenate([encoder.encode_images([crop]) for crop in crops]))
    assert len(np.unique(together, axis=0)) == 10
    close(encoder.encode_images(list(CLIPS[:, 0])), encoder.encode_clips(CLIPS[:, :1]))
    assert encoder.encode_images([]).shape == (0, 8)


def test_bfloat16_agrees_with_float32(tiny):
    exact, quick = (
        XCLIPEncoder(model=tiny["XCLIP"][0], precision=precision).encode_clips(CLIPS)
        for precision in ("float32", "bfloat16")
    )
    assert quick.dtype == np.float32
    assert 0 < np.linalg.norm(quick - exact) < 0.05 * np.linalg.norm(exact)


def test_the_picture_is_the_middle_square(tiny):
    image = np.zeros((64, 128, 3), np.uint8)
    image[:, 30:98] = 200
    picture = CLIPEncoder(model=tiny["CLIP"][0]).picture(Frame.from_array(image))
    assert picture.shape == (32, 32, 3) and np.abs(picture - 200.0).max() <= 2


def test_encoders_share_one_tower_and_load_no_other(tiny):
    first, second = (XCLIPEncoder(model=tiny["XCLIP"][0], frames_per_clip=n) for n in (1, 8))
    assert first._tower is second._tower
    assert set(dict(first._tower.named_children())) == {"vision_model", "visual_projection", "mit"}


def test_wrong_settings_are_named(tiny, tmp_path):
    with pytest.raises(UserError, match="use it with XCLIPEncoder"):
        CLIPEncoder(model=tiny["XCLIP"][0]).encode_clips(CLIPS)
    with pytest.raises(UserError, match="is a CLIPModel"):
        XCLIPEncoder(model=tiny["CLIP"][0]).encode_clips(CLIPS)
    with pytest.raises(UserError, match="must divide"):
        XCLIPEncoder(model=tiny["XCLIP"][0]).encode_clips(CLIPS[:, :3])
    with pytest.raises(UserError, match="precision"):
        XCLIPEncoder(model=tiny["XCLIP"][0], precision="half").encode_clips(CLIPS)
    model = tiny["CLIP"][1]
    weights = {k: v for k, v in model.state_dict().items() if "visual_projection" not in k}
    model.save_pretrained(tmp_path, state_dict=weights)
    with pytest.raises(UserError, match="lacks weights"):
        CLIPEncoder(model=str(tmp_path)).encode_clips(CLIPS)


@pytest.mark.parametrize("kind", ENCODERS)
def test_sentences_equal_the_model_on_each_alone(tiny, kind):
    name, model = tiny[kind]
    sentences = ["A dog runs.", "", "猫 {x}", "a cat sits.", "hi", "A dog runs."]
    tokenizer, encoder = AutoTokenizer.from_pretrained(name), CLIPTextEncoder(model=name)
    for sentence, features in zip(sentences, encoder.encode_sentences(sentences), strict=True):
        expected = model.get_text_features(**tokenizer(sentence, return_tensors="pt"))
        close(features.tokens, expected.last_hidden_state[0])
        close(features.pooled, expected.pooler_output[0])
    assert encoder.encode_sentences([]) == []


def test_a_long_sentence_loses_no_word(tiny):
    head, tail = "a " * (CONTEXT - 2), "b c"
    encoder = CLIPTextEncoder(model=tiny["XCLIP"][0])
    whole, first, second = encoder.encode_sentences([head + tail, head, tail])
    close(whole.tokens, np.concatenate([first.tokens[:-1], second.tokens[1:]]))
    close(whole.pooled, (14 * first.pooled + 2 * second.pooled) / 16)


def test_half_an_emoji_is_a_question_mark(tiny):
    broken, plain = CLIPTextEncoder(model=tiny["CLIP"][0]).encode_sentences(["a \ud83d", "a ?"])
    close(broken.tokens, plain.tokens)


def test_a_special_token_in_a_sentence_is_only_text(tiny):
    (features,) = CLIPTextEncoder(model=tiny["CLIP"][0]).encode_sentences(["<|endoftext|>"])
    assert len(features.tokens) == len("<|endoftext|>") + 2


@pytest.mark.parametrize("kind", ENCODERS)
def test_word_vectors_from_the_text_tower(tiny, kind):
    name, model = tiny[kind]
    ids = AutoTokenizer.from_pretrained(name).convert_tokens_to_ids(["d", "o", "g</w>"])
    expected = model.text_model.embeddings.token_embedding.weight[ids].mean(0).numpy()
    close(TokenEmbeddings(model=name).encode_words(["dog", ""]), [expected, np.zeros(16)])
