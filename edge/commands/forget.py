from argparse import ArgumentParser, Namespace

from edge.commands.options import add_model_options, load_classifier
from edge.errors import log


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("label", metavar="LABEL")
    parser.add_argument("--last", action="store_true", help="only its newest recording")
    add_model_options(parser)


def run(arguments: Namespace) -> None:
    seconds = load_classifier(arguments).forget(arguments.label, arguments.last)
    log.info("Forgot %r, and deleted its %.0f s of audio.", arguments.label, seconds)
