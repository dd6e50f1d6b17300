"""Shrunken detectors with random weights, and made-up detections."""

import string
from dataclasses import dataclass

import numpy as np

from mmground.extractors.detectors import MMDetGroundingDINO
from mmground.io.video import Frame
from mmground.structures.detections import Detections

# BERT's own ids, which transformers' Grounding DINO has built in.
TOKEN_IDS = {"[PAD]": 0, "[UNK]": 100, "[CLS]": 101, "[SEP]": 102, "[MASK]": 103, ".": 1012}
TOKEN_IDS |= {"?": 1029, "man": 1030, "dog": 1031, "red": 1032, "car": 1033}
TINY_BERT = {
    "vocab_size": 1034,
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 32,
}


def bert_tokenizer():
    from transformers import BertTokenizer

    names = {index: name for name, index in TOKEN_IDS.items()}
    return BertTokenizer({names.get(i, f"[unused{i}]"): i for i in range(TINY_BERT["vocab_size"])})


def save_tiny_bert(folder):
    from transformers import BertConfig

    bert_tokenizer().save_pretrained(folder)
    BertConfig(**TINY_BERT).save_pretrained(folder)
    return str(folder)


@dataclass(kw_only=True)
class TinyGroundingDINO(MMDetGroundingDINO):
    def mmdet_config(self):
        config = super().mmdet_config()
        changes = {
            "num_queries": 20,
            "test_cfg.max_per_img": 20,
            "backbone.embed_dims": 8,
            "backbone.depths": [2, 2, 2, 2],
            "backbone.num_heads": [1, 2, 2, 4],
            "neck.in_channels": [16, 32, 64],
            "encoder.num_layers": 2,
            "encoder.layer_cfg.ffn_cfg.feedforward_channels": 32,
            "encoder.text_layer_cfg.ffn_cfg.feedforward_channels": 32,
            "encoder.fusion_layer_cfg.embed_dim": 64,
            "decoder.num_layers": 2,
            "decoder.layer_cfg.ffn_cfg.feedforward_channels": 32,
        }
        config.merge_from_dict({f"model.{key}": value for key, value in changes.items()})
        return config


def randomise(network):
    """Give every weight a part in the result; as built, many are 0 or nearly."""
    import torch

    torch.manual_seed(0)
    for name, weight in network.named_parameters():
        if weight.ndim > 1:
            weight.data.normal_(std=weight[0].numel() ** -0.5)
        else:
            is_gain = name.endswith("weight")
            weight.data.normal_(mean=is_gain, std=2 if "offsets" in name else 0.2)
    return network


def save_tiny_owlvit(folder):
    from transformers import (
        CLIPTokenizer,
        OwlViTConfig,
        OwlViTForObjectDetection,
        OwlViTImageProcessor,
        OwlViTProcessor,
    )

    letters = [f"{letter}{end}" for letter in string.ascii_lowercase for end in ("", "</w>")]
    tokens = ["!", *letters, "<|startoftext|>", "<|endoftext|>"]
    tokenizer = CLIPTokenizer({token: i for i, token in enumerate(tokens)}, [], pad_token="!")
    tokenizer.model_max_length = 16
    pictures = OwlViTImageProcessor(size={"height": 64, "width": 64})
    OwlViTProcessor(pictures, tokenizer).save_pretrained(folder)
    tower = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2}
    tower["num_attention_heads"] = 2
    config = OwlViTConfig(
        text_config=tower | {"vocab_size": len(tokens), "bos_token_id": 53, "eos_token_id": 54},
        vision_config=tower | {"image_size": 64, "patch_size": 16},
        projection_dim=16,
    )
    randomise(OwlViTForObjectDetection(config)).save_pretrained(folder)
    return str(folder)


def noise_frame(width, height, seed=0, index=0):
    pixels = np.random.default_rng(seed).integers(0, 256, (height, width, 3), dtype=np.uint8)
    return Frame.from_array(pixels, index)


def make_detections(boxes, scores=0.9, features=None):
    boxes = np.array(boxes, np.float32).reshape(-1, 4)
    count = len(boxes)
    features = np.empty((count, 0)) if features is None else np.array(features)
    scores = np.full(count, scores, np.float32)
    return Detections(boxes, scores, np.full(count, -1), features.astype(np.float32))
