"""The live view: the scene, the top scores and the input level, redrawn in place."""

import shutil
from datetime import timedelta
from typing import TextIO

from edge.live.console import ERASE_BELOW, printable, write
from edge.live.events import Status

TOP_SCENES = 5
QUIETEST_DB = -80.0
BOLD, DIM, YELLOW, PLAIN = "\x1b[1m", "\x1b[2m", "\x1b[33m", "\x1b[0m"
NO_WRAP, WRAP = "\x1b[?7l", "\x1b[?7h"


class Terminal:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._height = 0
        self._draw(["", "  Listening. Ctrl-C stops."])

    def update(self, status: Status) -> None:
        size = shutil.get_terminal_size()
        self._draw(render(status, size.columns)[: max(size.lines - 1, 2)])

    def close(self) -> None:
        write(self._file, "\r" + "\n" * self._height)

    def _draw(self, lines: list[str]) -> None:
        # The cursor rests above the view, so a log message erases the view and takes its place.
        self._height = len(lines)
        body = "\n".join(lines)
        write(self._file, f"\r{ERASE_BELOW}{NO_WRAP}{body}{WRAP}\r\x1b[{len(lines) - 1}A")


def render(status: Status, columns: int) -> list[str]:
    lines = [""]
    if prediction := status.prediction:
        width = min(max(columns - 36, 8), 32)
        steady = prediction.segment or prediction
        lines += [f"  {BOLD}{printable(steady.label)}{PLAIN}  {DIM}", ""]
        if segment := prediction.segment:
            lines[1] += f"for {timedelta(seconds=round(segment.end - segment.start))}{PLAIN}"
        else:
            lines[1] += f"settling{PLAIN}"
        ranked = sorted(prediction.scores.items(), key=lambda item: -item[1])
        for label, score in ranked[:TOP_SCENES]:
            lines.append(f"  {_bar(score, width)} {score:4.0%}  {printable(label)}")
        level = _bar(1 - prediction.level_db / QUIETEST_DB, width)
        lines += ["", f"  {level} {prediction.level_db:4.0f}  dBFS input level"]
    else:
        lines.append(f"  {YELLOW}No audio: waiting for the microphone{PLAIN}")
    if status.dropped_seconds:
        lines.append(f"  {YELLOW}{status.dropped_seconds:.1f} s of audio dropped{PLAIN}")
    return lines


def _bar(share: float, width: int) -> str:
    filled = round(min(max(share, 0.0), 1.0) * width)
    return f"{'█' * filled}{DIM}{'·' * (width - filled)}{PLAIN}"
