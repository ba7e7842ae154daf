"""`hearscene listen`: joins a source, the listener and the chosen outputs."""

import math
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from edge.commands.options import add_json_option, load_classifier, positive
from edge.errors import HearsceneError, describe, log
from edge.live.background import Background, finish_all
from edge.live.console import private_stderr, until_stopped
from edge.live.options import STDIN, add_listener_options
from edge.live.sources.portaudio import NoMicrophone

if TYPE_CHECKING:
    from edge.live.events import Output, Source
    from edge.live.listener import Listener
    from edge.live.outputs.timeline import Timeline

# How long a blocked output may delay the exit: after a signal, and after --duration.
STOP_SECONDS = 0.8
END_SECONDS = 3.0


def add_arguments(parser: ArgumentParser) -> None:
    add_listener_options(parser, ", or - for raw 16-bit PCM on stdin (needs --rate)")
    add_json_option(parser)
    parser.add_argument("--changes", action="store_true", help="print only changes of scene")
    parser.add_argument("--duration", type=positive, metavar="S", help="stop after S seconds")
    parser.add_argument(
        "--wait", action="store_true", help="wait for a microphone that is missing at the start"
    )


def run(arguments: Namespace) -> None:
    try:
        _listen(arguments)
    except NoMicrophone as error:
        raise HearsceneError(f"{error}, or use `hearscene classify` on files") from error


def _listen(arguments: Namespace) -> None:
    with until_stopped(), private_stderr(), ExitStack() as stack:
        from edge.live.listener import Listener

        source = stack.enter_context(closing(_source(arguments)))
        listener = Listener(load_classifier(arguments), arguments.adapt, arguments.city)
        timeline = _open_profile(arguments, listener, stack)
        outputs: list[Output] = []
        if arguments.mqtt:
            outputs.append(stack.enter_context(closing(_mqtt(arguments, listener))))
        if arguments.web:
            outputs.append(stack.enter_context(closing(_page(arguments, listener, timeline))))
        # These two can block. A pipe can wait for them; a microphone cannot.
        lossless = arguments.device == STDIN
        writers = [
            Background(name, output.update, output.close, lossless)
            for name, output in {"the history": timeline, "stdout": _console(arguments)}.items()
            if output
        ]
        stack.callback(finish_all, writers, STOP_SECONDS)
        listener.run(source, [*outputs, *writers], arguments.duration or math.inf)
        finish_all(writers, None if lossless else END_SECONDS)
        for writer in writers:
            writer.check()
        if not listener.predictions:
            raise HearsceneError("there was too little audio for a prediction")


def _source(arguments: Namespace) -> "Source":
    from edge.live.sources.microphone import microphone
    from edge.live.sources.pipe import pipe

    if arguments.device != STDIN:
        return microphone(arguments.device, arguments.rate, arguments.channels, arguments.wait)
    if not arguments.rate:
        raise HearsceneError("raw PCM does not carry its sample rate: give --rate")
    if sys.stdin.isatty():
        raise HearsceneError("--device - reads raw PCM: pipe it in from arecord or ffmpeg")
    return pipe(sys.stdin.buffer, arguments.rate, arguments.channels or 1)


def _open_profile(
    arguments: Namespace, listener: "Listener", stack: ExitStack
) -> "Timeline | None":
    """Offer the audio to `enroll`, and return the history if one is wanted."""
    from edge.live import history, relay
    from edge.live.outputs.timeline import Timeline

    profile = listener.model.profile
    try:
        profile.create()
        stack.enter_context(relay.lend(listener.tap, profile.folder, arguments.device))
    except OSError as error:  # a read-only or full disk is no reason not to listen
        log.warning("`enroll` cannot record through this listener: %s", describe(error))
    wanted = arguments.history
    if wanted is None:  # piped audio may be an old recording, which is not today's history
        wanted = arguments.device != STDIN or arguments.web
    return Timeline(profile.folder / history.FILE_NAME) if wanted else None


def _console(arguments: Namespace) -> "Output":
    from edge.live.outputs.lines import Lines
    from edge.live.outputs.terminal import Terminal

    if sys.stdout.isatty() and not (arguments.json or arguments.changes):
        return Terminal(sys.stdout)
    return Lines(sys.stdout, arguments.json, arguments.changes)


def _mqtt(arguments: Namespace, listener: "Listener") -> "Output":
    from edge.live.outputs.broker import read_broker
    from edge.live.outputs.home_assistant import Sensor
    from edge.live.outputs.mqtt import Mqtt

    broker = read_broker(arguments.mqtt, arguments.mqtt_password_file, arguments.mqtt_ca)
    return Mqtt(broker, Sensor(arguments.name), listener.model.labels)


def _page(arguments: Namespace, listener: "Listener", timeline: "Timeline | None") -> "Output":
    from edge.live.page.access import TOKEN_FILE, stored_token
    from edge.live.page.address import Address
    from edge.live.page.server import Page

    address, profile = Address.parse(arguments.web), listener.model.profile.folder
    token = None if address.is_loopback else stored_token(profile)
    page = Page(address, token, arguments.name, listener, timeline)
    if token and not sys.stderr.isatty():  # a log is no place for a secret
        log.info("page: %s with the token in %s", page.address.link("TOKEN"), profile / TOKEN_FILE)
    else:
        log.info("page: %s", page.address.link(token))
    return page
