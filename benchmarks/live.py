"""The whole `listen` process on a virtual microphone, in real time.

python -m benchmarks.live cost [--seconds 60] [listen's options]
python -m benchmarks.live recovery [listen's options]
python -m benchmarks.live accuracy MANIFEST [--per-scene 4] [listen's options]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import soundfile
from tqdm import tqdm

from benchmarks.virtual_microphone import RATE, VirtualMicrophone
from edge.audio import read_audio
from edge.manifest import Clip, read_manifest
from edge.metrics import macro_accuracy

WINDOW_SECONDS = 10
WARM_UP_SECONDS = 12
# The player starts a little late, and the newest prediction is up to a second old.
MARGIN_SECONDS = 3
OUTAGE_SECONDS = 6
LONG_OUTAGE_SECONDS = 25  # by then a lookout process does the waiting
MEBIBYTE = 2**20


class Session:
    def __init__(self, microphone: VirtualMicrophone, process: psutil.Popen, folder: Path) -> None:
        self.microphone, self.process, self.folder = microphone, process, folder

    def play(self, samples: np.ndarray, rate: int) -> subprocess.Popen[bytes]:
        soundfile.write(self.folder / "playing.wav", samples, rate, "FLOAT")
        return self.microphone.play(self.folder / "playing.wav")

    def hear(self, seconds: int) -> dict[str, Any]:
        """Wait for this many predictions, and return the last."""
        return [json.loads(self.process.stdout.readline()) for _ in range(seconds)][-1]


@contextmanager
def listening(options: list[str]) -> Iterator[Session]:
    with tempfile.TemporaryDirectory() as folder, VirtualMicrophone() as microphone:
        microphone.plug()
        command = [
            sys.executable,
            "-m",
            "edge",
            "listen",
            "--json",
            "--profile",
            f"{folder}/profile",
        ]
        with psutil.Popen(
            [*command, *options], stdout=subprocess.PIPE, env=microphone.environment
        ) as process:
            try:
                session = Session(microphone, process, Path(folder))
                session.hear(1)
                yield session
            finally:
                if process.is_running():
                    process.terminate()


def cost(seconds: int, options: list[str]) -> dict[str, float]:
    noise = np.random.default_rng(0).normal(0, 0.03, (WARM_UP_SECONDS + seconds + 5) * RATE)
    with listening(options) as session:
        process = session.process
        session.play(noise, RATE)  # silence would skip the encoder
        session.hear(WARM_UP_SECONDS)
        cpu, started = sum(process.cpu_times()[:2]), time.monotonic()
        last = session.hear(seconds)
        share = (sum(process.cpu_times()[:2]) - cpu) / (time.monotonic() - started)
        return {
            "percent_of_a_core": round(100 * share, 2),
            "resident_mib": round(process.memory_info().rss / MEBIBYTE, 1),
            "dropped_seconds": last["dropped_seconds"],
        }


def recovery(options: list[str]) -> dict[str, float]:
    """Seconds from the microphone's return to a prediction, and from SIGTERM to the exit."""
    results = {}
    with listening(options) as session:
        microphone, dropped = session.microphone, 0.0
        faults = {
            "replugged": (microphone.unplug, microphone.plug, OUTAGE_SECONDS),
            "replugged_late": (microphone.unplug, microphone.plug, LONG_OUTAGE_SECONDS),
            "thawed": (microphone.freeze, microphone.thaw, OUTAGE_SECONDS),
        }
        for name, (fail, mend, outage) in faults.items():
            fail()
            time.sleep(outage)
            started, before = time.monotonic(), dropped
            mend()
            while dropped == before:
                dropped = session.hear(1)["dropped_seconds"]
            results[f"{name}_to_prediction_seconds"] = round(time.monotonic() - started, 2)
        microphone.freeze()
        time.sleep(OUTAGE_SECONDS)
        started = time.monotonic()
        session.process.terminate()
        session.process.wait()
        results["sigterm_to_exit_while_frozen_seconds"] = round(time.monotonic() - started, 2)
    return results


def accuracy(manifest: Path, per_scene: int, options: list[str]) -> dict[str, float]:
    """Each clip is judged by one prediction, whose window lies wholly inside it."""
    clips = spread(read_manifest(manifest), per_scene)
    predicted, seconds = [], WINDOW_SECONDS + MARGIN_SECONDS
    with listening(options) as session:
        for clip in tqdm(clips, unit="clip", disable=None):
            rate, blocks = read_audio(clip.path, clip.start, clip.end)
            samples = np.concatenate(list(blocks))
            looped = np.resize(samples, ((seconds + MARGIN_SECONDS) * rate, samples.shape[1]))
            player = session.play(looped, rate)
            last = session.hear(seconds)
            player.kill()
            player.wait()
            predicted.append(max(last["scores"], key=last["scores"].get))
    return {
        "clips": len(clips),
        "macro_accuracy": round(macro_accuracy([str(clip.label) for clip in clips], predicted), 3),
        "dropped_seconds": last["dropped_seconds"],
    }


def spread(clips: list[Clip], per_scene: int) -> list[Clip]:
    """Up to `per_scene` clips of each scene, evenly spaced through the manifest."""
    by_label = defaultdict(list)
    for clip in clips:
        if clip.label:
            by_label[clip.label].append(clip)
    return [
        group[index]
        for group in by_label.values()
        for index in np.unique(np.linspace(0, len(group) - 1, per_scene, dtype=int))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    modes = parser.add_subparsers(dest="mode", required=True)
    modes.add_parser("cost").add_argument("--seconds", type=int, default=60)
    modes.add_parser("recovery")
    scored = modes.add_parser("accuracy")
    scored.add_argument("manifest", type=Path)
    scored.add_argument("--per-scene", type=int, default=4)
    arguments, options = parser.parse_known_args()
    if arguments.mode == "cost":
        print(json.dumps(cost(arguments.seconds, options)))
    elif arguments.mode == "recovery":
        print(json.dumps(recovery(options)))
    else:
        print(json.dumps(accuracy(arguments.manifest, arguments.per_scene, options)))


if __name__ == "__main__":
    main()
