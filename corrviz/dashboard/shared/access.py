"""Who may open this machine's paths and databases: only whoever started the dashboard.

The dashboard has no login, and any user of the machine can reach it. A path, a pattern, a URL or a
query would let them read what its owner can. So `corrviz app` prints an address with a key, which
a browser exchanges for a cookie. The `id` in an address that is passed on gives no such right.
"""

import hashlib
import os
import secrets

import streamlit as st
from starlette.datastructures import QueryParams
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

KEY_VARIABLE = "CORRVIZ_APP_KEY"  # set by `corrviz app`. Without it, nobody has the right.


def is_owner() -> bool:
    """Tell whether this visitor's browser has been given the key."""
    return _is_key(st.context.cookies.get(_cookie_name()))


def key_for_cookie(app: ASGIApp) -> ASGIApp:
    """Return `app` behind a step that takes the key out of an address, and into a cookie."""

    async def exchanging(scope: Scope, receive: Receive, send: Send) -> None:
        given = QueryParams(scope["query_string"]).get("key") if scope["type"] == "http" else None
        if given is None or not _is_key(given):
            await app(scope, receive, send)
            return
        response = RedirectResponse("./", 303)
        response.set_cookie(_cookie_name(), given, httponly=True, samesite="strict")
        await response(scope, receive, send)

    return exchanging


def _is_key(given: str | None) -> bool:
    key = os.environ.get(KEY_VARIABLE)
    return bool(key and given and secrets.compare_digest(given.encode(), key.encode()))


def _cookie_name() -> str:
    """Each dashboard has its own, since the servers of one machine share their cookies."""
    return f"corrviz_{hashlib.sha256(os.environ.get(KEY_VARIABLE, '').encode()).hexdigest()[:8]}"
