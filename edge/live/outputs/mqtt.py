"""The steady scene on MQTT. Publishing only queues: paho's thread does the networking."""

import json
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from edge.errors import HearsceneError, log
from edge.live.events import Status, iso_time
from edge.live.outputs.broker import Broker
from edge.live.outputs.home_assistant import Sensor

REFRESH_SECONDS = 30.0  # Home Assistant stores every message, often on an SD card too
KEEPALIVE_SECONDS = 30
MAX_RETRY_SECONDS = 10
CLOSE_SECONDS = 0.3


def make_client(broker: Broker, sensor: Sensor) -> Any:
    """A client that has not connected yet."""
    try:
        from paho.mqtt.client import Client
        from paho.mqtt.enums import CallbackAPIVersion
    except ImportError as error:
        raise HearsceneError(
            '--mqtt needs paho-mqtt: run pip install ".[mqtt]" in the hearscene folder'
        ) from error
    client = Client(CallbackAPIVersion.VERSION2, client_id=f"hearscene-{sensor.node}")
    client.username_pw_set(broker.user, broker.password)  # type: ignore[arg-type]
    if broker.tls:
        try:
            client.tls_set(str(broker.ca_file) if broker.ca_file else None)
        except OSError as error:
            raise HearsceneError(f"{broker.ca_file}: no usable CA certificate ({error})") from error
    client.will_set(sensor.availability_topic, "offline", qos=1, retain=True)
    client.reconnect_delay_set(max_delay=MAX_RETRY_SECONDS)
    return client


class Mqtt:
    def __init__(self, broker: Broker, sensor: Sensor, labels: Sequence[str]) -> None:
        self._broker, self._sensor = broker, sensor
        self._retained: dict[str, str] = {}  # what the broker should hold, by topic
        self._labels: list[str] = []
        self._scene: str | None = None
        self._refreshed_at = 0.0
        self._news: str | None = None
        self._lock = threading.Lock()
        self._client = make_client(broker, sensor)
        self._client.on_connect = self._on_connect
        self._client.on_connect_fail = self._on_connect_fail
        self._client.on_disconnect = self._on_disconnect
        self._announce(list(labels))
        self._retain(sensor.availability_topic, "offline")
        self._client.connect_async(broker.host, broker.port, KEEPALIVE_SECONDS)
        self._client.loop_start()

    def update(self, status: Status) -> None:
        prediction = status.prediction
        if not prediction or not (segment := prediction.segment):
            self._scene = None
            self._retain(self._sensor.availability_topic, "offline")
            return
        self._announce(list(prediction.scores))
        scene = segment.label
        if scene == self._scene and time.monotonic() - self._refreshed_at < REFRESH_SECONDS:
            return
        self._scene, self._refreshed_at = scene, time.monotonic()
        state = {
            "label": scene,
            "confidence": round(segment.confidence, 3),
            "since": iso_time(status.utc - prediction.seconds + segment.start),
            "time": iso_time(status.utc),
            "level_db": round(prediction.level_db, 1),
            "dropped_seconds": round(status.dropped_seconds, 1),
        }
        self._retain(self._sensor.state_topic, json.dumps(state))
        self._retain(self._sensor.availability_topic, "online")

    def close(self) -> None:
        self._client.on_disconnect = None
        farewell = self._client.publish(self._sensor.availability_topic, "offline", 1, retain=True)
        with suppress(RuntimeError):  # not connected
            farewell.wait_for_publish(CLOSE_SECONDS)
            if not farewell.is_published():
                return  # without a goodbye, the broker publishes the will
        self._client.disconnect()

    def _announce(self, labels: list[str]) -> None:
        if labels != self._labels:
            self._labels = labels
            for topic, configuration in self._sensor.discovery(labels).items():
                self._retain(topic, json.dumps(configuration))

    def _retain(self, topic: str, payload: str) -> None:
        # QoS 0 queues nothing while the broker is away; connecting sends the latest of each.
        with self._lock:
            if self._retained.get(topic) != payload:
                self._retained.pop(topic, None)  # so that a replay keeps the order of changes
                self._retained[topic] = payload
                if self._client.is_connected():
                    self._client.publish(topic, payload, retain=True)

    def _on_connect(self, client: Any, _: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            self._report(f"refused the connection ({reason}); retrying")
            return
        self._report("connected")
        with self._lock:
            for topic, payload in self._retained.items():
                client.publish(topic, payload, retain=True)

    def _on_connect_fail(self, *_: Any) -> None:
        # paho calls this while handling the error, but does not pass it.
        self._report(f"cannot connect ({sys.exception()}); retrying")

    def _on_disconnect(self, *_: Any) -> None:
        if self._news in (None, "connected"):
            self._report("closed the connection; retrying")

    def _report(self, news: str) -> None:
        if news != self._news:
            self._news = news
            log.info("MQTT broker %s: %s", self._broker, news)
