"""Keeps other web pages from connecting to the dashboard."""

from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose


def same_origin_only(app: ASGIApp) -> ASGIApp:
    """Return `app` behind a check that refuses a WebSocket opened by another site's page.

    Streamlit's own check trusts every port of this machine, and asks an outside service for the
    machine's public address before it refuses.
    """

    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        is_refused = scope["type"] == "websocket" and _is_foreign(Headers(scope=scope))
        await (WebSocketClose() if is_refused else app)(scope, receive, send)

    return checked


def _is_foreign(headers: Headers) -> bool:
    origin = headers.get("origin")  # which a browser always sends
    if origin is None or origin in st.get_option("server.corsAllowedOrigins"):
        return False
    return urlsplit(origin).netloc != headers.get("host")
