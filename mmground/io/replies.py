"""The file of LLM replies: JSON Lines that a user can read, correct and share.

    {"version": 1, "input": "...", "reply": "...", "attempt": 1, "model": "...", "prompt": "9c1f"}

Of two lines for the same model, prompt, input and attempt, the later one counts.
"""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any, BinaryIO

from filelock import FileLock

from mmground.errors import UserError

FORMAT_VERSION = 1
MAX_LINE_BYTES = 2**20

_FIELDS = {"input": str, "reply": str, "attempt": int, "model": str, "prompt": str}


class ReplyFile:
    """One model's replies to one prompt. Threads and processes may add to a file at once.

    Attributes:
        replies: By input and attempt.
    """

    def __init__(self, path: Path, model: str, prompt: str) -> None:
        self.path, self.model, self.prompt = path, model, prompt
        self._adding = Lock()
        self._forget()
        try:
            with path.open("rb") as file:
                self._read_on(file)
        except FileNotFoundError:
            pass
        except OSError as error:
            raise UserError(f"Cannot read the reply file {path}: {error.strerror}.") from error

    def add(self, replies: Mapping[str, str], attempt: int) -> None:
        """Append replies by input. Where another run was first, its reply stands for both."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.path.with_name(f".{self.path.name}.lock"))
            with self._adding, lock, self.path.open("a+b") as file:
                cut_off = self._read_on(file)
                file.truncate(file.tell() - len(cut_off))
                if file.seek(0, os.SEEK_END) > self._offset:
                    file.write(b"\n")
                for text, reply in replies.items():
                    if (text, attempt) not in self.replies:
                        file.write(self._line(text, reply, attempt))
                file.flush()
                os.fsync(file.fileno())
                self._read_on(file)
        except OSError as error:
            raise UserError(
                f"Cannot add to the reply file {self.path}: {error.strerror}. The replies in it "
                "are kept; make room or allow writing, and run the same command again."
            ) from error

    def _line(self, text: str, reply: str, attempt: int) -> bytes:
        values = (text, reply, attempt, self.model, self.prompt)
        row = {"version": FORMAT_VERSION, **dict(zip(_FIELDS, values, strict=True))}
        return f"{json.dumps(row, ensure_ascii=False)}\n".encode(errors="backslashreplace")

    def _forget(self) -> None:
        self.replies: dict[tuple[str, int], str] = {}
        self._offset, self._lines, self._last_line = 0, 0, b""

    def _read_on(self, file: BinaryIO) -> bytes:
        """Take in the lines that are new; return a last line that a stopped run left unfinished."""
        file.seek(self._offset - len(self._last_line))
        if file.read(len(self._last_line)) != self._last_line:  # Edited since the last look.
            self._forget()
            file.seek(0)
        while line := file.readline(MAX_LINE_BYTES):
            ended = line.endswith(b"\n")
            if not ended and len(line) == MAX_LINE_BYTES:
                raise self._bad_line(f"is longer than {MAX_LINE_BYTES} bytes")
            if not ended and _is_cut_off(line):
                return line
            self._take(line)
            if ended:
                self._offset, self._lines, self._last_line = file.tell(), self._lines + 1, line
        return b""

    def _take(self, line: bytes) -> None:
        try:
            text = line.decode("utf-8-sig").strip()
            if not text:
                return
            row: Any = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise self._bad_line(f"is not JSON in UTF-8 ({getattr(error, 'msg', error)})") from None
        if not isinstance(row, dict) or "version" not in row:
            raise self._bad_line("is not an LLM reply")
        if row["version"] != FORMAT_VERSION:
            raise self._bad_line(f"is not in format version {FORMAT_VERSION}, which this one reads")
        for name, kind in _FIELDS.items():
            if not isinstance(row.get(name), kind):
                raise self._bad_line(f"needs '{name}' as {'text' if kind is str else 'a number'}")
        if (row["model"], row["prompt"]) == (self.model, self.prompt):
            self.replies[row["input"], row["attempt"]] = row["reply"]

    def _bad_line(self, fault: str) -> UserError:
        return UserError(f"{self.path}, line {self._lines + 1} {fault}. Mend or delete the line.")


def _is_cut_off(line: bytes) -> bool:
    """Only the start of a line as it is written here counts, so nothing else is ever dropped."""
    opening = b'{"version": '
    if not opening.startswith(line[: len(opening)]):
        return False
    with suppress(ValueError, RecursionError):
        json.loads(line + b'"}')
        return True  # It stops inside a text, perhaps at a brace.
    return not line.rstrip().endswith(b"}")
