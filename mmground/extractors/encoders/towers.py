"""Loading one side of a two-tower model, once a process."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from mmground.errors import UserError
from mmground.extractors.base import load_pretrained
from mmground.extractors.precision import compute_dtype

TEXT_PARTS = ("text_model", "text_projection")


@cache
def load_config(name: str) -> Any:
    from transformers import AutoConfig

    return load_pretrained(AutoConfig, name)


@cache
def load_tokenizer(name: str) -> Any:
    from transformers import AutoTokenizer

    return load_pretrained(AutoTokenizer, name)


def token_ids(name: str, texts: Sequence[str]) -> list[list[int]]:
    """Without special tokens: one that a text spells out is only text."""
    valid = [text.encode(errors="replace").decode() for text in texts]  # JSON allows half an emoji.
    options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
    return load_tokenizer(name)(valid, **options).input_ids


@cache
def load_parts(name: str, parts: tuple[str, ...], precision: str) -> Any:
    """The model ``name`` with only these top-level modules. The other weights are never read."""
    from mmengine.device import get_device
    from transformers import MODEL_MAPPING

    whole: Any = MODEL_MAPPING[type(load_config(name))]

    class Parts(whole):
        _keys_to_ignore_on_load_unexpected = (".*",)

        def __init__(self, config: Any) -> None:
            super().__init__(config)  # On the meta device, so this allocates nothing.
            children = dict(self.named_children())
            if absent := [part for part in parts if part not in children]:
                raise UserError(
                    f"{name} is a {whole.__name__}, which has no {absent[0]}. "
                    "Name a model of the kind that this encoder is for."
                )
            for child in children.keys() - parts:
                delattr(self, child)

        def _init_weights(self, module: Any) -> None:
            if module is not self:  # The whole model's rule reaches for the deleted modules.
                super()._init_weights(module)

    model, report = load_pretrained(
        Parts, name, dtype=compute_dtype(precision), output_loading_info=True
    )
    if report["missing_keys"]:
        raise UserError(f"{name} lacks weights, such as {min(report['missing_keys'])}.")
    return model.eval().requires_grad_(False).to(get_device())
