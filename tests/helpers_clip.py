"""Tiny CLIP and X-CLIP checkpoints with random weights."""

import json

import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

MEAN, STD = [0.4, 0.5, 0.6], [0.2, 0.3, 0.25]
CONTEXT = 16


def save_tiny(folder, kind):
    """``kind`` is CLIP or XCLIP. Each letter is a token. Returns the whole model."""
    letters = sorted(ByteLevel.alphabet())
    tokens = [*letters, *(f"{x}</w>" for x in letters), "<|startoftext|>", "<|endoftext|>"]
    vocab = {token: index for index, token in enumerate(tokens)}
    transformers.CLIPTokenizer(vocab=vocab, merges=[]).save_pretrained(folder)
    tower = dict(hidden_size=16, intermediate_size=32, num_hidden_layers=2, num_attention_heads=2)
    text = dict(tower, vocab_size=len(vocab), max_position_embeddings=CONTEXT)
    text.update(bos_token_id=len(vocab) - 2, eos_token_id=len(vocab) - 1)
    vision = dict(tower, image_size=32, patch_size=16)
    if kind == "XCLIP":
        vision.update(mit_hidden_size=8, mit_intermediate_size=16, mit_num_attention_heads=2)
    config = getattr(transformers, f"{kind}Config")(
        text_config=text, vision_config=vision, projection_dim=8
    )
    torch.manual_seed(0)
    model = getattr(transformers, f"{kind}Model")(config).eval().requires_grad_(False)
    model.save_pretrained(folder)
    settings = {"image_mean": MEAN, "image_std": STD}
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    return model
