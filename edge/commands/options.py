"""Options and output that several commands share."""

import json
import math
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from edge.classifier import Classifier

Item = TypeVar("Item")


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ArgumentTypeError(f"{text} is not above zero")
    return float(text)


def add_model_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model", type=Path, metavar="BUNDLE", help="a bundle folder (default: the starter)"
    )
    parser.add_argument(
        "--profile",
        type=Path,
        metavar="DIR",
        help="where enrolled scenes are kept (default: this model's, in your data directory)",
    )


def add_decision_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--only-enrolled", action="store_true", help="choose among your enrolled scenes alone"
    )
    parser.add_argument("--city", help="where the audio is from, for models that use it")


def add_json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object per line")


def load_classifier(arguments: Namespace, default_profile: bool = True) -> "Classifier":
    from edge.classifier import Classifier

    return Classifier.load(
        arguments.model,
        profile=arguments.profile or default_profile,
        only_enrolled=getattr(arguments, "only_enrolled", False),
    )


def print_json(fields: dict[str, Any]) -> None:
    print(json.dumps(fields), flush=True)


def printable(text: str) -> str:
    """A name may hold escape codes, or bytes that are not text."""
    return "".join(character if character.isprintable() else "?" for character in text)


def with_progress(items: Iterable[Item], total: int) -> Iterable[Item]:
    if total < 2 or not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # no thread, as workers may be forked next
    return tqdm(items, total=total, unit="clip", leave=False)
