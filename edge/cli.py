"""`hearscene COMMAND`: finds the command's module and runs it."""

import argparse
import os
import sys
from importlib import import_module

from edge.errors import command_line

COMMANDS = {
    "listen": "classify a live microphone (the default)",
    "classify": "classify files, folders or a manifest",
    "evaluate": "measure accuracy on labelled audio",
    "enroll": "teach a new scene, or correct a known one",
    "labels": "list the scenes the model knows",
    "forget": "undo an enrolment",
    "suggest": "pick the stretches of unlabelled audio most worth labelling",
    "devices": "list the microphones",
    "doctor": "check the system, the microphone and the model",
    "service": "print or install a systemd unit",
    "history": "export the scene history as CSV",
    "bench": "measure speed on this machine",
}


def main(argv: list[str] | None = None) -> None:
    # The matrices are tiny: BLAS threads would only spin. Must precede NumPy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    words = sys.argv[1:] if argv is None else argv
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help")):
        words = ["listen", *words]
    parser = argparse.ArgumentParser(
        prog="hearscene", description="Tell what kind of place a microphone is in."
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    with command_line():
        for name, summary in COMMANDS.items():
            options = commands.add_parser(name, help=summary, description=summary)
            if name == words[0]:  # importing only this command keeps start-up short
                module = import_module(f"edge.commands.{name}")
                module.add_arguments(options)
                options.set_defaults(run=module.run)
        arguments = parser.parse_args(words)
        arguments.run(arguments)
