"""From a manifest's file name to the file, wherever and however the manifest was written."""

import os
import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from edge.audio import EXTENSIONS

CAS_DEV, CAS_EVAL = "ICME2024_GC_ASC_dev", "ICME2024_GC_ASC_eval"
_WINDOWS_ROOT = re.compile(r"[A-Za-z]:/|//")


class Locator:
    """Lists each folder once, so that time is linear in the number of names."""

    def __init__(self, manifest: Path) -> None:
        self._home = home = manifest.parent.resolve()
        # TAU's split files name their audio from the corpus folder, one level up.
        self._roots = [home.parent, home] if home.name == "evaluation_setup" else [home]
        # The CAS files name bare clips. Unzipping often doubles the folder.
        bare = [home / "audio"]
        for cas in (CAS_DEV, CAS_EVAL):
            bare += [home / cas, home / cas / cas, home.parent / cas]
        self._roots += [root for root in bare if root.is_dir()]
        self._folders: dict[str, list[Path]] = {}
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def locate(self, name: str) -> Path:
        """The absolute path, or where it should be if it is missing. ValueError if ambiguous."""
        if "\0" in name:
            raise ValueError("the file name holds a NUL character")
        head, slash, leaf = name.replace("\\", "/").rpartition("/")
        folders = self._candidate_folders(head + slash)
        for folder in folders:
            matches = self._listing(folder).get(_fold(leaf), [])
            if leaf in matches:
                return folder / leaf
            if len(matches) > 1:
                raise ValueError(f"{name!r} could be {' or '.join(matches)}; give the full name")
            if matches:
                return folder / matches[0]
        return folders[0] / leaf

    def _candidate_folders(self, head: str) -> list[Path]:
        if head not in self._folders:
            folders = [root / os.path.expanduser(head) for root in self._roots]  # noqa: PTH111
            if _WINDOWS_ROOT.match(head) and not folders[0].is_dir():
                # Written on another machine: look for the path's tail beside the manifest.
                parts = head.split("/")
                folders += [self._home.joinpath(*parts[n:]) for n in range(1, len(parts))]
            self._folders[head] = [Path(os.path.realpath(folder)) for folder in folders]
        return self._folders[head]

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        """File names by what a manifest may call them: in any case, with or without extension."""
        if folder not in self._listings:
            listing = self._listings[folder] = defaultdict(list)
            for name in sorted(next(os.walk(folder), ("", [], []))[2]):
                folded = _fold(name)
                listing[folded].append(name)
                stem, dot, extension = folded.rpartition(".")
                if dot + extension in EXTENSIONS:
                    listing[stem].append(name)
        return self._listings[folder]


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
