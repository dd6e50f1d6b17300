"""CLIP's and X-CLIP's text towers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mmground.extractors.base import hub_setting, runtime_option
from mmground.extractors.encoders.base import TextEncoder, TextFeatures
from mmground.extractors.encoders.clip import XCLIP
from mmground.extractors.encoders.towers import TEXT_PARTS, load_parts, load_tokenizer, token_ids
from mmground.registry import EXTRACTORS


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class CLIPTextEncoder(TextEncoder):
    """``tokens`` is the last hidden state, from the start token to the end token.

    A sentence longer than the tower's context (77 tokens) is encoded in pieces: ``tokens`` then
    holds every piece, and ``pooled`` is their mean weighted by length.
    """

    model: str = hub_setting(XCLIP)
    precision: str = "float32"
    batch_size: int = runtime_option(64)

    def encode_sentences(self, sentences: Sequence[str]) -> list[TextFeatures]:
        if not sentences:
            return []
        pieces = self._pieces(sentences)
        encoded = self._encode({piece for sentence in pieces for piece in sentence})
        return [_join([encoded[piece] for piece in sentence]) for sentence in pieces]

    def _pieces(self, sentences: Sequence[str]) -> list[list[tuple[int, ...]]]:
        """Each sentence's token ids, in runs that fit the context."""
        tower = load_parts(self.model, TEXT_PARTS, self.precision)
        room = tower.config.text_config.max_position_embeddings - 2
        tokenizer = load_tokenizer(self.model)
        first, last = tokenizer.bos_token_id, tokenizer.eos_token_id
        return [
            [(first, *ids[start : start + room], last) for start in range(0, len(ids) or 1, room)]
            for ids in token_ids(self.model, sentences)
        ]

    def _encode(self, pieces: set[tuple[int, ...]]) -> dict[tuple[int, ...], TextFeatures]:
        """Only pieces of one length share a batch, so nothing is padded."""
        import torch

        tower = load_parts(self.model, TEXT_PARTS, self.precision)
        by_length = defaultdict(list)
        for piece in sorted(pieces):
            by_length[len(piece)].append(piece)
        encoded: dict[tuple[int, ...], TextFeatures] = {}
        for group in by_length.values():
            for start in range(0, len(group), self.batch_size):
                batch = group[start : start + self.batch_size]
                with torch.inference_mode():
                    ids = torch.tensor(batch, device=tower.text_projection.weight.device)
                    hidden = tower.text_model(input_ids=ids).last_hidden_state
                    pooled = tower.text_projection(hidden[:, -1])
                rows = map(TextFeatures, hidden.float().cpu().numpy(), pooled.float().cpu().numpy())
                encoded.update(zip(batch, rows, strict=True))
        return encoded


def _join(pieces: list[TextFeatures]) -> TextFeatures:
    """One start token, every piece's words, and one end token."""
    if len(pieces) == 1:
        return pieces[0]
    words = [piece.tokens[1:-1] for piece in pieces]
    tokens = np.concatenate([pieces[0].tokens[:1], *words, pieces[-1].tokens[-1:]])
    pooled = np.average([piece.pooled for piece in pieces], axis=0, weights=list(map(len, words)))
    return TextFeatures(tokens, pooled.astype(np.float32))
