"""`hearscene enroll LABEL [PATH ...]`: teach a scene from files or the microphone."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from edge.commands.options import (
    add_json_option,
    add_model_options,
    load_classifier,
    positive,
    print_json,
)
from edge.errors import HearsceneError, log
from edge.live.options import STDIN, add_microphone_options
from edge.live.recording import ENROL_SECONDS, record

if TYPE_CHECKING:
    import numpy as np


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("label", metavar="LABEL", help="a new name, or a scene to correct")
    parser.add_argument(
        "paths", nargs="*", type=Path, metavar="PATH", help="files or folders (default: record)"
    )
    parser.add_argument(
        "--duration",
        type=positive,
        default=ENROL_SECONDS,
        metavar="S",
        help="seconds to record (default: %(default).0f)",
    )
    add_microphone_options(parser)
    add_model_options(parser)
    add_json_option(parser)


def run(arguments: Namespace) -> None:
    model = load_classifier(arguments)
    label, folder = model.check_label(arguments.label), model.profile.folder
    if arguments.paths:
        enrolment = model.enroll_files(label, arguments.paths)
    else:
        enrolment = model.enroll(label, *_record(arguments, folder))
    label = enrolment.label
    if arguments.json:
        print_json({"label": label, "seconds": enrolment.seconds, "resembles": enrolment.resembles})
    else:
        print(f"Enrolled {label!r}: {model.enrolled[label]:.0f} s of audio in all.")
    log.info("The audio is kept in %s; `hearscene forget` deletes it.", folder)
    if enrolment.resembles:
        log.warning(
            "warning: %r sounds like %r, so they may be confused", label, enrolment.resembles
        )


def _record(arguments: Namespace, profile: Path) -> "tuple[np.ndarray, int]":
    from tqdm import tqdm

    from edge.live.console import private_stderr
    from edge.live.sources.shared import shared_microphone

    if arguments.device == STDIN:
        raise HearsceneError("enroll does not read stdin: give it files, or a microphone's name")
    seconds = arguments.duration
    source = shared_microphone(arguments, profile, seconds)
    log.info("Recording %g s. Ctrl-C cancels, and keeps nothing.", seconds)
    shape = "{bar} {n:.0f}/{total:.0f} s"
    with (
        private_stderr(),
        tqdm(total=seconds, bar_format=shape, file=sys.stderr, disable=None, leave=False) as bar,
    ):
        return record(source, seconds, bar.update)
