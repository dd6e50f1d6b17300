"""A chat model behind an OpenAI-compatible endpoint."""

import json
import logging
import os
import random
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from ipaddress import ip_address
from queue import Empty, SimpleQueue
from threading import Event
from typing import Any
from urllib.parse import SplitResult, urlsplit

from mmground.errors import UserError
from mmground.extractors.base import runtime_option
from mmground.extractors.language.llm import CUT_OFF, LLM, RETRY_TEMPERATURE, Save, without_thoughts
from mmground.extractors.language.prompt import Prompt
from mmground.registry import EXTRACTORS

#: Not OPENAI_API_KEY: a key for one service must not reach another that a config names.
KEY_VARIABLE = "MMGROUND_API_KEY"
MAX_RESPONSE_BYTES = 2**18
MAX_WAIT_SECONDS = 120


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class EndpointLLM(LLM):
    """Without a ``url`` it sends nothing, and answers from the reply file alone.

    Attributes:
        url: The base, such as ``http://localhost:8000/v1``.
        concurrency: The most requests in flight.
        timeout: Seconds for one request.
        retries: How often a request is repeated after a time-out, 429, 5xx or a broken response.
        backoff: Seconds before the first repeat, doubled each time. Retry-After is kept to.
    """

    url: str | None = field(default=None, repr=False, metadata={"runtime": True})
    concurrency: int = runtime_option(8)
    timeout: float = runtime_option(120.0)
    retries: int = runtime_option(6)
    backoff: float = runtime_option(1.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_at_least(concurrency=1, retries=0, timeout=0.01, backoff=0.0)
        if self.url:
            _chat_url(self.url)

    def missing(self) -> Iterator[str]:
        if not self.url:
            yield (
                f"{self.model}: no endpoint to ask (a checkpoint never stores one). Give the "
                "EndpointLLM url='http://HOST:PORT/v1' in the config, or replies='FILE.jsonl' "
                "for a reply file that has these texts"
            )

    def generate(self, prompt: Prompt, texts: Sequence[str], attempt: int, save: Save) -> None:
        if not self.url:
            raise UserError(
                f"{len(texts)} text(s) have no stored reply, such as {texts[0][:100]!r}.\n"
                f"{next(self.missing())}."
            )
        waiting: SimpleQueue[str] = SimpleQueue()
        for text in texts:
            waiting.put(text)
        connection = _Connection(self, _chat_url(self.url))

        def work() -> None:
            try:
                while not connection.stopped.is_set():
                    text = waiting.get_nowait()
                    save({text: connection.reply(prompt, text, attempt)})
            except (Empty, _Stopped):
                pass
            except BaseException:
                connection.stopped.set()
                raise

        # Leaving the pool waits for the requests in flight, so their replies are saved too.
        with connection.client, ThreadPoolExecutor(self.concurrency) as pool:
            try:
                for worker in [pool.submit(work) for _ in texts[: self.concurrency]]:
                    worker.result()
            finally:
                connection.stopped.set()


class _Stopped(Exception):
    """Another request failed for good, or the user interrupted."""


class _Refused(UserError):
    """The endpoint will not take this request."""


class _Passing(Exception):
    """A fault that may be gone in ``wait`` seconds."""

    def __init__(self, fault: str, wait: float = 0) -> None:
        super().__init__(fault)
        self.wait = wait


class _Connection:
    """The only holder of the key."""

    def __init__(self, llm: EndpointLLM, url: SplitResult) -> None:
        import httpx2

        self.llm, self.url, self.stopped = llm, url, Event()
        self.name = url._replace(query="").geturl()
        self._has_warned = False
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not all("!" <= character <= "~" for character in self._key):
            raise UserError(f"${KEY_VARIABLE} holds a space or another character that no key has.")
        self.client = httpx2.Client(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else None,
            timeout=llm.timeout,
            limits=httpx2.Limits(max_connections=llm.concurrency),
            follow_redirects=False,
            # A proxy would carry what is meant for this machine off it.
            trust_env=not _is_loopback(url.hostname or ""),
        )

    def reply(self, prompt: Prompt, text: str, attempt: int) -> str:
        reply = ""
        with suppress(_Refused):
            reply = self._persist(prompt, text, attempt)
        # If a plain sentence gets through, only this text is refused, as by a content filter.
        if _is_blank(reply) and _is_blank(self._persist(prompt, "A person walks.", attempt)):
            raise UserError(
                f"{self.name} gives empty replies, even to a plain sentence. A reasoning model may "
                f"spend all {prompt.max_tokens} of the prompt's max_tokens on thinking: name "
                "another model, or give a prompt with more. The finished replies are kept."
            )
        return reply

    def _persist(self, prompt: Prompt, text: str, attempt: int) -> str:
        request = {
            "model": self.llm.model,
            "messages": prompt.messages(text),
            "max_tokens": prompt.max_tokens,
            "temperature": RETRY_TEMPERATURE if attempt > 1 else 0,
        }
        # Its own generator leaves the global random state alone.
        jitter, tries = random.Random(), 0
        while True:
            try:
                return self._send(request)
            except _Passing as passing:
                fault, wait = str(passing), passing.wait
            tries += 1
            if tries > self.llm.retries or wait > MAX_WAIT_SECONDS:
                asked = f" and asks for a pause of {wait:.0f} s" if wait else ""
                raise UserError(
                    f"{self.name} {fault}{asked} (request {tries}). The finished replies are "
                    "kept: check the endpoint, then run the same command again."
                )
            if not self._has_warned:
                self._has_warned = True
                logging.getLogger(__name__).warning(f"{self.name} {fault}; trying again.")
            backoff = self.llm.backoff * 2 ** (tries - 1) * jitter.uniform(1, 1.5)
            if self.stopped.wait(max(wait, min(backoff, MAX_WAIT_SECONDS))):
                raise _Stopped

    def _send(self, request: dict[str, Any]) -> str:
        status, retry_after, body = self._post(request)
        if status == 200:
            try:
                choice = json.loads(body)["choices"][0]
                reply = (choice["message"]["content"] or "").strip()
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                raise _Passing("sent something other than a chat completion") from None
            # A short key is a stand-in such as "none", and may well be a word of the reply.
            reply = self._hide_key(reply) if len(self._key) >= 8 else reply
            return reply + (CUT_OFF if choice.get("finish_reason") == "length" else "")
        if status in (401, 403):  # Its message may quote a part of the key.
            raise UserError(f"{self.name} answered {status}. Set ${KEY_VARIABLE} to a key for it.")
        if 300 <= status < 400:
            raise UserError(f"{self.name} redirects ({status}). Give the final address as url.")
        fault = f"answered {status}: {self._hide_key(body.decode(errors='replace'))[:300]!r}"
        if status in (408, 409, 429) or status >= 500:
            raise _Passing(fault, _seconds_until(retry_after))
        kind = _Refused if status in (400, 413, 422) else UserError
        raise kind(f"{self.name} {fault}. Check the url and the model's name, {self.llm.model}.")

    def _post(self, request: dict[str, Any]) -> tuple[int, str, bytes]:
        import httpx2

        deadline, body = time.monotonic() + self.llm.timeout, bytearray()
        try:
            with self.client.stream("POST", self.url.geturl(), json=request) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_RESPONSE_BYTES:
                        raise _Passing(f"sent more than {MAX_RESPONSE_BYTES} bytes")
                    if time.monotonic() > deadline:
                        raise httpx2.ReadTimeout("")
                return response.status_code, response.headers.get("Retry-After", ""), bytes(body)
        except httpx2.TimeoutException:
            raise _Passing(f"gave no answer in {self.llm.timeout:g} s") from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise _Passing(f"cannot be reached ({self._hide_key(str(error))})") from None

    def _hide_key(self, text: str) -> str:
        if not self._key:
            return text
        return text.replace(self._key, "[key]").replace(self._key.replace("/", "\\/"), "[key]")


def _is_blank(reply: str) -> bool:
    return not without_thoughts(reply.removesuffix(CUT_OFF)).strip()


def _chat_url(base: str) -> SplitResult:
    with suppress(ValueError):
        url = urlsplit(str(base).strip())
        if "@" in url.netloc:
            raise UserError(f"An endpoint's url must hold no password; set ${KEY_VARIABLE}.")
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            path = url.path.rstrip("/").removesuffix("/chat/completions")
            return url._replace(path=f"{path}/chat/completions", fragment="")
    raise UserError("An endpoint's url must look like http://HOST:PORT/v1 or https://HOST/v1.")


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host == "localhost"


def _seconds_until(retry_after: str) -> float:
    """The header holds seconds or a date (RFC 9110, 10.2.3); anything else counts as no wait."""
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0.0
