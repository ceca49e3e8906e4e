"""Who may open this machine's paths and databases: only whoever started the dashboard.

The dashboard has no login, and any user of the machine can reach it. A path, a pattern, a URL or a
query would let them read what its owner can. So `corrviz app` prints an address with a key, which
a browser exchanges for a cookie. The `id` in an address that is passed on gives no such right.
"""

import hashlib
import secrets

import streamlit as st
from starlette.datastructures import QueryParams
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from corrviz.dashboard import launch


def is_owner() -> bool:
    """Tell whether this visitor's browser has been given the key."""
    key = launch.current.key
    return bool(key) and _is_same(st.context.cookies.get(_cookie_name(), ""), key)


def key_for_cookie(app: ASGIApp) -> ASGIApp:
    """Return `app` behind a step that takes the key out of an address, and into a cookie."""

    async def exchanging(scope: Scope, receive: Receive, send: Send) -> None:
        given = QueryParams(scope["query_string"]).get("key") if scope["type"] == "http" else None
        if not (given and _redeem(given)):
            await app(scope, receive, send)
            return
        response = RedirectResponse("./", 303)
        response.set_cookie(_cookie_name(), launch.current.key, httponly=True, samesite="strict")
        await response(scope, receive, send)

    return exchanging


def _redeem(given: str) -> bool:
    """Tell whether this is the key, or a ticket, which is then used up."""
    for ticket in launch.current.tickets:
        if _is_same(given, ticket):
            launch.current.tickets.remove(ticket)
            return True
    return _is_same(given, launch.current.key)


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def _cookie_name() -> str:
    """Each dashboard has its own, since the servers of one machine share their cookies."""
    return f"corrviz_{hashlib.sha256(launch.current.key.encode()).hexdigest()[:8]}"
