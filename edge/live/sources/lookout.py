"""Waits out a long absence of the microphone in a disposable process.

Each restart of PortAudio leaks about 12 KB, and looking for a device needs one: over a weekend
without its microphone, a listener that looked for itself would fill a Pi's memory.
"""

import json
import queue
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import edge

LIFE_SECONDS = 300.0
RETRY_SECONDS = 1.0
STILL_ABSENT = 3  # an exit status


def start(name: str | None, rate: int | None, channels: int | None) -> subprocess.Popen[bytes]:
    """A process that ends when the microphone works, or with STILL_ABSENT after a while."""
    return subprocess.Popen(
        [sys.executable, "-m", __name__, json.dumps([name, rate, channels])],
        cwd=Path(edge.__file__).parents[1],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def main() -> None:
    from edge.live.sources.capture import Capture  # which imports this module

    name, rate, channels = json.loads(sys.argv[1])
    capture = Capture(name, rate, channels, RETRY_SECONDS, own_attempts=sys.maxsize)
    deadline = time.monotonic() + LIFE_SECONDS
    while time.monotonic() < deadline:
        with suppress(queue.Empty):
            if not isinstance(capture.inbox.get(timeout=RETRY_SECONDS), Exception):
                capture.stop()
                return
    sys.exit(STILL_ABSENT)


if __name__ == "__main__":
    main()
