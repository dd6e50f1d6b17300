"""A transformers chat model that runs on this machine."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from itertools import takewhile
from typing import Any

from mmground.errors import UserError
from mmground.extractors.base import hub_setting, load_pretrained, runtime_option
from mmground.extractors.language.attention import use_cpu_decoding_attention
from mmground.extractors.language.llm import CUT_OFF, LLM, RETRY_TEMPERATURE, Save, T
from mmground.extractors.language.prompt import Prompt
from mmground.extractors.precision import compute_dtype
from mmground.registry import EXTRACTORS

Tokens = list[int]


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class LocalLLM(LLM):
    """Runs what all prompts start with once, and the rest in batches with no padding.

    Attributes:
        batch_tokens: The most tokens in a batch, prompts and replies together. It bounds memory.
    """

    model: str = hub_setting("HuggingFaceTB/SmolLM2-360M-Instruct")
    precision: str = runtime_option("auto")
    batch_tokens: int = runtime_option(20_000)

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        return load_pretrained(AutoTokenizer, self.model)

    @cached_property
    def _network(self) -> Any:
        from transformers import AutoModelForCausalLM

        network = load_pretrained(
            AutoModelForCausalLM, self.model, dtype=compute_dtype(self.precision)
        )
        use_cpu_decoding_attention(network)
        return network

    def ask(
        self, prompt: Prompt, texts: Sequence[str], read: Callable[[str, str], T | None]
    ) -> list[T | None]:
        answers = super().ask(prompt, texts, read)
        # After a data set, training needs the memory; after one query, another may follow.
        if len(texts) > 1 and vars(self).pop("_network", None) is not None:
            import torch

            torch.cuda.empty_cache()
        return answers

    def generate(self, prompt: Prompt, texts: Sequence[str], attempt: int, save: Save) -> None:
        import torch

        tokens = {text: self._encode(prompt, text) for text in texts}
        context = getattr(self._network.config, "max_position_embeddings", float("inf"))
        fitting = [text for text in texts if len(tokens[text]) + prompt.max_tokens <= context]
        if len(fitting) < len(texts):
            save(dict.fromkeys(tokens.keys() - set(fitting), CUT_OFF))
        if not fitting:
            return
        # A generator of its own leaves training's random state alone.
        sampler = torch.Generator(self._network.device).manual_seed(attempt)
        columns = zip(*(tokens[text][:-1] for text in fitting), strict=False)
        shared = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
        with torch.inference_mode():
            start = self._step([shared], None)[1] if shared else None
            for batch in self._batches(fitting, tokens, prompt.max_tokens):
                cache = deepcopy(start)
                if cache is not None:
                    cache.reorder_cache(torch.zeros(len(batch), dtype=torch.long))
                rests = [tokens[text][len(shared) :] for text in batch]
                replies = self._reply(rests, cache, prompt, sampler if attempt > 1 else None)
                save(dict(zip(batch, replies, strict=True)))

    def _encode(self, prompt: Prompt, text: str) -> Tokens:
        from jinja2 import TemplateError

        for special in self._special_tokens:
            text = text.replace(special, f"{special[0]} {special[1:]}")
        try:
            chat = self._tokenizer.apply_chat_template(
                prompt.messages(text),
                add_generation_prompt=True,
                enable_thinking=False,
                tokenize=False,
            )
        except (ValueError, TemplateError) as error:
            raise UserError(
                f"{self.model} cannot take this prompt as a chat ({error}). Name an "
                "instruction-tuned model, or give a prompt without 'system'."
            ) from error
        return self._tokenizer.encode(chat, add_special_tokens=False)

    @cached_property
    def _special_tokens(self) -> list[str]:
        added = self._tokenizer.added_tokens_decoder.values()
        return [token.content for token in added if token.special]

    def _batches(
        self, texts: Sequence[str], tokens: dict[str, Tokens], reply_tokens: int
    ) -> Iterator[list[str]]:
        batch: list[str] = []
        for text in sorted(texts, key=lambda text: (len(tokens[text]), text)):
            if batch and (len(batch) + 1) * (len(tokens[text]) + reply_tokens) > self.batch_tokens:
                yield batch
                batch = []
            batch.append(text)
        yield batch

    def _step(self, rows: list[Tokens], cache: Any) -> tuple[Any, Any]:
        """The (B, V) logits that follow ``rows``, and the cache with the rows in it."""
        import torch

        ids = torch.tensor(rows, device=self._network.device)
        # Later releases of transformers 5 renamed the argument.
        name = (
            "cache" if "cache" in signature(self._network.forward).parameters else "past_key_values"
        )
        output = self._network(input_ids=ids, use_cache=True, logits_to_keep=1, **{name: cache})
        return output.logits[:, -1].float(), output[name]

    def _reply(self, prompts: list[Tokens], cache: Any, prompt: Prompt, sampler: Any) -> list[str]:
        """Decode all rows in step. A row still inside its prompt is fed that, not its own guess.

        Unlike padding this needs no attention mask, and a finished row leaves the batch.
        """
        import torch

        ends = self._network.generation_config.eos_token_id
        ends = {self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        rows = [list(tokens) for tokens in prompts]
        running = list(range(len(rows)))
        done, position = 0, min(map(len, rows))
        while running:
            logits, cache = self._step([rows[i][done:position] for i in running], cache)
            kept = []
            for place, (i, token) in enumerate(zip(running, _pick(logits, sampler), strict=True)):
                if len(rows[i]) == position:
                    rows[i].append(token)
                written = len(rows[i]) - len(prompts[i])
                if not written or (token not in ends and written < prompt.max_tokens):
                    kept.append(place)
            if 0 < len(kept) < len(running):
                cache.reorder_cache(torch.tensor(kept))
            running = [running[place] for place in kept]
            done, position = position, position + 1
        return [
            self._tokenizer.decode(row[len(tokens) :], skip_special_tokens=True).strip()
            + ("" if row[-1] in ends else CUT_OFF)
            for row, tokens in zip(rows, prompts, strict=True)
        ]


def _pick(logits: Any, sampler: Any) -> Tokens:
    """The best token of each row of (B, V) logits, or with a generator one of the best 20."""
    if sampler is None:
        return logits.argmax(-1).tolist()
    best, tokens = logits.topk(min(20, logits.shape[-1]))
    drawn = (best / RETRY_TEMPERATURE).softmax(-1).multinomial(1, generator=sampler)
    return tokens.gather(-1, drawn)[:, 0].tolist()
