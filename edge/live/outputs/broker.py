"""Where an MQTT broker is, and the password for it."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from edge.errors import HearsceneError

PASSWORD_VARIABLE = "HEARSCENE_MQTT_PASSWORD"
PORTS = {"mqtt": 1883, "mqtts": 8883}


@dataclass(frozen=True, repr=False)
class Broker:
    host: str
    port: int
    tls: bool = False
    ca_file: Path | None = None
    user: str | None = None
    password: bytes | None = None

    def __repr__(self) -> str:
        return f"{self.host}:{self.port}"


def read_broker(url: str, password_file: Path | None = None, ca_file: Path | None = None) -> Broker:
    # No message repeats the URL, in case it holds a password.
    url = url if "://" in url else f"mqtt://{url}"
    if ":" in url.partition("://")[2].rpartition("@")[0]:
        raise HearsceneError(
            "--mqtt must not hold a password, since anyone can read a command line: "
            f"use --mqtt-password-file or {PASSWORD_VARIABLE}"
        )
    try:
        parts = urlsplit(url)
        if not parts.hostname or parts.path.strip("/") or parts.query:
            raise ValueError
        parts.hostname.encode("idna")
        default_port = PORTS[parts.scheme]
        port = parts.port or default_port
    except (KeyError, ValueError):
        raise HearsceneError(
            "--mqtt takes mqtt://[USER@]HOST[:PORT], or mqtts:// for TLS"
        ) from None
    if ca_file and parts.scheme != "mqtts":
        raise HearsceneError("--mqtt-ca needs an mqtts:// address")
    if password_file:
        password = password_file.read_bytes().rstrip(b"\r\n")
    else:
        password = os.fsencode(os.environ.get(PASSWORD_VARIABLE, ""))
    if password and not parts.username:
        raise HearsceneError("an MQTT password needs a user name: --mqtt mqtt://USER@HOST")
    user = unquote(parts.username) if parts.username else None
    return Broker(parts.hostname, port, parts.scheme == "mqtts", ca_file, user, password or None)
