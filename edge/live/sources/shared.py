"""The microphone for a short recording, even while a listener holds it."""

from argparse import Namespace
from pathlib import Path

from edge.errors import log
from edge.live import relay
from edge.live.events import Source
from edge.live.sources.microphone import microphone


def shared_microphone(arguments: Namespace, profile: Path | None, seconds: float) -> Source:
    if profile and (source := relay.borrow(profile, arguments.device, seconds)):
        log.info("recording through the running listener")
        return source
    return microphone(arguments.device, arguments.rate, arguments.channels)
