"""Keeping the page and other web sites apart."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

#: The browser itself then refuses to reach any other server. Gradio's scripts need the rest.
CONTENT_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"


def guards(host: str) -> list[Middleware]:
    """A site that is open in the same browser can send requests to loopback, by our name or its."""
    return [
        Middleware(TrustedHostMiddleware, allowed_hosts=[host, "localhost"]),
        Middleware(_same_origin),
    ]


def _same_origin(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("content-security-policy", CONTENT_POLICY)
            await send(message)

        site = Headers(scope=scope).get("sec-fetch-site") if scope["type"] == "http" else None
        foreign = site in ("cross-site", "same-site") and scope["path"] != "/"  # A link is fine.
        refusal = PlainTextResponse("Only the page itself may ask for this.", 403)
        await (refusal if foreign else app)(scope, receive, send_with_policy)

    return guarded
