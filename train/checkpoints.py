"""Weights on disk. Loading one never runs code."""

import io
import pickle
import zipfile
from pathlib import Path
from typing import Any

import torch

from edge.errors import HearsceneError
from edge.storage import atomic
from train.legacy_checkpoint import load_legacy

MAX_BYTES = 4 << 30


def save_checkpoint(state: dict[str, Any], path: Path) -> None:
    content = io.BytesIO()  # through Python's own file, so that a full disk is an OSError
    torch.save(state, content)
    with atomic(path) as draft:
        draft.write_bytes(content.getbuffer())


def load_checkpoint(path: Path) -> dict[str, Any]:
    size, zipped = path.stat().st_size, zipfile.is_zipfile(path)
    try:
        if zipped:
            with zipfile.ZipFile(path) as archive:
                size = sum(entry.file_size for entry in archive.infolist())
        if size > MAX_BYTES:
            raise ValueError(f"it is over the limit of {MAX_BYTES >> 30} GiB")
        state = torch.load(path, "cpu", weights_only=True) if zipped else load_legacy(path)
        if not isinstance(state, dict):
            raise ValueError("it holds no named weights")
    except Exception as error:  # unpickling can raise nearly anything
        unsafe = zipped and isinstance(error, pickle.UnpicklingError)
        cause = "it holds more than plain weights" if unsafe else str(error) or "it ends early"
        raise HearsceneError(f"{path}: is not a usable checkpoint: {cause}") from error
    return state
