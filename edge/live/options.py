"""The options of the live commands. `service` shares a listener's, to hand them on."""

import socket
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable
from pathlib import Path

from edge.commands.options import add_decision_options, add_model_options
from edge.live.page.address import DEFAULT_HOST, DEFAULT_PORT

STDIN = "-"


def add_microphone_options(parser: ArgumentParser, device_help: str = "") -> None:
    parser.add_argument(
        "--device",
        metavar="NAME",
        help=f"part of a microphone's name, as `hearscene devices` lists it{device_help}",
    )
    parser.add_argument(
        "--rate", type=_between(4000, 384000), metavar="HZ", help="default: the microphone's own"
    )
    parser.add_argument(
        "--channels", type=_between(1, 64), metavar="N", help="default: the microphone's own"
    )


def add_listener_options(parser: ArgumentParser, device_help: str = "") -> None:
    add_microphone_options(parser, device_help)
    add_model_options(parser)
    add_decision_options(parser)
    parser.add_argument(
        "--adapt",
        action=BooleanOptionalAction,
        default=False,
        help="adapt to the microphone while listening (default: off)",
    )
    outputs = parser.add_argument_group("outputs")
    outputs.add_argument(
        "--history",
        action=BooleanOptionalAction,
        help="keep the scene history in the profile (default: with a microphone or --web)",
    )
    outputs.add_argument(
        "--web",
        nargs="?",
        const=f"{DEFAULT_HOST}:{DEFAULT_PORT}",
        metavar="HOST:PORT",
        help="serve a page (default: %(const)s); beyond loopback it needs a token",
    )
    outputs.add_argument(
        "--mqtt", metavar="URL", help="publish to mqtt://[USER@]HOST[:PORT], or mqtts:// for TLS"
    )
    outputs.add_argument(
        "--mqtt-password-file", type=Path, metavar="FILE", help="holds the broker's password"
    )
    outputs.add_argument(
        "--mqtt-ca", type=Path, metavar="FILE", help="the CA certificate of a private broker"
    )
    outputs.add_argument(
        "--name",
        type=_name,
        default=socket.gethostname(),
        help="this sensor's name on MQTT and the page (default: the host name)",
    )


def _between(lowest: int, highest: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or not lowest <= int(text) <= highest:
            raise ArgumentTypeError(f"{text} is not a whole number from {lowest} to {highest}")
        return int(text)

    return whole_number


def _name(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise ArgumentTypeError("a name needs printable characters")
    return text.strip()
