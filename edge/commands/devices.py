"""`hearscene devices`: list the microphones."""

from argparse import ArgumentParser, Namespace

from edge.commands.options import add_json_option, print_json
from edge.live.console import printable
from edge.live.sources import portaudio


def add_arguments(parser: ArgumentParser) -> None:
    add_json_option(parser)


def run(arguments: Namespace) -> None:
    available = portaudio.inputs()
    default = portaudio.choose(available, None)
    for device in available:
        if arguments.json:
            fields = {"name": device.name, "rate": device.rate, "channels": device.channels}
            print_json(fields | {"default": device is default})
        else:
            note = ", the default" if device is default else ""
            print(f"{printable(device.name)}  ({device.rate} Hz, {device.channels} ch{note})")
