"""Lends a listener's audio to the same user's other commands, since capture is often exclusive.

A listener leaves a note in its profile, readable by the user alone, with a local socket and its
key. Nothing is reachable from the network.
"""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path

from edge.live.events import Gap, Source
from edge.live.tap import Tap
from edge.storage import atomic

NOTES = "listeners"


@contextmanager
def lend(tap: Tap, profile: Path, device: str | None) -> Iterator[None]:
    key = os.urandom(32)  # `secrets` would load OpenSSL, which takes 4 MiB
    note = profile / NOTES / f"{os.getpid()}.json"
    with Listener(authkey=key) as server:
        for old in note.parent.glob("*.json"):  # left by a kill or a power cut
            with suppress(OSError, ValueError):
                if not Path(json.loads(old.read_text())["address"]).exists():
                    old.unlink()
        with atomic(note, durable=False) as draft:
            draft.touch(mode=0o600)
            fields = {"address": server.address, "key": key.hex(), "device": device}
            draft.write_text(json.dumps(fields))
        threading.Thread(target=_serve, args=(server, tap), name="relay", daemon=True).start()
        try:
            yield
        finally:
            note.unlink(missing_ok=True)


def borrow(profile: Path, device: str | None, seconds: float) -> Source | None:
    """Audio from a listener on this profile (and this device, if named), if one is running."""
    for note in (profile / NOTES).glob("*.json"):
        with suppress(OSError, EOFError, ValueError, AuthenticationError):
            fields = json.loads(note.read_text())
            if device in (None, fields["device"]):
                key = bytes.fromhex(fields["key"])
                return _receive(Client(fields["address"], authkey=key), seconds)
    return None


def _serve(server: Listener, tap: Tap) -> None:
    while True:
        try:
            connection = server.accept()
        except (EOFError, ConnectionError, AuthenticationError):
            continue
        except OSError:  # closed
            return
        threading.Thread(target=_send, args=(connection, tap), daemon=True).start()


def _send(connection: Connection, tap: Tap) -> None:
    with connection, suppress(OSError, EOFError), closing(tap.source(connection.recv())) as events:
        for event in events:
            connection.send(event)


def _receive(connection: Connection, seconds: float) -> Source:
    with connection:
        try:
            connection.send(seconds)
            while True:
                yield connection.recv()
        except (OSError, EOFError):
            yield Gap(0.0, "the listener stopped")
