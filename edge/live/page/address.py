"""Where the page is served."""

import ipaddress
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from edge.errors import HearsceneError

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8722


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
