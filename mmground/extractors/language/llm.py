"""The one interface to language models: cached, checked and retried replies."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from mmground.errors import UserError
from mmground.extractors.base import Extractor, runtime_option
from mmground.extractors.language.prompt import Prompt
from mmground.io.cache import cache_root
from mmground.io.replies import FORMAT_VERSION, ReplyFile
from mmground.progress import progress_bar
from mmground.structures.sentence import split_words

T = TypeVar("T")
#: Takes finished replies, by their text.
Save = Callable[[Mapping[str, str]], None]

#: Longer texts are not sent.
MAX_CHARACTERS = 2000
#: Ends a reply that ran into the prompt's ``max_tokens``.
CUT_OFF = " [cut off]"
RETRY_TEMPERATURE = 0.7


@dataclass(kw_only=True)
class LLM(Extractor):
    """A chat model behind the reply file. A back end supplies ``generate``.

    Replies are keyed by the model's name and the prompt, so back ends can share them.

    Attributes:
        attempts: Replies to try for a text: a greedy one, then sampled ones.
        replies: The reply file; by default one for each model and prompt, in the cache.
    """

    model: str
    attempts: int = 3
    replies: str | None = runtime_option(None)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_at_least(attempts=1)
        if self.replies is not None and Path(self.replies).suffix != ".jsonl":
            raise UserError(f"The reply file {self.replies} needs a name that ends in .jsonl.")

    def require_at_least(self, **least: float) -> None:
        """A whole-number bound asks for a whole number."""
        for name, bound in least.items():
            value = getattr(self, name)
            if not isinstance(value, int | type(bound)) or not value >= bound:
                raise UserError(
                    f"{type(self).__name__}'s {name} is {value!r}; give a number from {bound} up."
                )

    def generate(self, prompt: Prompt, texts: Sequence[str], attempt: int, save: Save) -> None:
        """Pass one reply for each text to ``save``, each as soon as it is finished."""
        raise NotImplementedError

    def reply_file(self, prompt: Prompt) -> ReplyFile:
        model = self.settings()["model"]
        name = re.sub(r"[^A-Za-z0-9.]+", "-", model)[-80:].strip("-.")
        default = cache_root() / f"replies-v{FORMAT_VERSION}" / f"{name}-{prompt.key}.jsonl"
        path = Path(self.replies).expanduser() if self.replies else default
        return ReplyFile(path, model, prompt.key)

    def ask(
        self, prompt: Prompt, texts: Sequence[str], read: Callable[[str, str], T | None]
    ) -> list[T | None]:
        """For each text, ``read(text, reply)`` of the first reply for which that is not None.

        The model is asked only for replies that the file lacks, once for each distinct text.
        """
        file = self.reply_file(prompt)
        texts = [" ".join(text.split()) for text in texts]
        answers: dict[str, T] = {}
        waiting = [t for t in dict.fromkeys(texts) if len(t) <= MAX_CHARACTERS and split_words(t)]
        for attempt in range(1, self.attempts + 1):
            if new := [text for text in waiting if (text, attempt) not in file.replies]:
                with progress_bar(f"Asking {self.model} (try {attempt})", len(new), "texts") as bar:
                    self.generate(prompt, new, attempt, partial(_save, file, attempt, bar))
            for text in waiting:
                reply = file.replies.get((text, attempt), "")
                whole_lines = reply.rpartition("\n")[0] if reply.endswith(CUT_OFF) else reply
                if (answer := read(text, without_thoughts(whole_lines))) is not None:
                    answers[text] = answer
            waiting = [text for text in waiting if text not in answers]
        return [answers.get(text) for text in texts]


def without_thoughts(reply: str) -> str:
    """A reasoning model drafts inside <think> tags. Its chat template may supply the first."""
    return reply.rpartition("</think>")[2].partition("<think>")[0]


def _save(file: ReplyFile, attempt: int, bar: Any, replies: Mapping[str, str]) -> None:
    file.add(replies, attempt)
    bar.update(len(replies))


@dataclass(kw_only=True)
class LLMTask(Extractor):
    """A job that an LLM does on each text, with a way out where no reply passes its checks.

    Attributes:
        prompt: A name from ``prompts``, or the fields of a ``Prompt`` as a dictionary.
        fallbacks: How many distinct texts of the last call took the way out.
    """

    prompts: ClassVar[Mapping[str, Prompt]]

    llm: LLM
    prompt: str | Mapping[str, Any]
    fallbacks: int = field(default=0, init=False, compare=False, metadata={"runtime": True})

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.llm, LLM):
            raise UserError(
                f"{type(self).__name__}'s llm must be dict(type='LocalLLM', model=...) or "
                "dict(type='EndpointLLM', model=..., url=...)."
            )
        self.chat = Prompt.from_config(self.prompt, self.prompts)

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"prompt": self.chat.key}

    def missing(self) -> Iterator[str]:
        # With replies at hand the model may never be needed; if it is, asking it says so.
        if not self.llm.reply_file(self.chat).replies:
            yield from self.llm.missing()

    def answers(
        self, texts: Sequence[str], read: Callable[[str, str], T | None], way_out: str
    ) -> list[T | None]:
        """``LLM.ask``, with the failures counted and logged; ``way_out`` says what they get."""
        answers = self.llm.ask(self.chat, texts, read)
        failed = {text: None for text, answer in zip(texts, answers, strict=True) if answer is None}
        self.fallbacks = len(failed)
        if failed:
            logging.getLogger(__name__).warning(
                f"{self.fallbacks} of {len(set(texts))} texts got no usable reply from "
                f"{self.llm.model} and {way_out}; the first is {next(iter(failed))[:100]!r}. "
                f"The replies can be corrected in {self.llm.reply_file(self.chat).path}"
            )
        return answers


def labelled_lines(reply: str, *labels: str) -> list[tuple[str, str]]:
    """The "Label: text" parts of a reply, in order, whatever Markdown a model puts around them.

    >>> labelled_lines("Sure!\\n1. **Start:** He stands. End: He sits.", "start", "end")
    [('start', 'He stands.'), ('end', 'He sits.')]
    """
    marker = rf"\b({'|'.join(labels)})(?: \w+)?[*_\"]{{0,3}} ?:"
    _, *parts = re.split(marker, reply, flags=re.IGNORECASE)
    return [
        (label.lower(), text.lstrip('*_"-` \t\r\n').partition("\n")[0].rstrip('*_",}` \t\r'))
        for label, text in zip(parts[::2], parts[1::2], strict=True)
    ]
