"""TAU Urban Acoustic Scenes 2020 and 2022 Mobile."""

import re
from dataclasses import replace
from pathlib import Path

from edge.errors import HearsceneError
from edge.manifest import Clip, read_manifest

NAME = "TAU Urban Acoustic Scenes"
# scene-city-place-segment-device; the 2022 edition numbers the seconds within a segment.
_FILE_STEM = re.compile(r"[a-z_]+-(?P<city>[a-z_]+)-(?P<place>\d+)-\d+(-\d+)?-(?P<device>\w+)")


def recognises(folder: Path) -> bool:
    meta = folder / "meta.csv"
    if not meta.is_file():
        return False
    with meta.open("rb") as file:
        return b"source_label" in file.readline()


def read(folder: Path, split: str) -> list[Clip]:
    setup = folder / "evaluation_setup"
    listing = setup / ("fold1_train.csv" if split == "train" else "fold1_evaluate.csv")
    if not listing.is_file():
        raise HearsceneError(
            f"{listing}: missing, so the official split is unknown; unpack the corpus's meta"
            " archive here, or name meta.csv to use every clip"
        )
    return [with_origin(clip) for clip in read_manifest(listing)]


def with_origin(clip: Clip) -> Clip:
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
