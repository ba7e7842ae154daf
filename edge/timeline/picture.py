"""Timelines as a picture: a lane for each scene, with the files end to end."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import accumulate, pairwise
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from edge.storage import atomic
from edge.timeline.segments import Timeline

WIDTH, LANE, LEFT, RIGHT, TOP, BOTTOM = 1400, 30, 190, 130, 44, 60
TICKS = 8
INK, FAINT, BAR = "#1c2530", "#e3e7ec", "#2b7bba"


def draw_timelines(timelines: Sequence[Timeline], out: Path) -> None:
    if all(timeline.file_start for timeline in timelines):
        timelines = sorted(timelines, key=lambda timeline: str(timeline.file_start))
    lengths = [timeline.segments[-1].end - timeline.segments[0].start for timeline in timelines]
    edges = [0.0, *accumulate(lengths)]
    totals: dict[str, float] = {}
    for segment in (segment for timeline in timelines for segment in timeline.segments):
        totals[segment.label] = totals.get(segment.label, 0) + segment.end - segment.start
    lanes = {
        label: TOP + LANE * at for at, label in enumerate(sorted(totals, key=lambda k: -totals[k]))
    }
    floor = TOP + LANE * len(lanes)
    image = Image.new("RGB", (WIDTH, floor + BOTTOM), "white")
    draw = ImageDraw.Draw(image)
    draw.font = ImageFont.load_default(15)

    def x_of(seconds: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * seconds / edges[-1]

    title = timelines[0].name if len(timelines) == 1 else f"{len(timelines)} files, end to end"
    draw.text((LEFT, TOP / 2), title, INK, anchor="lm")
    for label, y in lanes.items():
        draw.line((LEFT, y + LANE, WIDTH - RIGHT, y + LANE), FAINT)
        draw.text((LEFT - 10, y + LANE / 2), " ".join(label.split())[:22], INK, anchor="rm")
        draw.text((WIDTH - 20, y + LANE / 2), f"{totals[label] / 60:.1f} min", INK, anchor="rm")
    ticks = [edges[-1] * index / TICKS for index in range(TICKS + 1)]
    for timeline, (first, last) in zip(timelines, pairwise(edges), strict=True):
        shift = first - timeline.segments[0].start
        draw.line((x_of(first), TOP, x_of(first), floor), FAINT)
        for segment in timeline.segments:
            y = lanes[segment.label]
            left, right = x_of(segment.start + shift), x_of(segment.end + shift)
            draw.rectangle((left, y + 5, right, y + LANE - 5), BAR)
        while ticks and ticks[0] <= last + 1e-6:
            tick = ticks.pop(0)
            clock = timeline.clock(tick - shift)
            text = (
                clock.strftime("%H:%M:%S\n%Y-%m-%d")
                if clock
                else str(timedelta(seconds=round(tick - shift)))
            )
            draw.line((x_of(tick), floor, x_of(tick), floor + 6), INK)
            draw.text((x_of(tick), floor + 10), text, INK, anchor="ma", align="center")
    with atomic(out) as draft:
        image.save(draft, "PNG")
