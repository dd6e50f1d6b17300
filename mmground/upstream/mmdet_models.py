"""mmdet's Grounding DINO on transformers 5, with no downloads of weights and no extra packages."""

import warnings
from collections import OrderedDict
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import mmground.upstream.mmcv_ops  # noqa: F401

# isort: split
import torch
from mmdet.models.language_models.bert import generate_masks_with_special_tokens_and_transfer_map
from mmdet.registry import MODELS
from mmengine.registry import DefaultScope
from torch import Tensor, nn
from transformers import AutoTokenizer, BertConfig, BertModel

# The published configs set these off, and a user can do nothing about them.
warnings.filterwarnings("ignore", "position encoding of key is", module="mmcv")
warnings.filterwarnings("ignore", "torch.meshgrid: in an upcoming release")


class PromptBert(nn.Module):
    """Stands in for mmdet's ``BertModel``, with the same weight names and output.

    That one calls ``batch_encode_plus`` and passes a 3-D mask, both gone from transformers 5. It
    also downloads BERT's weights, only for the checkpoint to overwrite them.
    """

    pad_to_max = False

    def __init__(self, name: str, special_tokens_list: Sequence[str], pooled: bool) -> None:
        super().__init__()
        self.tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        self.special_tokens = self.tokenizer.convert_tokens_to_ids(special_tokens_list)
        config = BertConfig.from_pretrained(name)
        body: Any = nn.ModuleDict({"model": BertModel(config, add_pooling_layer=pooled)})
        body.language_dim = config.hidden_size
        self.language_backbone: Any = nn.Sequential(OrderedDict(body=body))

    def forward(self, captions: Sequence[str]) -> dict[str, Tensor]:
        """What mmdet's ``predict`` calls, here for one caption."""
        (caption,) = captions
        return self.encode_tokens(self.tokenizer(caption)["input_ids"])

    def encode_tokens(self, token_ids: Sequence[int]) -> dict[str, Tensor]:
        """A batch of one, in which each token attends only to its own phrase."""
        bert = self.language_backbone.body.model
        input_ids = torch.tensor([token_ids], device=bert.device)
        masks, position_ids = generate_masks_with_special_tokens_and_transfer_map(
            {"input_ids": input_ids}, self.special_tokens
        )
        additive = torch.where(masks[:, None], 0.0, torch.finfo(torch.float32).min)
        output = bert(input_ids=input_ids, attention_mask=additive, position_ids=position_ids)
        return {
            "embedded": output.last_hidden_state,
            "masks": masks,
            "position_ids": position_ids,
            "text_token_mask": torch.ones_like(input_ids, dtype=torch.bool),
        }


def build_grounding_dino(config: Any, text_model: str) -> Any:
    """Build the ``model`` of one of mmdet's Grounding DINO configs, with random weights."""
    config = deepcopy(config)  # Building changes it.
    config.encoder.num_cp = 0  # Only for training, and it needs fairscale.
    config.language_model = {
        "type": PromptBert,
        "name": text_model,
        "special_tokens_list": config.language_model.special_tokens_list,
        "pooled": config.language_model.add_pooling_layer,
    }
    with DefaultScope.overwrite_default_scope("mmdet"):
        return MODELS.build(config)
