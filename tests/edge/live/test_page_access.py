import stat

import pytest

from edge import HearsceneError
from edge.live.page.access import TOKEN_FILE, refusal, stored_token
from edge.live.page.address import DEFAULT_PORT, Address


@pytest.mark.parametrize(
    ("text", "host", "port", "loopback"),
    [
        ("9000", "127.0.0.1", 9000, True),
        (":9000", "127.0.0.1", 9000, True),
        ("localhost", "localhost", DEFAULT_PORT, True),
        ("[::1]:0", "::1", 0, True),
        ("0.0.0.0", "0.0.0.0", DEFAULT_PORT, False),
        ("localhost.example:80", "localhost.example", 80, False),
    ],
)
def test_addresses(text, host, port, loopback):
    address = Address.parse(text)
    assert (address.host, address.port, address.is_loopback) == (host, port, loopback)


@pytest.mark.parametrize("text", ["99999", "host:port", "http://localhost/"])
def test_a_bad_address_is_refused(text):
    with pytest.raises(HearsceneError, match="--web takes"):
        Address.parse(text)


def test_the_token_is_private_and_outlives_a_restart(tmp_path):
    assert stored_token(tmp_path) == stored_token(tmp_path) != stored_token(tmp_path / "other")
    assert stat.S_IMODE((tmp_path / TOKEN_FILE).stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("token", "offered", "host", "origin", "allowed"),
    [
        (None, "", "localhost:1", None, True),
        (None, "", "127.0.0.1:1", "http://127.0.0.1:1", True),
        (None, "", "127.0.0.1:1", "http://127.0.0.1:2", False),
        (None, "", "127.0.0.1:1", "null", False),
        (None, "", "rebound.example:1", "http://rebound.example:1", False),
        (None, "", "", None, False),
        ("key", "key", "pi.example:1", None, True),
        ("key", "", "localhost:1", None, False),
        ("key", "kéy", "pi.example:1", None, False),
        ("key", "key", "pi.example:1", "http://other.example", False),
    ],
)
def test_who_is_let_in(token, offered, host, origin, allowed):
    assert (refusal(token, offered, host, origin) is None) == allowed
