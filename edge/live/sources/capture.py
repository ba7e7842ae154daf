"""Keeps a microphone open. Every call into PortAudio is made here, on threads that may hang."""

import math
import queue
import subprocess
import threading
import time
from typing import Any

import numpy as np

from edge.errors import HearsceneError
from edge.live.events import Audio, Gap
from edge.live.sources import lookout, portaudio

BLOCK_SECONDS = 0.5  # large, because waking up costs as much as classifying
BUFFER_SECONDS = 1.0
# A longer wait for a block can lose audio without PortAudio raising its overflow flag.
STALL_SECONDS = 1.25
FIRST_BLOCK_SECONDS = 3.0
QUEUE_SECONDS = 10.0
RETRY_SECONDS = 0.5
OWN_ATTEMPTS = 30  # in a row, before a lookout takes over
CLOSE_SECONDS = 0.3

Inbox = queue.Queue[tuple[Gap | None, Audio] | HearsceneError]


class Connection:
    """One unbroken opening of a device. Once `broken`, it delivers nothing more."""

    def __init__(self, rate: int, channels: int, inbox: Inbox) -> None:
        self.rate, self.channels = rate, channels
        self.broken = threading.Event()
        self._inbox = inbox
        self._deadline = math.inf  # for the next block
        self._lost_seconds = 0.0

    def on_block(self, data: Any, frames: int, timing: Any, flags: Any) -> None:
        """PortAudio's callback: it only copies into the queue, and never waits."""
        if time.monotonic() > self._deadline:
            self.broken.set()
        if self.broken.is_set():
            return
        self._deadline = time.monotonic() + STALL_SECONDS
        if flags.input_overflow or self._inbox.full():
            self._lost_seconds += frames / self.rate
            return
        samples = np.frombuffer(bytes(data), np.float32).reshape(frames, self.channels)
        gap = Gap(self._lost_seconds, "audio was dropped") if self._lost_seconds else None
        self._inbox.put_nowait((gap, Audio(samples, self.rate, time.time())))
        self._lost_seconds = 0.0

    @property
    def delivered(self) -> bool:
        return self._deadline < math.inf

    def wait_until_broken(self) -> None:
        first = time.monotonic() + FIRST_BLOCK_SECONDS
        while not self.broken.is_set():
            left = (self._deadline if self.delivered else first) - time.monotonic()
            if left <= 0:
                self.broken.set()
            self.broken.wait(min(left, STALL_SECONDS))


class Capture:
    """Fills `inbox` with audio, and with an error each time the device fails or stays away."""

    def __init__(
        self,
        name: str | None,
        rate: int | None,
        channels: int | None,
        retry_seconds: float = RETRY_SECONDS,
        own_attempts: int = OWN_ATTEMPTS,
    ) -> None:
        self.inbox: Inbox = queue.Queue(round(QUEUE_SECONDS / BLOCK_SECONDS))
        self._name, self._rate, self._channels = name, rate, channels
        self._retry_seconds, self._own_attempts = retry_seconds, own_attempts
        self._failures = 0  # since audio last arrived
        self._connection: Connection | None = None
        self._lookout: subprocess.Popen[bytes] | None = None
        self._closers: list[threading.Thread] = []
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_open, name="capture", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._connection:
            self._connection.broken.set()
        if self._lookout:
            self._lookout.kill()
        self._thread.join(CLOSE_SECONDS)

    def _keep_open(self) -> None:
        while not self._stopping.is_set():
            try:
                self._closers = [closer for closer in self._closers if closer.is_alive()]
                if self._failures and not self._closers:
                    portaudio.rescan()
                self._record_until_broken()
            except HearsceneError as error:
                self.inbox.put(error)
            self._failures += 1
            self._stopping.wait(self._retry_seconds)
            if self._failures >= self._own_attempts:
                self._wait_for_lookout()

    def _wait_for_lookout(self) -> None:
        while not self._stopping.is_set():
            try:
                self._lookout = lookout.start(self._name, self._rate, self._channels)
            except OSError:  # no room for a process: look for ourselves
                return
            if self._stopping.is_set():
                self._lookout.kill()
            if self._lookout.wait() != lookout.STILL_ABSENT:
                return

    def _record_until_broken(self) -> None:
        sounddevice = portaudio.sounddevice()
        device = portaudio.choose(portaudio.inputs(), self._name)
        rate, channels = self._rate or device.rate, self._channels or device.channels
        connection = Connection(rate, channels, self.inbox)
        self._connection = connection
        stream = None
        try:
            stream = sounddevice.RawInputStream(
                device=device.index,
                samplerate=rate,
                channels=channels,
                dtype="float32",
                blocksize=round(BLOCK_SECONDS * rate),
                latency=BUFFER_SECONDS,
                callback=connection.on_block,
            )
            stream.start()
            connection.wait_until_broken()
            if connection.delivered:
                self._failures = 0
            if not self._stopping.is_set():
                self.inbox.put(HearsceneError(f"microphone {device.name!r} stopped sending audio"))
        except sounddevice.PortAudioError as error:
            raise HearsceneError(
                f"cannot open microphone {device.name!r} at {rate} Hz with {channels} "
                f"channel(s): {error.args[0]}"
            ) from error
        finally:
            if stream is not None:
                self._close(stream)

    def _close(self, stream: Any) -> None:
        # If this hangs for good, a replacement for the device can still be opened.
        closer = threading.Thread(target=stream.close, name="close", daemon=True)
        closer.start()
        closer.join(CLOSE_SECONDS)
        self._closers.append(closer)
