"""A recording's segments, in constant memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from edge.audio import read_audio
from edge.classifier import Classifier
from edge.errors import HearsceneError
from edge.manifest import Clip
from edge.prediction import Prediction, Segment
from edge.timeline.clock import time_in_name


@dataclass(frozen=True)
class Timeline:
    name: str
    file_start: datetime | None  # on the recorder's own clock
    segments: list[Segment]  # in seconds from the start of the file

    def clock(self, seconds: float) -> datetime | None:
        return self.file_start and self.file_start + timedelta(seconds=round(seconds))


def timeline_of(model: Classifier, clip: Clip, city: str | None = None) -> Timeline:
    file_start, offset = clip.record_time or time_in_name(clip.path.stem), clip.start or 0
    time = file_start and file_start + timedelta(seconds=offset)
    rate, blocks = read_audio(clip.path, clip.start, clip.end)
    stream = model.stream(rate, city=clip.location or city, time=time, live=False)

    def predictions() -> Iterator[Prediction]:
        for block in blocks:
            yield from stream.push(block)
        yield from stream.flush()

    segments = [
        replace(segment, start=segment.start + offset, end=segment.end + offset)
        for segment in segments_of(predictions())
    ]
    if not segments:
        raise HearsceneError(f"{clip.path}: too short: it has under 1 s of audio")
    return Timeline(clip.name, file_start, segments)


def segments_of(predictions: Iterable[Prediction]) -> Iterator[Segment]:
    """Each segment once it is over. Together they cover all the audio."""
    current = prediction = None
    for prediction in predictions:
        if current and prediction.segment and prediction.segment.start != current.start:
            yield replace(current, end=prediction.segment.start)
        current = prediction.segment
    if prediction:  # audio too short to settle is one segment
        yield current or Segment(prediction.label, 0, prediction.seconds, prediction.confidence)
