from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers_detectors import (
    TINY_BERT,
    TinyGroundingDINO,
    bert_tokenizer,
    noise_frame,
    randomise,
    save_tiny_bert,
)
from hypothesis import given
from hypothesis import strategies as st
from mmengine.device import get_device

from mmground.errors import UserError
from mmground.extractors.detectors import HFGroundingDINO, MMDetGroundingDINO
from mmground.extractors.detectors.grounding_dino import GroundingDINO, Queries
from mmground.extractors.detectors.prompts import Prompt, make_prompts

TOKENIZER = bert_tokenizer()
CLS, SEP, STOP, MAN, DOG, RED, CAR = 101, 102, 1012, 1030, 1031, 1032, 1033


@pytest.fixture(autouse=True)
def exact_convolutions(monkeypatch):
    """The detectors run on a GPU where there is one, and are held to a CPU's results."""
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


def test_a_prompt_joins_entries_with_stops():
    (prompt,) = make_prompts(["Man", "", "red_car. "], TOKENIZER)
    assert prompt == Prompt((CLS, MAN, STOP, RED, CAR, STOP, SEP), {0: slice(1, 2), 2: slice(3, 5)})


def test_an_entry_cannot_hold_a_control_token():
    (prompt,) = make_prompts(["man [SEP] dog"], TOKENIZER)
    assert prompt.token_ids.count(SEP) == 1


@given(st.lists(st.integers(1, 300), min_size=1, max_size=8))
def test_prompts_fit_the_limit_and_hold_every_entry(lengths):
    prompts = make_prompts(["dog " * length for length in lengths], TOKENIZER)
    assert all(len(prompt.token_ids) <= 256 for prompt in prompts)
    held = {i: prompt.token_ids[span] for prompt in prompts for i, span in prompt.spans.items()}
    assert held == {i: (DOG,) * min(length, 253) for i, length in enumerate(lengths)}


def test_thresholds_and_soft_labels():
    prompt = Prompt((CLS, MAN, STOP, RED, CAR, STOP, SEP), {4: slice(1, 2), 5: slice(3, 5)})
    scores = [
        [0, 0.39, 0, 0.3, 0.3, 0, 0],
        [0, 0.5, 0, 0.1, 0.6, 0, 0],
        [0, 0.45, 0, 0.4, 0.4, 0, 0],
        [0, 0.3, 0.7, 0, 0, 0, 0],
    ]
    boxes = np.tile([0.9, 0.5, 0.4, 0.5], (4, 1))
    queries = Queries(boxes, np.array(scores), np.arange(4)[:, None])
    found = GroundingDINO().select(queries, prompt, noise_frame(100, 40))
    assert found.labels.tolist() == [5, 4, -1]
    assert found.scores.tolist() == [0.6, 0.45, 0.7]
    assert found.features[:, 0].tolist() == [1, 2, 3]
    np.testing.assert_allclose(found.boxes[0], [70, 10, 100, 30])


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A detector, and mmdet's untouched network with the same weights."""
    folder = tmp_path_factory.mktemp("mmdet")
    detector = TinyGroundingDINO(
        weights=str(folder / "weights.pth"),
        text_model=save_tiny_bert(folder),
        image_size=(210, 300),
        box_threshold=0,
        phrase_threshold=0,
    )
    network = randomise(detector.mmdet_model()).eval()
    for weight in network.decoder.norm.parameters():
        weight.data *= 0.03  # Or every score is 1.
    # As mmdet's converter writes it: flat, with no denoising labels and with an old BERT buffer.
    state = {k: v for k, v in network.state_dict().items() if not k.startswith("dn_query")}
    state["language_model.language_backbone.body.model.embeddings.position_ids"] = torch.arange(512)
    torch.save(state, detector.weights)
    return detector, network


def mmdet_predict(detector, network, frame, **text):
    from mmdet.datasets.transforms import FixScaleResize, PackDetInputs

    item = {"img": frame.image[..., ::-1].copy(), "ori_shape": frame.image.shape[:2], **text}
    item = FixScaleResize(scale=detector.image_size, keep_ratio=True, backend="pillow")(item)
    packed = PackDetInputs(["ori_shape", "img_shape", "scale_factor", *text])(item)
    with torch.no_grad():
        (sample,) = network.test_step({key: [value] for key, value in packed.items()})
    return sample.pred_instances


@pytest.mark.parametrize("size", [(160, 90), (77, 113)])
def test_boxes_equal_mmdets_own(tiny, size):
    frame = noise_frame(*size)
    ((found,),) = tiny[0].detect([frame], [["a red car?", "dog"]])
    expected = mmdet_predict(*tiny, frame, text="a red car?. dog", tokens_positive=-1)
    assert np.ptp(found.scores) > 0.01
    np.testing.assert_allclose(found.scores, expected.scores, atol=1e-4)
    np.testing.assert_allclose(found.boxes, expected.bboxes, atol=0.02)
    assert found.features.shape == (20, 256)


def test_soft_labels_equal_mmdets_labels(tiny):
    frame, nouns = noise_frame(160, 90), ["man", "dog", "car"]
    ((found,),) = tiny[0].detect([frame], [nouns])
    expected = mmdet_predict(*tiny, frame, text=nouns, custom_entities=True)
    rows = np.abs(expected.bboxes.numpy()[:, None] - found.boxes).sum(axis=2).argmin(axis=1)
    # mmdet lists a box once for each label, best first.
    rows, first = np.unique(rows, return_index=True)
    assert found.labels[rows].tolist() == expected.labels[first].tolist()


def test_a_batch_gives_what_single_pictures_give(tiny):
    detector = tiny[0]
    pixels = torch.randn(2, 3, 64, 90, generator=torch.Generator().manual_seed(0))
    pixels = pixels.to(get_device())
    with torch.inference_mode():
        text = detector._encode_text((CLS, MAN, STOP, SEP))
        both = detector._decode(detector._encode_images(pixels), text)
        second = detector._decode(detector._encode_images(pixels[1:]), text)
    torch.testing.assert_close([part[1:] for part in both], list(second), atol=1e-4, rtol=0)


def test_frames_of_mixed_sizes_keep_their_order(tiny):
    frames = [noise_frame(160, 90), noise_frame(160, 90, seed=1), noise_frame(77, 113)]
    for frame, together in zip(frames, tiny[0].detect(frames, [["dog"]])[0], strict=True):
        ((alone,),) = tiny[0].detect([frame], [["dog"]])
        np.testing.assert_allclose(together.boxes, alone.boxes, atol=0.02)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_the_network_stays_on_its_device_and_reads_no_value(tiny, precision, monkeypatch):
    """Tensors on the meta device hold no values, and refuse to mix with the CPU's."""
    with torch.inference_mode():
        text = tiny[0]._encode_text((CLS, MAN, STOP, SEP))
        text = {name: value.to("meta") for name, value in text.items()}
        monkeypatch.setattr("mmengine.device.get_device", lambda: "meta")
        detector = replace(tiny[0], precision=precision)
        seen = detector._encode_images(torch.empty(3, 3, 64, 90, device="meta"))
        outputs = detector._decode(seen, text)
    assert [part.shape for part in outputs] == [(3, 20, 4), (3, 20, 256), (3, 20, 256)]
    assert all(part.is_meta and part.dtype == torch.float32 for part in outputs)


def test_a_long_vocabulary_keeps_its_labels(tiny):
    ((found,),) = tiny[0].detect([noise_frame(160, 90)], [["dog " * 200, "red " * 200]])
    assert set(found.labels) == {0, 1}


def test_bfloat16_finds_much_the_same(tiny):
    frames = [noise_frame(160, 90)]
    ((exact,),) = tiny[0].detect(frames, [["dog"]])
    ((rough,),) = replace(tiny[0], precision="bfloat16").detect(frames, [["dog"]])
    assert rough.features.dtype == np.float32
    assert np.median(rough.scores) == pytest.approx(np.median(exact.scores), abs=0.02)


def test_weights_must_fit(tiny, tmp_path):
    detector, network = tiny
    other = replace(detector, weights=str(tmp_path / "other.pth"))
    state = network.state_dict()
    torch.save({"meta": {}, "state_dict": state}, other.weights)
    other.load_weights(network)
    for change in ({"level_embed": torch.zeros(3)}, {"bbox_head.cls_branches.0.bias": 1}):
        torch.save(state | change, other.weights)
        with pytest.raises(UserError, match=f"other.pth does not fit.*{next(iter(change))}"):
            other.load_weights(network)


def test_only_mmdets_own_configs_are_read(tmp_path):
    (tmp_path / "mine.py").write_text("model = {}")
    with pytest.raises(UserError, match="choose one of"):
        MMDetGroundingDINO(config=str(tmp_path / "mine.py")).mmdet_config()


def test_bad_requests_are_named(tiny):
    with pytest.raises(UserError, match="no word"):
        tiny[0].detect([noise_frame(160, 90)], [["..."]])
    with pytest.raises(UserError, match="Raise image_size"):
        replace(tiny[0], image_size=(16, 16)).detect([noise_frame(160, 90)], [["dog"]])


@pytest.fixture(scope="module")
def tiny_hf(tmp_path_factory):
    import transformers

    folder = tmp_path_factory.mktemp("transformers")
    swin = {"embed_dim": 8, "depths": [1] * 4, "num_heads": [1] * 4, "out_indices": [2, 3, 4]}
    config = transformers.GroundingDinoConfig(
        backbone_config=transformers.SwinConfig(**swin),
        text_config=transformers.BertConfig(**TINY_BERT),
        num_queries=20,
        d_model=64,
        encoder_layers=1,
        decoder_layers=2,
        encoder_ffn_dim=32,
        decoder_ffn_dim=32,
    )
    network = randomise(transformers.GroundingDinoForObjectDetection(config)).eval()
    for weight in network.model.decoder.layer_norm.parameters():
        weight.data *= 0.05
    network.save_pretrained(folder)
    TOKENIZER.save_pretrained(folder)
    return HFGroundingDINO(model=str(folder), image_size=(224, 256), box_threshold=0), network


def test_boxes_equal_transformers_own_and_each_tower_runs_once(tiny_hf):
    import transformers

    detector, network = tiny_hf
    calls = []
    towers = detector._network.model
    towers.backbone.conv_encoder.register_forward_hook(lambda *_: calls.append("picture"))
    towers.text_backbone.encoder.register_forward_hook(lambda *_: calls.append("text"))
    frames = [noise_frame(256, 224, seed) for seed in range(3)]
    found = detector.detect(frames, [["man"], ["red car", "dog"]])[1][2]
    assert (calls.count("picture"), calls.count("text")) == (3 if get_device() == "cpu" else 1, 2)

    pictures = transformers.GroundingDinoImageProcessor(do_resize=False)
    inputs = pictures(frames[2].image, return_tensors="pt")
    with torch.no_grad():
        output = network(**inputs, **TOKENIZER("red car. dog.", return_tensors="pt"))
    (expected,) = pictures.post_process_object_detection(output, 0, [(224, 256)])
    order = expected["scores"].argsort(descending=True)
    np.testing.assert_allclose(found.scores, expected["scores"][order], atol=1e-4)
    boxes = np.clip(expected["boxes"][order].numpy(), 0, [256, 224, 256, 224])
    np.testing.assert_allclose(found.boxes, boxes, atol=0.02)
