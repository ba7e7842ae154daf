"""Unpacking a download: a zip, a zip that is split over several files, or a plain file."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from stream_unzip import UnzipError, stream_unzip

from edge.errors import HearsceneError, log

SPLIT_SIGNATURE = b"PK\x07\x08"  # opens the first part; the rest is a plain zip, cut in pieces


def unpack(parts: list[Path], folder: Path) -> None:
    last = parts[-1]
    if last.suffix != ".zip":
        last.replace(folder / last.name)
        return
    log.info("Unpacking %s", last.name)
    try:
        if len(parts) > 1:
            _unpack_split(parts, folder)
        else:
            with zipfile.ZipFile(last) as archive:
                archive.extractall(folder)
    except (zipfile.BadZipFile, UnzipError) as error:
        raise HearsceneError(f"{last}: cannot be unpacked ({error!r})") from error


def _unpack_split(parts: list[Path], folder: Path) -> None:
    # zipfile refuses these, and joining them first would need the disk space twice.
    folder = folder.resolve()
    for raw_name, _, chunks in stream_unzip(_joined(parts)):
        name = raw_name.decode(errors="replace")
        target = (folder / name).resolve()
        if not target.is_relative_to(folder):
            raise HearsceneError(f"{parts[-1]}: its entry {name!r} points outside the corpus")
        if name.endswith("/"):
            list(chunks)  # the stream moves on only once an entry is read
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as file:
            file.writelines(chunks)


def _joined(parts: list[Path]) -> Iterator[bytes]:
    for part in parts:
        with part.open("rb") as file:
            if part == parts[0]:
                yield file.read(len(SPLIT_SIGNATURE)).removeprefix(SPLIT_SIGNATURE)
            while chunk := file.read(1 << 16):
                yield chunk
