"""Who may use the page."""

import secrets
from pathlib import Path

from edge.errors import HearsceneError
from edge.live.page.address import Address
from edge.storage import atomic

TOKEN_FILE = "web-token"


def stored_token(profile: Path) -> str:
    """The profile's token, made on first use so that a bookmark outlives restarts."""
    path = profile / TOKEN_FILE
    if not path.exists() or not path.read_text().strip():
        with atomic(path) as draft:
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(16) + "\n")
    return path.read_text().strip()


def refusal(token: str | None, offered: str, host: str, origin: str | None) -> str | None:
    """Why a request with this token, Host header and Origin header is refused, if it is."""
    if origin is not None and origin.partition("://")[2] != host:
        return "Requests from other sites are refused."
    if token:
        matches = secrets.compare_digest(token.encode(), offered.encode())
        return None if matches else "This page needs its token: open the link with ?token=TOKEN"
    # Another site can point its own name at 127.0.0.1, and would then count as the same origin.
    try:
        if host and Address.parse(host).is_loopback:
            return None
    except HearsceneError:
        pass
    return "Without a token this page answers only to localhost."
