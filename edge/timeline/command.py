"""`classify --timeline`."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from edge.batch import each_clip
from edge.classifier import Classifier
from edge.commands.options import print_json, with_progress
from edge.errors import HearsceneError, log
from edge.manifest import Clip
from edge.storage import atomic
from edge.table import write_table
from edge.timeline.segments import Timeline, timeline_of
from edge.timeline.tables import (
    HOUR_COLUMNS,
    SEGMENT_COLUMNS,
    audacity_labels,
    hour_rows,
    segment_rows,
)

JSON_NAMES = {"filename": "file", "scene_label": "label"}


def run_timeline(model: Classifier, clips: list[Clip], arguments: Namespace) -> int:
    """Returns how many clips were read."""
    out: Path | None = arguments.out
    kind = out.suffix.lower() if out else ".csv"
    if kind not in (".csv", ".txt", ".png"):
        raise HearsceneError(f"{out}: a timeline is a .csv, Audacity labels (.txt) or a .png")
    timelines: list[Timeline] = []

    def found() -> Iterator[Timeline]:
        results = each_clip(partial(timeline_of, model, city=arguments.city), clips)
        for timeline in filter(None, with_progress(results, len(clips)) if out else results):
            timelines.append(timeline)
            yield timeline

    rows = segment_rows(found())
    if not (out or arguments.json):
        write_table(sys.stdout, SEGMENT_COLUMNS, rows)
    for row in rows:
        if arguments.json:
            print_json({JSON_NAMES.get(k, k): v for k, v in zip(SEGMENT_COLUMNS, row, strict=True)})
    if out and timelines:
        _write(timelines, out, kind)
    if arguments.hours:
        write_table(arguments.hours, HOUR_COLUMNS, hour_rows(timelines))
    return len(timelines)


def _write(timelines: list[Timeline], out: Path, kind: str) -> None:
    if kind == ".png":
        from edge.timeline.picture import draw_timelines

        draw_timelines(timelines, out)
    elif kind == ".csv":
        write_table(out, SEGMENT_COLUMNS, segment_rows(timelines))
    else:  # a label track belongs to one recording
        for number, timeline in enumerate(timelines, start=1):
            stem = f"{out.stem}-{number}-{Path(timeline.name).stem}"
            with atomic(out.with_stem(stem) if len(timelines) > 1 else out) as draft:
                draft.write_text(audacity_labels(timeline), "utf-8")
    many = kind == ".txt" and len(timelines) > 1
    log.info("Wrote %s.", out.with_stem(f"{out.stem}-*") if many else out)
