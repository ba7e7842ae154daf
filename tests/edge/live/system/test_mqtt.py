import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
from contextlib import closing, suppress

import pytest

from edge.live.events import Status
from edge.live.outputs.broker import PASSWORD_VARIABLE, Broker
from edge.live.outputs.home_assistant import Sensor
from edge.live.outputs.mqtt import Mqtt
from tests.edge.live.signals import NOON, RATE, ambience, heard, pcm
from tests.edge.live.waiting import until

paho = pytest.importorskip("paho.mqtt.client")
MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
pytestmark = pytest.mark.skipif(
    not (MOSQUITTO and shutil.which("openssl")), reason="needs mosquitto and openssl"
)
PASSWORD = "s3cret pass"
STATE, AVAILABILITY = "hearscene/hall/state", "hearscene/hall/availability"
CONFIG = "homeassistant/sensor/hearscene_hall/scene/config"


class Mosquitto:
    """A broker with a plain port and a TLS port, and what a subscriber has seen on it."""

    def __init__(self, folder):
        self.folder, self.certificate = folder, folder / "certificate.pem"
        with (
            socket.create_server(("127.0.0.1", 0)) as a,
            socket.create_server(("127.0.0.1", 0)) as b,
        ):
            self.port, self.tls_port = a.getsockname()[1], b.getsockname()[1]
        self.address = Broker("127.0.0.1", self.port, user="me", password=PASSWORD.encode())
        self._run("mosquitto_passwd", "-c", "-b", "passwords", "me", PASSWORD)
        self._run(
            *["openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-subj", "/CN=test"],
            *["-pkeyopt", "ec_paramgen_curve:P-256", "-addext", "subjectAltName=IP:127.0.0.1"],
            *["-keyout", "key.pem", "-out", self.certificate],
        )
        (folder / "mosquitto.conf").write_text(
            f"user {getpass.getuser()}\npassword_file passwords\nlistener {self.port} 127.0.0.1\n"
            f"listener {self.tls_port} 127.0.0.1\ncertfile {self.certificate}\nkeyfile key.pem\n"
        )

    def start(self):
        command = [MOSQUITTO, "-c", "mosquitto.conf"]
        self.process = subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL)
        self.seen = seen = {}
        self._client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        self._client.username_pw_set("me", PASSWORD)
        self._client.on_connect = lambda client, *_: client.subscribe("#")
        self._client.on_message = lambda _, __, got: seen.update({got.topic: got.payload.decode()})
        until(self._connect)
        self._client.loop_start()

    def stop(self):
        self._client.disconnect()
        self.process.kill()
        self.process.wait()

    def shows(self, topic, text):
        until(lambda: text in self.seen.get(topic, ""))
        return self.seen[topic]

    def _connect(self):
        with suppress(ConnectionRefusedError):
            return self._client.connect("127.0.0.1", self.port) == 0

    def _run(self, *command):
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)


@pytest.fixture
def broker(tmp_path):
    broker = Mosquitto(tmp_path)
    broker.start()
    yield broker
    broker.stop()


@pytest.fixture
def mqtt(broker):
    with closing(Mqtt(broker.address, Sensor("Hall"), ["park", "bus"])) as mqtt:
        yield mqtt


def test_discovery_describes_the_state_and_follows_the_labels(broker, mqtt):
    config = json.loads(broker.shows(CONFIG, "park"))
    assert config["options"] == ["park", "bus", "unknown", "silence"]
    assert (config["state_topic"], config["availability_topic"]) == (STATE, AVAILABILITY)
    awkward = '{{ "tv" }}/#'
    mqtt.update(heard(awkward, 9, since=4, others=("park", "bus")))
    assert awkward in json.loads(broker.shows(CONFIG, "tv"))["options"]
    state = json.loads(broker.shows(STATE, "tv"))
    assert (state["label"], state["since"]) == (awkward, "2026-01-01T12:00:04Z")


def test_it_is_available_only_while_it_hears(broker, mqtt):
    broker.shows(AVAILABILITY, "offline")
    for stop in (lambda: mqtt.update(Status(NOON, problem="unplugged")), mqtt.close):
        mqtt.update(heard("park", 5))
        broker.shows(AVAILABILITY, "online")
        stop()
        broker.shows(AVAILABILITY, "offline")


def test_a_broker_that_restarts_gets_the_present_state(broker, mqtt):
    mqtt.update(heard("park", 5))
    broker.shows(STATE, "park")
    broker.stop()
    mqtt.update(heard("tram", 20, since=15))
    broker.start()
    broker.shows(STATE, "tram")
    broker.shows(CONFIG, "tram")
    broker.shows(AVAILABILITY, "online")


def test_a_frozen_broker_blocks_nothing(broker, mqtt):
    broker.shows(CONFIG, "park")
    broker.process.send_signal(signal.SIGSTOP)
    for second in range(100):  # far more than the sockets' buffers hold
        mqtt.update(heard(f"{second} {'x' * 100_000}", second, since=second))
    broker.process.send_signal(signal.SIGCONT)
    broker.shows(STATE, "99 x")


def test_an_untrusted_certificate_or_a_wrong_password_is_reported(broker, messages):
    untrusted = Broker("127.0.0.1", broker.tls_port, tls=True)
    mistaken = Broker("127.0.0.1", broker.port, user="me", password=b"mistaken")
    for address, report in ((untrusted, "CERTIFICATE_VERIFY_FAILED"), (mistaken, "Not authorized")):
        with closing(Mqtt(address, Sensor("Hall"), ["park"])):
            until(lambda report=report: report in "".join(messages))
    assert not broker.seen
    assert "mistaken" not in "".join(messages)


def test_listen_publishes_over_tls_and_a_kill_marks_it_offline(broker, start):
    listen = start(
        *("listen", "--device", "-", "--rate", RATE, "--name", "Hall"),
        *("--mqtt", f"mqtts://me@127.0.0.1:{broker.tls_port}", "--mqtt-ca", broker.certificate),
        environment=os.environ | {PASSWORD_VARIABLE: PASSWORD},
    )
    listen.feed(pcm(ambience(12)))
    broker.shows(AVAILABILITY, "online")
    broker.shows(STATE, "label")
    listen.stop(signal.SIGKILL)
    broker.shows(AVAILABILITY, "offline")
    assert PASSWORD not in "".join(listen.out + listen.err)
