"""The page's routes. Everything is computed on request, so an unwatched page costs nothing."""

import base64
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bottle
import numpy as np

from edge.errors import HearsceneError, describe
from edge.live.events import Status
from edge.live.listener import Listener
from edge.live.outputs.timeline import Timeline
from edge.live.page.access import refusal
from edge.live.page.enroller import Enroller

STATIC = Path(__file__).parent
DAY_SECONDS = 24 * 3600
SPECTROGRAM_COLUMNS = 250
SPECTROGRAM_RANGE_DB = 60.0
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def make_app(
    listener: Listener,
    latest: Callable[[], Status | None],
    timeline: Timeline | None,
    enroller: Enroller,
    name: str,
    token: str | None,
) -> bottle.Bottle:
    app = bottle.Bottle()
    request, model = bottle.request, listener.model

    def guarded(route: Callable[[], Any]) -> Callable[[], Any]:
        def answer() -> Any:
            bearer = request.get_header("Authorization", "").removeprefix("Bearer ")
            host, origin = request.get_header("Host", ""), request.get_header("Origin")
            if reason := refusal(token, bearer or request.query.token, host, origin):
                return _error(403, reason)
            try:
                return route()
            except (HearsceneError, OSError) as error:
                return _error(400, describe(error))

        return answer

    @app.hook("after_request")
    def add_headers() -> None:
        bottle.response.headers.update(HEADERS)

    @app.get("/")
    @guarded
    def page() -> Any:
        return bottle.static_file("page.html", STATIC)

    @app.get(r"/<file:re:page\.(?:css|js)>")
    def asset(file: str) -> Any:
        return bottle.static_file(file, STATIC)

    @app.get("/api/now")
    @guarded
    def now() -> dict[str, Any]:
        status = latest()
        return {
            "name": name,
            "status": status and status.as_json(),
            "spectrogram": spectrogram(listener.frames) if status and status.prediction else None,
            "labels": model.labels,
            "enrolled": model.enrolled,
            "enrolment": enroller.state,
            "profile": str(model.profile.folder),
        }

    @app.get("/api/day")
    @guarded
    def day() -> dict[str, Any]:
        end = time.time()
        rows = timeline and timeline.since(end - DAY_SECONDS)
        return {"now": end, "scenes": rows and [[row.label, row.start, row.end] for row in rows]}

    @app.post("/api/enroll")
    @guarded
    def enroll() -> dict[str, Any]:
        enroller.start(_posted_label())
        return {}

    @app.post("/api/forget")
    @guarded
    def forget() -> dict[str, Any]:
        model.forget(_posted_label())
        return {}

    return app


def spectrogram(frames: np.ndarray) -> dict[str, Any] | None:
    """One byte per cell, oldest column first, scaled down from the window's loudest cell."""
    if not frames.size:
        return None
    columns = frames[:: -(-len(frames) // SPECTROGRAM_COLUMNS)]
    # Dead input is flat, and must come out dark instead of uniformly loudest.
    floor = max(columns.max() - SPECTROGRAM_RANGE_DB, columns.min())
    cells = np.clip((columns - floor) / SPECTROGRAM_RANGE_DB * 255, 0, 255).astype(np.uint8)
    return {"bands": cells.shape[1], "cells": base64.b64encode(cells.tobytes()).decode()}


def _posted_label() -> str:
    # Only JSON is read: no form can send it, and another site's script may not.
    body = bottle.request.json
    if not isinstance(body, dict) or not isinstance(body.get("label"), str):
        raise HearsceneError('send JSON such as {"label": "kitchen"}')
    return body["label"]


def _error(status: int, message: str) -> bottle.HTTPResponse:
    body = json.dumps({"error": message})
    return bottle.HTTPResponse(body, status, {"Content-Type": "application/json"})
