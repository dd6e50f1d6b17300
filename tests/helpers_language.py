"""A scripted LLM, and a mock chat endpoint on loopback."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from mmground.extractors.language import LLM


@dataclass(kw_only=True)
class ScriptedLLM(LLM):
    """Gives ``script[text][attempt - 1]``, or the script's last reply once it runs out."""

    model: str = "scripted"
    script: dict = field(default_factory=dict, metadata={"runtime": True})
    asked: list = field(default_factory=list, metadata={"runtime": True})

    def generate(self, prompt, texts, attempt, save):
        for text in texts:
            self.asked.append((text, attempt))
            save({text: self.script[text][:attempt][-1]})


def completion(content, finish_reason="stop"):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return 200, {}, json.dumps({"choices": [choice]})


@contextmanager
def chat_server(respond):
    """Serve ``respond(last user turn) -> (status, headers, body)``; None hangs up.

    The body is a text, or an iterator of texts that are sent one by one.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append({"path": self.path, "headers": self.headers, **request})
            if answer := respond(request["messages"][-1]["content"]):
                with suppress(ConnectionError):
                    self.answer(*answer)

        def do_GET(self):
            server.requests.append({"path": self.path, "headers": self.headers})

        def answer(self, status, headers, body):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for part in [body] if isinstance(body, str) else body:
                self.wfile.write(part.encode())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
