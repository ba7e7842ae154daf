"""A microphone that real PortAudio can open: the monitor of a private PulseAudio's null sink.

Needs the Debian packages pulseaudio, pulseaudio-utils, libasound2-plugins and libportaudio2.
"""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from types import TracebackType

RATE = 44100  # what PortAudio asks a sound server for, so nothing is resampled on the way
START_SECONDS = 30.0


def available() -> bool:
    plugin = any(Path("/usr/lib").glob("*/alsa-lib/libasound_module_pcm_pulse.so"))
    return plugin and all(map(shutil.which, ("pulseaudio", "pactl", "paplay")))


class VirtualMicrophone:
    """Starts unplugged. A process with `environment` sees this microphone and no other."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="microphone-"))  # short, for a socket's sake
        self._server: subprocess.Popen[bytes] | None = None
        self._players: list[subprocess.Popen[bytes]] = []
        (self._folder / "alsa.conf").write_text("pcm.default.type pulse\nctl.default.type pulse\n")
        self.environment = os.environ | {
            "ALSA_CONFIG_PATH": str(self._folder / "alsa.conf"),
            "PULSE_SERVER": f"unix:{self._folder / 'native'}",
            "PULSE_COOKIE": str(self._folder / "cookie"),
            "PULSE_RUNTIME_PATH": str(self._folder),
            "PULSE_STATE_PATH": str(self._folder),
        }

    def __enter__(self) -> "VirtualMicrophone":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.unplug()
        shutil.rmtree(self._folder)

    def plug(self) -> None:
        script = self._folder / "server.pa"
        script.write_text(
            f"load-module module-null-sink sink_name=room rate={RATE} channels=2 norewinds=1\n"
            "set-default-source room.monitor\n"
            "load-module module-native-protocol-unix auth-anonymous=1\n"
        )
        options = ["--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm", "--daemonize=no"]
        self._server = subprocess.Popen(
            ["pulseaudio", "-n", f"--file={script}", *options],
            env=self.environment | {"HOME": str(self._folder)},
            stderr=subprocess.DEVNULL,
        )
        deadline = time.monotonic() + START_SECONDS
        while subprocess.run(
            ["pactl", "info"], env=self.environment, capture_output=True
        ).returncode:
            if time.monotonic() > deadline:
                raise TimeoutError("PulseAudio did not start")
            time.sleep(0.05)

    def unplug(self) -> None:
        for process in filter(None, [*self._players, self._server]):
            process.kill()
            process.wait()
        self._server, self._players = None, []

    def freeze(self) -> None:
        self._signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._signal(signal.SIGCONT)

    def play(self, path: Path) -> subprocess.Popen[bytes]:
        """Start playing a file into the microphone, in real time."""
        command = ["paplay", "--latency-msec=500", str(path)]
        self._players.append(subprocess.Popen(command, env=self.environment))
        return self._players[-1]

    def _signal(self, number: int) -> None:
        assert self._server, "the microphone is not plugged in"
        self._server.send_signal(number)
