"""CochlScene: crowdsourced clips in `{Train,Val,Test}/<Class>/`."""

import re
from dataclasses import replace
from pathlib import Path

from edge.errors import HearsceneError
from edge.manifest import Clip, read_class_folders

NAME = "CochlScene"
PARTS = {"train": ("Train", "Val"), "test": ("Test",)}  # training makes its own validation split
_USER = re.compile(r"_(user\d+)_")


def recognises(folder: Path) -> bool:
    return any(any(part.glob("*/*_user[0-9]*_*.wav")) for part in _parts(folder))


def read(folder: Path, split: str) -> list[Clip]:
    parts = [part for part in _parts(folder) if part.name in PARTS[split]]
    if not parts:
        raise HearsceneError(f"{folder}: the {split} clips are in CochlScene's {PARTS[split][0]}")
    return [_with_user(part, clip) for part in parts for clip in read_class_folders(part)]


def _parts(folder: Path) -> list[Path]:
    names = (*PARTS["train"], *PARTS["test"])
    if folder.name in names:
        return [folder]
    return [folder / name for name in names if (folder / name).is_dir()]


def _with_user(part: Path, clip: Clip) -> Clip:
    """One user's clips share a phone and its places, so they count as one recording."""
    user = _USER.search(clip.path.name)
    return replace(clip, name=f"{part.name}/{clip.name}", recording=user[1] if user else None)
