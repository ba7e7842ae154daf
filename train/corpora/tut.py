"""TUT Acoustic Scenes 2016."""

from dataclasses import replace
from pathlib import Path

from edge.errors import HearsceneError
from edge.manifest import Clip, table_clips
from edge.table import read_headless_table

NAME = "TUT Acoustic Scenes 2016"


def recognises(folder: Path) -> bool:
    meta = folder / "meta.txt"
    if not meta.is_file():
        return False
    with meta.open("rb") as file:
        return file.readline().startswith(b"audio/")


def read(folder: Path, split: str) -> list[Clip]:
    """The whole set: TUT's development and evaluation sets are separate downloads."""
    if split == "train" and folder.name.endswith("-evaluation"):
        raise HearsceneError(f"{folder}: is the official test set; train on the development set")
    return read_listing(folder / "meta.txt")


def is_listing(path: Path) -> bool:
    return path.name == "meta.txt" and recognises(path.parent)


def read_listing(listing: Path) -> list[Clip]:
    table = read_headless_table(listing, "\t", ["filename", "scene_label", "source"])
    return [_with_recording(clip) for clip in table_clips(table)]


def _with_recording(clip: Clip) -> Clip:
    recording, _, offsets = clip.path.stem.partition("_")  # a001_0_30
    return replace(clip, recording=recording) if offsets else clip
