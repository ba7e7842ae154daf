"""Where the page is served, and who may use it."""

import ipaddress
import secrets
import socket
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from edge.errors import HearsceneError
from edge.storage import atomic

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8722
TOKEN_FILE = "web-token"


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Address":
        try:
            parts = urlsplit(f"//:{text}" if text.isdigit() else f"//{text}")
            if parts.path:
                raise ValueError
            port = DEFAULT_PORT if parts.port is None else parts.port
        except ValueError:
            raise HearsceneError(f"--web takes HOST, PORT or HOST:PORT, not {text!r}") from None
        return cls(parts.hostname or DEFAULT_HOST, port)

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def link(self, token: str | None = None) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        if self.host in ("0.0.0.0", "::"):
            host = f"{socket.gethostname().partition('.')[0]}.local"
        return f"http://{host}:{self.port}/" + (f"?token={token}" if token else "")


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
