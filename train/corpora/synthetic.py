"""A small corpus of plainly artificial sounds, for trying the pipeline without a download."""

import argparse
from pathlib import Path

import numpy as np
import soundfile

from edge.storage import atomic
from edge.table import write_table

RATE = 16_000
CLIP_SECONDS = 10
CLIPS_PER_RECORDING = 2
RECORDINGS = {"labelled": 5, "unlabelled": 1, "test": 2}  # of each scene
SCENES = {  # the centre of a band of noise in Hz, and its pulses per second
    "synthetic_rumble": (150, 0.3),
    "synthetic_throb": (600, 2.0),
    "synthetic_flutter": (1800, 9.0),
    "synthetic_hiss": (5500, 0.7),
}


def generate(folder: Path, seed: int = 0) -> Path:
    """Write the corpus, keeping any file that is already there. Returns its `train.csv`."""
    manifests: dict[str, list[tuple[str, str, str]]] = {"test.csv": [], "train.csv": []}
    roles = [role for role, count in RECORDINGS.items() for _ in range(count)]
    for scene_number, scene in enumerate(SCENES):
        for number, role in enumerate(roles):
            recording = f"{scene}_{number}"
            label = "" if role == "unlabelled" else scene
            for take in range(CLIPS_PER_RECORDING):
                name = f"audio/{recording}_{take}.wav"
                if not (folder / name).exists():
                    with atomic(folder / name, durable=False) as draft:
                        samples = _clip(scene, [seed, scene_number, number], take)
                        soundfile.write(draft, samples, RATE, "PCM_16")
                manifest = "test.csv" if role == "test" else "train.csv"
                manifests[manifest].append((name, label, recording))
    for manifest, rows in manifests.items():
        if not (folder / manifest).exists():
            write_table(folder / manifest, ("filename", "scene_label", "recording"), rows)
    return folder / "train.csv"


def _clip(scene: str, recording_seed: list[int], take: int) -> np.ndarray:
    """Pulsing band noise. Pitch, tempo and level vary by recording, as places do."""
    pitch, tempo, level = np.random.default_rng(recording_seed).uniform(0.85, 1.15, 3)
    centre_hz, pulses_per_second = SCENES[scene]
    noise = np.random.default_rng([*recording_seed, take + 1]).standard_normal(CLIP_SECONDS * RATE)
    octaves = np.log2((np.fft.rfftfreq(len(noise), 1 / RATE) + 1) / (centre_hz * pitch))
    band = np.fft.irfft(np.fft.rfft(noise) * (np.exp(-4 * octaves**2) + 0.01))
    seconds = np.arange(len(noise)) / RATE
    pulsing = band * (1 + 0.6 * np.sin(2 * np.pi * pulses_per_second * tempo * seconds))
    return 0.05 * level * pulsing / pulsing.std()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write the synthetic corpus.")
    parser.add_argument("folder", type=Path)
    generate(parser.parse_args().folder)
