"""Reading ``--cfg-options``."""

import os.path
import re
from collections.abc import Iterable
from typing import Any

from mmengine.config import DictAction

from mmground.errors import UserError

# mmengine deletes every space, so those inside a path or a phrase hide as a character that no
# command line can hold.
_INNER_SPACES = re.compile(r"(?<=[^ ,\[(]) +(?=[^ ,\])])")
_HIDDEN_SPACE = "\0"


def _show_spaces(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(_show_spaces, value))
    return value.replace(_HIDDEN_SPACE, " ") if isinstance(value, str) else value


def _parse_value(text: str) -> Any:
    if "/" in text and os.path.exists(text):  # noqa: PTH110  Path.exists raises for a long text.
        return text
    hidden = _INNER_SPACES.sub(lambda spaces: _HIDDEN_SPACE * len(spaces[0]), text)
    try:
        return _show_spaces(DictAction._parse_iterable(hidden))
    except AssertionError as error:
        raise UserError(f"The brackets of {text} in --cfg-options do not match.") from error


def parse_options(options: Iterable[str]) -> dict[str, Any]:
    """``KEY=VALUE`` pairs in mmengine's syntax. A path that exists is taken as it is typed."""
    pairs = [option.partition("=") for option in options]
    if not all(equals for _, equals, _ in pairs):
        raise UserError("Write each of --cfg-options as KEY=VALUE, with no spaces around the =.")
    return {key: _parse_value(value) for key, _, value in pairs}
