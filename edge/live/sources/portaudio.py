"""PortAudio's input devices. Any call here may hang for as long as a device is frozen."""

import atexit
from dataclasses import dataclass
from functools import cache
from typing import Any

from edge.errors import HearsceneError

# Sound servers and ALSA plug-ins claim 32 channels or more, whatever is behind them.
VIRTUAL_CHANNELS = 32


class NoMicrophone(HearsceneError):
    """There is no input device at all."""


class PortAudioMissing(HearsceneError):
    """Unlike a missing microphone, this is not worth waiting for."""


@dataclass(frozen=True)
class Input:
    index: int
    name: str
    rate: int
    channels: int
    default: bool


@cache
def sounddevice() -> Any:
    try:
        import sounddevice as module
    except OSError as error:
        raise PortAudioMissing(
            "PortAudio is not installed, so no microphone can be opened. "
            "On Debian or Raspberry Pi OS: sudo apt install libportaudio2"
        ) from error
    except Exception as error:  # its own PortAudioError, which a failed import leaves unnamed
        raise HearsceneError(f"PortAudio cannot start ({error})") from error
    # Its exit handler would wait for a frozen device for ever.
    atexit.unregister(module._exit_handler)
    return module


def rescan() -> None:
    """PortAudio sees a newly plugged device only after a restart. No stream may be open."""
    module = sounddevice()
    try:
        if module._initialized:
            module._terminate()
        module._initialize()
    except module.PortAudioError as error:
        raise HearsceneError(f"PortAudio cannot start ({error})") from error


def inputs() -> list[Input]:
    module = sounddevice()
    return [
        Input(
            index=device["index"],
            name=device["name"],
            rate=round(device["default_samplerate"]),
            channels=channels if channels < VIRTUAL_CHANNELS else 2,
            default=device["index"] == module.default.device[0],
        )
        for device in module.query_devices()
        if (channels := device["max_input_channels"])
    ]


def choose(available: list[Input], name: str | None) -> Input:
    """The input with this name or part of a name; without a name, the default or else the first."""
    if not available:
        raise NoMicrophone("no microphone found: plug one in")
    if name is None:
        # A Pi's default sound card only plays, so a USB microphone is often nobody's default.
        return max(available, key=lambda device: device.default)
    wanted = name.casefold()
    partial = [device for device in available if wanted in device.name.casefold()]
    exact = [device for device in partial if device.name.casefold() == wanted]
    if exact or len(partial) == 1:
        return (exact or partial)[0]
    fault = "several microphones match" if partial else "no microphone matches"
    names = ", ".join(repr(device.name) for device in partial or available)
    raise HearsceneError(f"{fault} {name!r}: choose from {names}")
