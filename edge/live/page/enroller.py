"""Enrols what the listener hears next, while the page watches the progress."""

import threading
from typing import Any

from edge.errors import HearsceneError, describe
from edge.live.listener import Listener
from edge.live.recording import ENROL_SECONDS, record


class Enroller:
    def __init__(self, listener: Listener, seconds: float = ENROL_SECONDS) -> None:
        self.state: dict[str, Any] | None = None  # of the latest enrolment
        self._listener, self._seconds = listener, seconds
        self._busy = threading.Lock()

    def start(self, label: str) -> None:
        label = self._listener.model.check_label(label)
        if not self._busy.acquire(blocking=False):
            raise HearsceneError("another scene is being recorded")
        state = {"label": label, "recorded": 0.0, "seconds": self._seconds, "running": True}
        self.state = state
        threading.Thread(target=self._enroll, args=(state,), name="enrol", daemon=True).start()

    def _enroll(self, state: dict[str, Any]) -> None:
        def advance(seconds: float) -> None:
            state["recorded"] += seconds

        outcome: dict[str, Any] = {"error": "the enrolment failed; see the listener's log"}
        try:
            audio = record(self._listener.tap.source(self._seconds), self._seconds, advance)
            outcome = {"resembles": self._listener.model.enroll(state["label"], *audio).resembles}
        except (HearsceneError, OSError) as error:
            outcome = {"error": describe(error)}
        finally:
            self.state = state | outcome | {"running": False}
            self._busy.release()
