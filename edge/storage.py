"""Writes that appear whole or not at all, even across a power cut."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic(target: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a hidden path to make a file or folder at; on success it becomes `target`.

    `durable=False` skips the flush to disk, for caches that can be rebuilt.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = _hidden_beside(target)
    try:
        yield draft
        if durable:
            for path in [*draft.rglob("*"), draft]:
                _flush(path)
        if draft.is_dir() and target.is_dir():
            remove(target)
        draft.replace(target)
        if durable:
            _flush(target.parent)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        draft.unlink(missing_ok=True)


def remove(folder: Path) -> None:
    """Delete a folder so that no reader ever sees half of it."""
    shutil.rmtree(folder.rename(_hidden_beside(folder)))


def _hidden_beside(path: Path) -> Path:
    return path.with_name(f".{os.urandom(16).hex()}{path.suffix}")


def _flush(path: Path) -> None:
    if os.name == "nt" and path.is_dir():  # Windows cannot open a folder
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
