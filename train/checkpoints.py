"""Weights on disk. Loading one never runs code."""

import io
import pickle
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch

from edge.errors import HearsceneError
from edge.storage import atomic

MAX_BYTES = 4 << 30
# PANNs checkpoints hold the sampler's NumPy arrays beside the weights.
_rebuild_array, _rebuild_scalar = np.empty(0).__reduce__()[0], np.int64(0).__reduce__()[0]
_NUMPY_NUMBERS: list[Any] = [
    np.ndarray,
    np.dtype,
    *(type(np.dtype(code)) for code in "?bhilqBHILQefd"),
    (_rebuild_array, "numpy.core.multiarray._reconstruct"),
    (_rebuild_scalar, "numpy.core.multiarray.scalar"),
    _rebuild_array,
    _rebuild_scalar,
]


def save_checkpoint(state: dict[str, Any], path: Path) -> None:
    content = io.BytesIO()  # through Python's own file, so that a full disk is an OSError
    torch.save(state, content)
    with atomic(path) as draft:
        draft.write_bytes(content.getbuffer())


def load_checkpoint(path: Path) -> dict[str, Any]:
    try:
        size = path.stat().st_size
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(entry.file_size for entry in archive.infolist())
        if size > MAX_BYTES:
            raise HearsceneError(f"{path}: is over the limit of {MAX_BYTES >> 30} GiB")
        with torch.serialization.safe_globals(_NUMPY_NUMBERS):
            state = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise HearsceneError(f"{path}: is refused: it holds more than plain weights") from error
    except (RuntimeError, EOFError, ValueError, KeyError, IndexError, zipfile.BadZipFile) as error:
        raise HearsceneError(f"{path}: is damaged, or not a checkpoint") from error
    if not isinstance(state, dict):
        raise HearsceneError(f"{path}: is not a checkpoint")
    return state
