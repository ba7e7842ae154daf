"""Timelines as rows: segments, Audacity labels, and minutes per scene by hour."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any

from edge.timeline.segments import Timeline

SEGMENT_COLUMNS = [
    "filename", "start", "end", "scene_label", "confidence", "start_time", "end_time"
]  # fmt: skip
HOUR_COLUMNS = ["hour", "scene_label", "minutes"]


def segment_rows(timelines: Iterable[Timeline]) -> Iterator[list[Any]]:
    for timeline in timelines:
        for segment in timeline.segments:
            seconds = [round(at, 3) for at in (segment.start, segment.end)]
            clocks = [timeline.clock(at) for at in seconds]
            times = [clock and clock.isoformat(" ") for clock in clocks]
            yield [timeline.name, *seconds, segment.label, round(segment.confidence, 3), *times]


def audacity_labels(timeline: Timeline) -> str:
    return "".join(
        f"{segment.start:.3f}\t{segment.end:.3f}\t{' '.join(segment.label.split())}\n"
        for segment in timeline.segments
    )


def hour_rows(timelines: Iterable[Timeline]) -> list[list[Any]]:
    """By the clock where it is known; otherwise by hours into each file."""
    seconds: dict[tuple[str, str], float] = defaultdict(float)
    for timeline in timelines:
        began = timeline.file_start
        past_the_hour = 60 * began.minute + began.second if began else 0
        for segment in timeline.segments:
            start, end = segment.start + past_the_hour, segment.end + past_the_hour
            for hour in range(int(start // 3600), int(-(-end // 3600))):
                name = f"{timeline.name} +{hour:03} h"
                if began:
                    name = f"{began + timedelta(hours=hour):%Y-%m-%d %H}:00"
                seconds[name, segment.label] += min(end, 3600 * (hour + 1)) - max(
                    start, 3600 * hour
                )
    return [[*key, round(total / 60, 2)] for key, total in sorted(seconds.items())]
