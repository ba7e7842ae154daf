"""Log-mel frames on disk, so that a corpus need not fit in memory."""

import hashlib
import os
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import torch
from platformdirs import user_cache_path
from tqdm import tqdm

from edge.audio import read_audio
from edge.conditioning import TooShort, condition
from edge.errors import HearsceneError, describe, log
from edge.frontend import FrontEnd
from edge.manifest import Clip
from edge.storage import atomic
from models.frontend import TorchLogMel

VERSION = 1  # raise it when the same audio and settings would give other frames
EXCERPT_SECONDS = 30
PIECE_SECONDS = 120  # computed at once
MAX_FAULTS_SHOWN = 5
STORED = np.dtype(np.float16)


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Up to about 30 s of a clip: the unit that is sampled, labelled and scored."""

    clip: Clip
    file: str
    bands: int
    first: int
    frames: int

    def read(self, offset: int = 0, frames: int | None = None) -> np.ndarray:
        """Shaped (frames, bands). A short excerpt repeats to fill `frames`."""
        frames = frames or self.frames - offset
        row_bytes = self.bands * STORED.itemsize
        with open(self.file, "rb", buffering=0) as file:  # noqa: PTH123 - the loader's hot path
            file.seek((self.first + offset) * row_bytes)
            content = file.read(min(frames, self.frames - offset) * row_bytes)
        rows = np.frombuffer(content, STORED).reshape(-1, self.bands)
        return rows if len(rows) == frames else np.resize(rows, (frames, self.bands))

    def window_offsets(self, window_frames: int) -> list[int]:
        """The starts of the fewest windows that cover it."""
        count = max(1, int(np.ceil(self.frames / window_frames - 0.1)))
        return np.linspace(0, max(0, self.frames - window_frames), count, dtype=int).tolist()


def cache_folder() -> Path:
    return Path(os.environ.get("HEARSCENE_CACHE") or user_cache_path("hearscene", appauthor=False))


def load_excerpts(clips: Sequence[Clip], frontend: FrontEnd) -> list[Excerpt]:
    """Compute what the cache lacks. Unreadable audio stops everything before training starts."""
    folder, log_mel = cache_folder() / "features", TorchLogMel(frontend)
    settings = f"{VERSION} {frontend}"
    faults: list[str] = []

    def locate(clip: Clip) -> str | None:
        try:
            source = _identity(clip.path)
        except OSError as error:
            faults.append(describe(error))
            return None
        key = hashlib.sha256(repr((settings, source, clip.start, clip.end)).encode()).hexdigest()
        return f"{folder}/{key[:2]}/{key[2:32]}.f16"

    def compute(file: str, clip: Clip) -> None:
        try:
            with atomic(Path(file)) as draft, draft.open("wb") as out:
                out.writelines(_frames(clip, frontend, log_mel))
        except HearsceneError as error:
            faults.append(str(error))
        except OSError as error:
            advice = "HEARSCENE_CACHE chooses another folder; what is cached so far is kept"
            raise HearsceneError(
                f"cannot cache features in {folder}: {describe(error)}. {advice}"
            ) from error

    files = [locate(clip) for clip in clips]
    pairs = [(file, clip) for file, clip in zip(files, clips, strict=True) if file]
    if not faults and (missing := {f: c for f, c in pairs if not os.access(f, os.F_OK)}):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            done = pool.map(compute, missing, missing.values())
            list(tqdm(done, "features", len(missing), unit="clip", leave=False, disable=None))
    if faults:
        shown = "; ".join(faults[:MAX_FAULTS_SHOWN])
        raise HearsceneError(f"{len(faults)} of {len(clips)} clips cannot be read: {shown}")
    return [excerpt for file, clip in pairs for excerpt in _excerpts(clip, file, frontend)]


def _identity(path: Path) -> tuple[str, int, int, int]:
    """A sample of the content catches a file that was replaced with its date kept."""
    with path.open("rb", buffering=0) as file:
        status = os.fstat(file.fileno())
        file.seek(status.st_size // 2)
        return str(path), status.st_size, status.st_mtime_ns, zlib.crc32(file.read(4096))


def _frames(clip: Clip, frontend: FrontEnd, log_mel: TorchLogMel) -> Iterator[bytes]:
    """Conditioned as on the device, which also leaves silence out."""
    rate, blocks = read_audio(clip.path, clip.start, clip.end)
    seconds = condition(blocks, rate, frontend.sample_rate)
    audible = (second.samples for second in seconds if not second.silent)
    try:
        while piece := list(islice(audible, PIECE_SECONDS)):
            samples = torch.from_numpy(np.concatenate(piece))
            if len(samples) > frontend.fft_samples:
                yield log_mel(samples).half().contiguous().numpy().tobytes()
    except TooShort:
        return


def _excerpts(clip: Clip, file: str, frontend: FrontEnd) -> list[Excerpt]:
    frames = os.stat(file).st_size // (frontend.bands * STORED.itemsize)  # noqa: PTH116
    if frames < frontend.frames(1):
        log.warning("warning: %s is left out: it has under 1 s of audible sound", clip.path)
        return []
    count = max(1, round(frames / frontend.frames(EXCERPT_SECONDS)))
    cuts = (frames * index // count for index in range(count + 1))
    return [
        Excerpt(clip, file, frontend.bands, start, end - start) for start, end in pairwise(cuts)
    ]
