"""Chinese Acoustic Scene 2023, with the ICME 2024 or the APSIPA 2025 challenge's CSV files."""

import re
from pathlib import Path

from edge.errors import HearsceneError
from edge.locate import CAS_DEV, CAS_EVAL
from edge.manifest import Clip, read_manifest

NAME = "CAS 2023"
AUDIO_FOLDERS = {"train": CAS_DEV, "test": CAS_EVAL}
ICME_FILES = {"train": "ICME2024_ASC_dev_label.csv", "test": "ICME2024_ASC_eval.csv"}
APSIPA_FILES = {
    "train": "APSIPA2025_GC_ASC_dev_metadata.csv",
    "test": "APSIPA2025_GC_ASC_eval_metadata.csv",
}


def recognises(folder: Path) -> bool:
    names = [*AUDIO_FOLDERS.values(), *ICME_FILES.values(), *APSIPA_FILES.values()]
    return folder.name in names or any((folder / name).exists() for name in names)


def read(folder: Path, split: str) -> list[Clip]:
    if folder.name in AUDIO_FOLDERS.values():
        if folder.name != AUDIO_FOLDERS[split]:
            raise HearsceneError(f"{folder}: the {split} clips are in {AUDIO_FOLDERS[split]}")
        folder = folder.parent
    # APSIPA's file first: it lists the same clips, and tells their recordings apart.
    for name in (APSIPA_FILES[split], ICME_FILES[split]):
        for place in (folder, folder / AUDIO_FOLDERS[split], folder / "metadata"):
            if (place / name).is_file():
                return read_manifest(place / name)
    raise HearsceneError(
        f"{folder}: the list of {split} clips is missing; put {APSIPA_FILES[split]} or"
        f" {ICME_FILES[split]} here, from the challenge's baseline repository"
    )


def is_clip(clip: Clip) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{32}\d+_\d+", clip.path.stem))
