"""Grounding DINO's prompts: a vocabulary as "man . woman . dog ."."""

from collections.abc import Sequence
from typing import Any, NamedTuple

MAX_TOKENS = 256


class Prompt(NamedTuple):
    """``spans`` gives, for the index of each vocabulary entry in it, that entry's own tokens."""

    token_ids: tuple[int, ...]
    spans: dict[int, slice]


def make_prompts(vocabulary: Sequence[str], tokenizer: Any) -> list[Prompt]:
    """As few prompts as hold the entries in order. An entry too long for one keeps its start."""
    stop = tokenizer.convert_tokens_to_ids(".")
    groups: list[tuple[list[int], dict[int, slice]]] = []
    for label, entry in enumerate(vocabulary):
        own = tokenizer(
            entry.replace("_", " ").strip().rstrip(". "),
            add_special_tokens=False,
            split_special_tokens=True,
            truncation=True,
            max_length=MAX_TOKENS - 3,
        )["input_ids"]
        if not own:
            continue
        if not groups or len(groups[-1][0]) + len(own) + 2 > MAX_TOKENS:
            groups.append(([tokenizer.cls_token_id], {}))
        ids, spans = groups[-1]
        spans[label] = slice(len(ids), len(ids) + len(own))
        ids += [*own, stop]
    return [Prompt((*ids, tokenizer.sep_token_id), spans) for ids, spans in groups]
