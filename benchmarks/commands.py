"""Wall time of each command at a usual size and at ten times that."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

from edge import Classifier
from edge.commands.bench import noise
from edge.table import write_table

RATE = 16_000


def report(title: str, *words: object, audio_seconds: float = 0, repeats: int = 1) -> None:
    command, times = [sys.executable, "-m", *map(str, words)], []
    for _ in range(repeats):
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        times.append(time.perf_counter() - start)
        if status:
            raise SystemExit(f"failed: {' '.join(command)}")
    seconds = float(np.median(times))
    speed = f"{audio_seconds / seconds:6.0f}× real time" if audio_seconds else ""
    print(f"{title:<40} {seconds:7.2f} s {usage.ru_maxrss / 1024:5.0f} MiB {speed}", flush=True)


def at_scale(folder: Path, clip: Path, scale: int) -> None:
    files, rows, labels, hours = 1000 * scale, 10_000 * scale, 10 * scale, scale
    (folder / "audio").mkdir(parents=True)
    for index in range(files):
        os.link(clip, folder / "audio" / f"{index}.wav")
    manifest, long = folder / "rows.csv", folder / "long.wav"
    table = ([f"audio/{row % files}.wav", f"scene {row % 10}", row % 100] for row in range(rows))
    write_table(manifest, ["filename", "scene_label", "recording"], table)
    samples, model = (
        soundfile.read(clip, dtype="int16")[0],
        Classifier.load(profile=folder / "profile"),
    )
    with soundfile.SoundFile(long, "w", RATE, 1) as out:
        for _ in range(360 * hours):
            out.write(samples)
    for index in range(labels):
        model.enroll(f"place {index}", np.tile(samples, 3), RATE)
    profile, audio = ("--profile", model.profile.folder), folder / "audio"
    report(f"classify {files:,} files", "edge", "classify", audio, audio_seconds=10 * files)
    report(f"classify {hours} h", "edge", "classify", long, audio_seconds=3600 * hours)
    report(
        f"timeline of {hours} h", "edge", "classify", long, "--timeline", audio_seconds=3600 * hours
    )
    report(
        f"suggest from {hours} h",
        "edge",
        "suggest",
        long,
        "--out",
        folder / "picked",
        audio_seconds=3600 * hours,
    )
    report(f"inspect {rows:,} rows", "train.inspect", manifest)
    report(f"classify one clip, {labels} enrolled", "edge", "classify", clip, *profile, repeats=3)
    report(f"enroll a file, {labels} enrolled", "edge", "enroll", "another", clip, *profile)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_DATA_HOME"] = scratch
        clip = Path(scratch) / "clip.wav"
        soundfile.write(clip, noise(10 * RATE), RATE)
        for words in (
            ["edge"],
            ["edge", "classify"],
            ["edge", "listen"],
            ["train.all"],
            ["export.onnx"],
        ):
            report(f"{' '.join(words)} --help", *words, "--help", repeats=5)
        report("classify one clip", "edge", "classify", clip, repeats=5)
        for scale in (1, 10):
            at_scale(Path(scratch) / str(scale), clip, scale)


if __name__ == "__main__":
    main()
