"""What is wrong with a system or a microphone's signal, and how to mend it."""

import platform
import struct
from dataclasses import dataclass
from typing import Literal

import numpy as np

DEAD_DB = -100.0
QUIET_DB = -75.0
CLIPPED_SHARE = 0.001
MAINS_HZ = (50, 60)
HARMONICS = 6
HUM_WIDTH_HZ = 1.5
HUM_SHARE = 0.25


@dataclass(frozen=True)
class Finding:
    subject: str
    verdict: Literal["ok", "warning", "failed"]
    detail: str
    remedy: str = ""


def check_system() -> Finding:
    bits = struct.calcsize("P") * 8
    detail = (
        f"{platform.system()} {platform.release()} on {platform.machine()}, "
        f"{bits}-bit Python {platform.python_version()}"
    )
    if bits < 64:
        remedy = "install a 64-bit OS: ONNX Runtime has no 32-bit build for Arm"
        return Finding("system", "failed", detail, remedy)
    return Finding("system", "ok", detail)


def check_level(samples: np.ndarray) -> Finding:
    """`samples` are floats shaped (samples, channels)."""
    level_db = 10 * np.log10(samples.var(axis=0, dtype=np.float64).max() + 1e-20)
    clipped = np.mean(np.abs(samples) >= 0.999, axis=0).max()
    gain = "the capture gain (alsamixer, then F4)"
    if level_db < DEAD_DB:
        remedy = f"unmute the microphone and raise {gain}, or choose another with --device"
        return Finding("level", "failed", "no signal", remedy)
    if clipped > CLIPPED_SHARE:
        return Finding("level", "failed", f"{clipped:.1%} of samples are clipped", f"lower {gain}")
    if level_db < QUIET_DB:
        return Finding("level", "warning", f"{level_db:.0f} dBFS is very quiet", f"raise {gain}")
    return Finding("level", "ok", f"{level_db:.0f} dBFS")


def check_hum(samples: np.ndarray, rate: int) -> Finding:
    mono = samples.mean(axis=1)
    power = np.abs(np.fft.rfft((mono - mono.mean()) * np.hanning(len(mono)))) ** 2
    hertz = np.fft.rfftfreq(len(mono), 1 / rate)
    share, mains = max((_hum_share(power, hertz, mains), mains) for mains in MAINS_HZ)
    if share < HUM_SHARE:
        return Finding("hum", "ok", "none to speak of")
    return Finding(
        "hum",
        "warning",
        f"{mains} Hz mains hum is {share:.0%} of the signal's power",
        "try another power supply, and move the microphone away from mains cables",
    )


def _hum_share(power: np.ndarray, hertz: np.ndarray, mains: int) -> float:
    hum = 0.0
    for harmonic in range(1, HARMONICS + 1):
        distance = np.abs(hertz - harmonic * mains)
        # Only what stands above its surroundings counts: traffic rumbles at these pitches too.
        floor = np.median(power[distance < 6 * HUM_WIDTH_HZ])
        hum += max(float(np.sum(power[distance < HUM_WIDTH_HZ] - floor)), 0.0)
    return hum / (float(power.sum()) + 1e-30)
