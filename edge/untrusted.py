"""Reading the files of a bundle or profile, which may come from anyone."""

import io
import zipfile
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from edge.errors import HearsceneError

MEGABYTE = 1 << 20
MAX_JSON_BYTES = 16 * MEGABYTE
MAX_ARRAY_BYTES = 1024 * MEGABYTE
Record = TypeVar("Record")


def member(folder: Path, name: str, max_bytes: int) -> Path:
    """A plain file of a sane size, inside `folder`."""
    path = folder / name
    if not path.resolve().is_relative_to(folder.resolve()):
        raise HearsceneError(f"{path}: is a link that leaves its folder")
    if not path.is_file():
        raise HearsceneError(f"{path}: is missing")
    if path.stat().st_size > max_bytes:
        raise HearsceneError(f"{path}: is over the limit of {max_bytes // MEGABYTE} MiB")
    return path


class _Versioned(msgspec.Struct):
    format: int = 1


def read_record(folder: Path, name: str, kind: type[Record], newest_format: int) -> Record:
    path = member(folder, name, MAX_JSON_BYTES)
    text = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    try:
        version = msgspec.json.decode(text, type=_Versioned).format
        if version > newest_format:
            raise HearsceneError(f"{path}: has format {version}; upgrade hearscene to open it")
        return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise HearsceneError(f"{path}: is damaged: {error}") from error


def read_arrays(path: Path, content: bytes) -> dict[str, np.ndarray]:
    """The arrays of an .npz file: finite numbers only, never a pickle."""
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_ARRAY_BYTES:
                raise ValueError(f"it unpacks to over {MAX_ARRAY_BYTES // MEGABYTE} MiB")
            arrays = dict(archive)
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("it holds NaN or infinite numbers")
    except (ValueError, TypeError, EOFError, MemoryError, zipfile.BadZipFile) as error:
        raise HearsceneError(f"{path}: is damaged: {error}") from error
    return arrays
