"""`hearscene history`: the scenes that `listen` heard, as CSV."""

import sys
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

from edge.commands.options import add_model_options, load_classifier, positive
from edge.errors import HearsceneError
from edge.live import history
from edge.live.events import iso_time
from edge.table import write_table

HEADER = ("start", "end", "seconds", "label", "confidence")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--hours", type=positive, metavar="H", help="only the last H hours")
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: stdout")
    add_model_options(parser)


def run(arguments: Namespace) -> None:
    path = (arguments.profile or load_classifier(arguments).profile.folder) / history.FILE_NAME
    if not path.exists():
        raise HearsceneError(f"{path}: no history yet; `hearscene listen` saves it once a minute")
    since = time.time() - arguments.hours * 3600 if arguments.hours else 0.0
    rows = (
        (
            iso_time(row.start),
            iso_time(row.end),
            round(row.end) - round(row.start),
            row.label,
            round(row.confidence, 3),
        )
        for row in history.load(path, since)
    )
    write_table(arguments.out or sys.stdout, HEADER, rows)
