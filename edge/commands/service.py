"""`hearscene service [--install] [listen's options]`: a systemd unit for a listener."""

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from edge.commands.options import load_classifier
from edge.errors import HearsceneError, log
from edge.live.options import STDIN, add_listener_options
from edge.live.outputs.broker import PASSWORD_VARIABLE, read_broker
from edge.live.outputs.home_assistant import Sensor
from edge.live.outputs.mqtt import make_client
from edge.live.page.access import stored_token
from edge.live.page.address import Address


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--install",
        action="store_true",
        help="install and start the unit, through sudo, instead of printing it",
    )
    add_listener_options(parser)


def run(arguments: Namespace) -> None:
    if sys.platform != "linux":
        raise HearsceneError("`service` needs Linux with systemd")
    from edge.live import systemd

    _check(arguments)
    # --changes, because a line a second in the journal would wear an SD card out.
    text = systemd.unit_text(["--wait", "--changes", *_listen_words(arguments)])
    if not arguments.install:
        print(text, end="")
        return
    # Under sudo the profile would be root's. Otherwise, a bad model is better refused now.
    link = None if systemd.under_sudo() else _prepare_profile(arguments)
    systemd.install(text)
    log.info("hearscene is running, and starts at boot. Its log: journalctl -fu hearscene")
    if link:
        log.info("page: %s", link)


def _check(arguments: Namespace) -> None:
    """Refuse now what would make the service fail at every start."""
    if arguments.device == STDIN:
        raise HearsceneError("a service has no stdin: give --device a microphone's name")
    if arguments.web:
        Address.parse(arguments.web)
    if arguments.mqtt:
        if os.environ.get(PASSWORD_VARIABLE) and not arguments.mqtt_password_file:
            raise HearsceneError(
                f"a service cannot see {PASSWORD_VARIABLE}: give --mqtt-password-file"
            )
        broker = read_broker(arguments.mqtt, arguments.mqtt_password_file, arguments.mqtt_ca)
        make_client(broker, Sensor(arguments.name))


def _listen_words(arguments: Namespace) -> list[str]:
    parser = ArgumentParser()
    add_listener_options(parser)
    words = []
    for key, default in vars(parser.parse_args([])).items():
        option, value = key.replace("_", "-"), getattr(arguments, key)
        if value == default:
            continue
        if isinstance(value, bool):
            words.append(f"--{option}" if value else f"--no-{option}")
        else:
            words.append(f"--{option}={value.absolute() if isinstance(value, Path) else value}")
    return words


def _prepare_profile(arguments: Namespace) -> str | None:
    """The page's link, if there is to be a page."""
    profile = load_classifier(arguments).profile
    profile.create()
    if not arguments.web:
        return None
    address = Address.parse(arguments.web)
    return address.link(None if address.is_loopback else stored_token(profile.folder))
