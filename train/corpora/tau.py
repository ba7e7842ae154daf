"""TAU Urban Acoustic Scenes 2020 and 2022 Mobile."""

import re
from dataclasses import replace
from pathlib import Path

from edge.errors import log
from edge.manifest import Clip, read_manifest

NAME = "TAU Urban Acoustic Scenes"
SPLIT_FILES = {"train": "fold1_train.csv", "test": "fold1_evaluate.csv"}
# scene-city-place-segment-device; the 2022 edition numbers the seconds within a segment.
_FILE_STEM = re.compile(r"[a-z_]+-(?P<city>[a-z_]+)-(?P<place>\d+)-\d+(-\d+)?-(?P<device>\w+)")


def recognises(folder: Path) -> bool:
    meta = folder / "meta.csv"
    if not meta.is_file():
        return False
    with meta.open("rb") as file:
        return b"source_label" in file.readline()


def read(folder: Path, split: str) -> list[Clip]:
    listing = folder / "evaluation_setup" / SPLIT_FILES[split]
    if not listing.parent.is_dir():
        log.warning("warning: %s has no evaluation_setup folder, so every clip is used", folder)
        listing = folder / "meta.csv"
    return read_listing(listing)


def is_listing(path: Path) -> bool:
    folder = path.resolve().parent
    return path.suffix == ".csv" and recognises(
        folder.parent if folder.name == "evaluation_setup" else folder
    )


def read_listing(listing: Path) -> list[Clip]:
    return [_with_origin(clip) for clip in read_manifest(listing)]


def _with_origin(clip: Clip) -> Clip:
    """Add what a TAU file name tells. Devices record in parallel, so a place is a recording."""
    name = _FILE_STEM.fullmatch(clip.path.stem)
    if not name:
        return clip
    return replace(
        clip,
        recording=clip.recording or f"{name['city']}-{name['place']}",
        location=clip.location or name["city"],
        device=clip.device or name["device"],
    )
