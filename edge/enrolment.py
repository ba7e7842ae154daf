"""Checks a new recording and stores it in a profile."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from edge.conditioning import TooShort, as_float, condition
from edge.errors import HearsceneError
from edge.labels import label_key
from edge.prediction import RESERVED_LABELS
from edge.profile import AUDIO, RECORD, TakeRecord

MAX_LABEL_LENGTH = 80
MIN_SECONDS = 3
MAX_CLIPPED_SHARE = 0.01
FULL_SCALE = 0.99


@dataclass(frozen=True)
class Enrolment:
    label: str
    seconds: float  # added by this call
    resembles: str | None  # another enrolled label that it sounds like


def clean_label(label: str, known: Iterable[str]) -> str:
    """`label` in the spelling that is already in use, if one is."""
    label = " ".join(label.split())
    if not label_key(label) or len(label) > MAX_LABEL_LENGTH:
        raise HearsceneError(f"a label has 1 to {MAX_LABEL_LENGTH} characters")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in label):
        raise HearsceneError(f"the label {label!r} holds a control character")
    if label_key(label) in RESERVED_LABELS:
        raise HearsceneError(f"the label {label!r} is reserved; choose another")
    return next((name for name in known if label_key(name) == label_key(label)), label)


def write_take(
    folder: Path, label: str, source: str, sample_rate: int, blocks: Iterable[np.ndarray]
) -> float:
    """Store mono audio at its own rate, so that any later model can use it. Returns its seconds."""
    import soundfile  # a listener that never enrols does without its memory

    clipped = total = 0
    seconds = live_seconds = 0.0

    def counted() -> Iterator[np.ndarray]:
        nonlocal clipped, total
        for block in map(as_float, blocks):
            clipped = clipped + (np.abs(block) >= FULL_SCALE).sum(axis=0)
            total += len(block)
            yield block

    try:
        with soundfile.SoundFile(folder / AUDIO, "w", sample_rate, 1, "PCM_24") as audio:
            for second in condition(counted(), sample_rate, sample_rate):
                audio.write(second.samples.clip(-1, 1))
                seconds += second.seconds
                live_seconds += 0 if second.silent else second.seconds
    except TooShort:
        pass
    except soundfile.LibsndfileError as error:
        raise HearsceneError(f"{folder.parent}: cannot store {source}: {error}") from error
    if seconds < MIN_SECONDS:
        raise HearsceneError(f"{source}: too short to enrol: it needs {MIN_SECONDS} s or more")
    if live_seconds < max(MIN_SECONDS, seconds / 2):
        raise HearsceneError(f"{source}: is silent; is the microphone muted or dead?")
    if (share := np.max(clipped) / total) > MAX_CLIPPED_SHARE:
        raise HearsceneError(f"{source}: {share:.0%} of it is clipped; turn the input gain down")
    (folder / RECORD).write_bytes(msgspec.json.encode(TakeRecord(label, seconds)))
    return seconds
