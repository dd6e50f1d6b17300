from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers_detectors import noise_frame, save_tiny_owlvit

from mmground.errors import UserError
from mmground.extractors.detectors import OwlViT
from mmground.extractors.detectors.owlvit import Patches


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    model = save_tiny_owlvit(tmp_path_factory.mktemp("owlvit"))
    return OwlViT(model=model, threshold=0, nms_iou=1, precision="float32")


def test_boxes_equal_transformers_own(tiny):
    from transformers import OwlViTForObjectDetection, OwlViTProcessor

    frame, entries = noise_frame(90, 50), ["a dog", "red car"]
    found = tiny.detect([noise_frame(30, 70), frame], [["man"], entries])[1][1]

    processor = OwlViTProcessor.from_pretrained(tiny.model)
    inputs = processor(text=[entries], images=frame.image, return_tensors="pt")
    with torch.no_grad():
        output = OwlViTForObjectDetection.from_pretrained(tiny.model)(**inputs)
    (expected,) = processor.post_process_grounded_object_detection(output, 0, [(50, 90)])
    order = expected["scores"].argsort(descending=True)
    np.testing.assert_allclose(found.scores, expected["scores"][order], atol=1e-5)
    boxes = np.clip(expected["boxes"][order].numpy(), 0, [90, 50, 90, 50])
    np.testing.assert_allclose(found.boxes, boxes, atol=1e-3)
    np.testing.assert_allclose(found.features, output.class_embeds[0, order], atol=1e-4)
    assert found.labels.tolist() == expected["labels"][order].tolist()


def test_bfloat16_is_close(tiny):
    frames = [noise_frame(90, 50)]
    (exact,) = tiny.embed_frames(frames)
    (rough,) = replace(tiny, precision="bfloat16").embed_frames(frames)
    assert rough.embeddings.dtype == np.float32
    assert 0 < np.abs(rough.boxes - exact.boxes).max() < 1


def test_a_batch_gives_what_single_frames_give(tiny):
    frames = [noise_frame(90, 50), noise_frame(30, 70, seed=1)]
    for together, frame in zip(tiny.embed_frames(frames), frames, strict=True):
        torch.testing.assert_close(together, tiny.embed_frames([frame])[0], atol=1e-3, rtol=0)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_the_image_side_stays_on_its_device_and_reads_no_value(tiny, precision, monkeypatch):
    """Tensors on the meta device hold no values, and refuse to mix with the CPU's."""
    monkeypatch.setattr("mmengine.device.get_device", lambda: "meta")
    network = replace(tiny, precision=precision)._image_side
    grid, _ = network.image_embedder(torch.empty(3, 3, 64, 64, device="meta"))
    boxes = network.box_predictor(grid.flatten(1, 2), grid)
    assert (boxes.shape, boxes.dtype, boxes.is_meta) == ((3, 16, 4), torch.float32, True)


def test_text_alone_loads_no_image_tower(tiny):
    detector = replace(tiny)
    detector.embed_entries(["dog"])
    assert "_image_side" not in vars(detector)
    assert not hasattr(detector._text_side, "vision_model")


def test_an_entry_is_embedded_once(tiny):
    detector, rows = replace(tiny), []
    tower = detector._text_side.text_model
    hook = tower.register_forward_hook(lambda _, __, out: rows.append(len(out.pooler_output)))
    for _ in range(2):
        detector.detect([noise_frame(20, 20)] * 2, [["man", "dog"], ["dog"]])
    hook.remove()
    assert rows == [2]


def test_an_empty_vocabulary_is_named(tiny):
    with pytest.raises(UserError, match="vocabulary is empty"):
        tiny.detect([noise_frame(20, 20)], [[]])


def test_a_long_entry_keeps_its_start(tiny):
    start = "a b c d e f g h i j k l m n"
    long, cut, shorter = tiny.embed_entries([f"{start} o p q r", start, start[:-2]])
    np.testing.assert_allclose(long, cut, atol=1e-6)
    assert np.abs(long - shorter).max() > 1e-3


def test_threshold_duplicates_and_limit(tiny):
    boxes = np.array([[0, 0, 10, 10], [1, 0, 11, 10], [20, 0, 30, 10], [40, 0, 50, 10], [0] * 4])
    scores = np.array([0.5, 0.6, 0.2, 0.3, 0.01])
    logits = np.log(scores / (1 - scores))
    patches = Patches(boxes, np.tile(tiny.embed_entries(["dog"]), (5, 1)), logits - 1, np.ones(5))
    found = OwlViT(model=tiny.model).match(patches, ["man", "dog"])
    np.testing.assert_allclose(found.scores, [0.6, 0.3, 0.2], atol=1e-5)
    assert found.labels.tolist() == [1, 1, 1]
    assert OwlViT(model=tiny.model, max_boxes=2).match(patches, ["dog"]).boxes[:, 0].tolist() == [
        1,
        40,
    ]
    assert OwlViT(model=tiny.model, threshold=0.9).match(patches, ["dog"]).features.shape == (0, 16)
