"""Serves the page from a background thread."""

import logging
import socket
import threading

import waitress

from edge.errors import HearsceneError
from edge.live.events import Status
from edge.live.listener import Listener
from edge.live.outputs.timeline import Timeline
from edge.live.page.address import Address
from edge.live.page.app import make_app
from edge.live.page.enroller import Enroller

MAX_REQUEST_BYTES = 4096
IDLE_WAKE_SECONDS = 60


class Page:
    def __init__(
        self,
        address: Address,
        token: str | None,
        name: str,
        listener: Listener,
        timeline: Timeline | None,
    ) -> None:
        self._status: Status | None = None
        family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        try:
            bound = socket.create_server((address.host, address.port), family=family)
        except (OSError, TypeError) as error:
            raise HearsceneError(
                f"cannot serve the page on {address.host}, port {address.port}: {error}"
            ) from error
        self.address = Address(address.host, bound.getsockname()[1])
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = waitress.create_server(
            make_app(listener, lambda: self._status, timeline, Enroller(listener), name, token),
            sockets=[bound],
            threads=2,
            max_request_body_size=MAX_REQUEST_BYTES,
            asyncore_loop_timeout=IDLE_WAKE_SECONDS,
        )
        threading.Thread(target=server.run, name="page", daemon=True).start()

    def update(self, status: Status) -> None:
        self._status = status

    def close(self) -> None:
        """The server ends with the process."""
