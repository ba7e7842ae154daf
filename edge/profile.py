"""A profile: what one device has been taught.

Each enrolment is a folder that appears by one rename and never changes, so a crash or a second
writer cannot lose anything, and no lock is needed.
"""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
from platformdirs import user_data_path

from edge.errors import HearsceneError, log
from edge.labels import label_key
from edge.storage import atomic, remove
from edge.untrusted import MEGABYTE, member, read_record

FORMAT = 1
MARKER, TAKES, RECORD, AUDIO = "profile.json", "takes", "take.json", "audio.flac"
ABANDONED_SECONDS = 3600
MAX_AUDIO_BYTES = 16_384 * MEGABYTE


class TakeRecord(msgspec.Struct, frozen=True):
    label: str
    seconds: float


@dataclass(frozen=True)
class Take:
    """One enrolled recording."""

    id: str
    label: str
    seconds: float
    audio: Path


class Profile:
    def __init__(self, folder: Path) -> None:
        self.folder = Path(folder)
        self._takes = self.folder / TAKES
        if self.folder.exists() and not self.folder.is_dir():
            raise HearsceneError(f"{folder}: a profile is a folder, and this is a file")
        if (self.folder / MARKER).exists():
            read_record(self.folder, MARKER, dict, FORMAT)
        if self._takes.is_symlink():
            raise HearsceneError(f"{self._takes}: is a link that leaves its folder")

    @classmethod
    def default(cls, model_name: str) -> "Profile":
        return cls(user_data_path("hearscene", appauthor=False) / "profiles" / model_name)

    def create(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._takes.mkdir(mode=0o700, exist_ok=True)
        if not (self.folder / MARKER).exists():
            with atomic(self.folder / MARKER) as draft:
                draft.write_bytes(msgspec.json.encode({"format": FORMAT}))

    def take_ids(self) -> list[str]:
        """Oldest first. Cheap enough to ask every second."""
        try:
            names = os.listdir(self._takes)  # noqa: PTH208 - several times faster than iterdir
        except FileNotFoundError:
            return []
        return sorted(name for name in names if name[0] != ".")

    def take(self, take_id: str) -> Take:
        folder = f"{TAKES}/{take_id}"
        record = read_record(self.folder, f"{folder}/{RECORD}", TakeRecord, FORMAT)
        audio = member(self.folder, f"{folder}/{AUDIO}", MAX_AUDIO_BYTES)
        return Take(take_id, record.label, record.seconds, audio)

    def takes(self) -> list[Take]:
        takes = []
        for take_id in self.take_ids():
            try:
                takes.append(self.take(take_id))
            except HearsceneError as error:
                log.warning("warning: an enrolment is left out: %s", error)
        return takes

    @contextmanager
    def new_take(self) -> Iterator[Path]:
        """A folder to write AUDIO and RECORD in; it joins the profile if the block succeeds."""
        self.create()
        self._sweep()
        with atomic(self._takes / f"{time.time_ns():020}-{os.urandom(4).hex()}") as draft:
            draft.mkdir()
            yield draft

    def forget(self, label: str, last_only: bool = False) -> list[Take]:
        """Delete a label's takes, audio and all, and return them."""
        takes = [take for take in self.takes() if label_key(take.label) == label_key(label)]
        if not takes:
            raise HearsceneError(f"{label!r} is not enrolled in {self.folder}")
        self._sweep()
        takes = takes[-1:] if last_only else takes
        for take in takes:
            with suppress(FileNotFoundError):  # another process forgot it first
                remove(self._takes / take.id)
        return takes

    def _sweep(self) -> None:
        """Delete the audio of enrolments that were killed half-way."""
        for draft in self._takes.glob(".*"):
            with suppress(FileNotFoundError):  # its writer has just finished
                changed = max(path.stat().st_mtime for path in [draft, *draft.glob("*")])
                if time.time() - changed > ABANDONED_SECONDS:
                    shutil.rmtree(draft, ignore_errors=True)
