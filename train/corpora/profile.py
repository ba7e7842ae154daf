"""A device's profile: the takes that were enrolled on it."""

from pathlib import Path

from edge.manifest import Clip

NAME = "profile"


def recognises(folder: Path) -> bool:
    return (folder / "profile.json").is_file()


def read(folder: Path, split: str) -> list[Clip]:
    from edge.profile import Profile

    return [
        Clip(take.audio, take.audio.name, take.label, recording=str(take.id))
        for take in Profile(folder).takes()
    ]
