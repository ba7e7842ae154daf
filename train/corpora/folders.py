"""A user's own folder: class folders or loose audio, perhaps under `train/` and `test/`."""

from collections.abc import Iterator
from pathlib import Path

from edge.audio import is_litter
from edge.errors import HearsceneError
from edge.manifest import FILE_COLUMN, LABEL_COLUMN, Clip, is_manifest, read_class_folders
from edge.table import read_table


def subfolders(folder: Path) -> dict[str, Path]:
    """The visible subfolders, by lower-case name."""
    children = sorted(folder.iterdir())
    return {
        path.name.lower(): path for path in children if not is_litter(path.name) and path.is_dir()
    }


def unwrapped(folder: Path) -> Iterator[Path]:
    """The folder, then its only subfolder, as an archive unpacks."""
    yield folder
    if len(inner := subfolders(folder)) == 1:
        yield from inner.values()


def read(folder: Path, split: str) -> list[Clip]:
    inner = subfolders(folder)
    if "train" in inner and "test" in inner and _are_splits(inner):
        return read(inner[split], split)
    clips = read_class_folders(folder)
    if len({clip.label for clip in clips} - {None}) < 2 or "audio" in inner:
        _refuse_to_ignore_labels(folder)
    return clips


def _are_splits(inner: dict[str, Path]) -> bool:
    # `train` alone may well be a scene.
    return set(inner) <= {"train", "test", "val", "valid", "validation"}


def _refuse_to_ignore_labels(folder: Path) -> None:
    names = [path.name for path in sorted(folder.iterdir()) if _has_labels(path)]
    if names:
        raise HearsceneError(
            f"{folder}: has no class folders; name the manifest to use: {', '.join(names)}"
        )


def _has_labels(path: Path) -> bool:
    if is_litter(path.name) or not is_manifest(path):
        return False
    try:
        return any(read_table(path, FILE_COLUMN).column(*LABEL_COLUMN))
    except HearsceneError:
        return False
