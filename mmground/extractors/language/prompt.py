"""A prompt as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from typing import Any

from mmground.errors import UserError
from mmground.io.cache import digest

PLACEHOLDER = "{text}"


@dataclass(frozen=True, kw_only=True)
class Prompt:
    """A chat in which only the last turn changes from one text to the next.

    Attributes:
        user: The user's turn, with ``{text}`` where the text goes. Other braces are plain text.
        examples: Pairs of a text and a good reply, put as earlier turns.
        max_tokens: The longest reply.
    """

    system: str = ""
    user: str = PLACEHOLDER
    examples: Sequence[Sequence[str]] = ()
    max_tokens: int = 128

    def __post_init__(self) -> None:
        if PLACEHOLDER not in str(self.user):
            raise UserError(f"A prompt's 'user' needs {PLACEHOLDER} where the sentence goes.")
        if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in self.examples):
            raise UserError("Each of a prompt's 'examples' is a pair: [sentence, reply].")
        if not all(
            isinstance(text, str) for text in chain([self.system, self.user], *self.examples)
        ):
            raise UserError("A prompt's 'system', 'user' and 'examples' hold only text.")
        if not isinstance(self.max_tokens, int) or self.max_tokens < 1:
            raise UserError(f"A prompt's 'max_tokens' is {self.max_tokens!r}; give 1 or more.")

    @classmethod
    def from_config(cls, value: str | Mapping[str, Any], named: Mapping[str, "Prompt"]) -> "Prompt":
        """One of the ``named`` prompts, or the prompt that a dictionary spells out."""
        try:
            return named[value] if isinstance(value, str) else cls(**value)
        except (KeyError, TypeError):
            raise UserError(
                f"The prompt {value!r} is neither one of {', '.join(named)} nor a dict of "
                "system, user, examples and max_tokens."
            ) from None

    @property
    def key(self) -> str:
        return digest(asdict(self))[:12]

    def messages(self, text: str) -> list[dict[str, str]]:
        turns = [("system", self.system)] if self.system else []
        for example, reply in self.examples:
            turns += [("user", self.user.replace(PLACEHOLDER, example)), ("assistant", reply)]
        # Most chat templates mark turns as <|...|>, and half a surrogate pair breaks tokenizers.
        plain = text.replace("<|", "< |").encode(errors="replace").decode()
        turns.append(("user", self.user.replace(PLACEHOLDER, plain)))
        return [{"role": role, "content": content} for role, content in turns]
