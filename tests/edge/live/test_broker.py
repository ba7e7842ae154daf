import re

import pytest

from edge import HearsceneError
from edge.live.outputs.broker import PASSWORD_VARIABLE, Broker, read_broker
from edge.live.outputs.home_assistant import Sensor


@pytest.fixture(autouse=True)
def no_password(monkeypatch):
    monkeypatch.delenv(PASSWORD_VARIABLE, raising=False)


@pytest.mark.parametrize(
    ("url", "broker"),
    [
        ("localhost", Broker("localhost", 1883)),
        ("mqtts://me%40home@[::1]", Broker("::1", 8883, tls=True, user="me@home")),
        ("me@localhost:99", Broker("localhost", 99, user="me")),
    ],
)
def test_addresses(url, broker):
    assert read_broker(url) == broker


def test_the_password_comes_from_a_file_or_the_environment_and_is_never_shown(
    tmp_path, monkeypatch
):
    (tmp_path / "password").write_text("from file\n")
    monkeypatch.setenv(PASSWORD_VARIABLE, "from environment")
    assert read_broker("me@localhost").password == b"from environment"
    broker = read_broker("me@localhost", tmp_path / "password")
    assert broker.password == b"from file"
    assert "from" not in f"{broker} {broker!r}"


@pytest.mark.parametrize(
    "url", ["mqtt://me:secret@localhost", "me:secret/@localhost", "me:secret", "http://secret", ""]
)
def test_a_bad_address_is_refused_without_repeating_it(url):
    with pytest.raises(HearsceneError, match="--mqtt") as refusal:
        read_broker(url)
    assert "secret" not in str(refusal.value)


def test_a_certificate_does_not_silently_go_unused(tmp_path):
    with pytest.raises(HearsceneError, match="mqtts://"):
        read_broker("localhost", ca_file=tmp_path)


def test_any_name_makes_one_safe_topic_level_of_its_own():
    nodes = [Sensor(name).node for name in ("Living Room", "a/#", "a/+", "厨房", "客厅")]
    assert nodes[0] == "living_room"
    assert len(set(nodes)) == 5
    assert all(re.fullmatch(r"[a-z0-9_-]+", node) for node in nodes)
