import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

from edge.batch import classify_clips, require_all
from edge.classifier import Classifier
from edge.commands.options import (
    add_decision_options,
    add_json_option,
    add_model_options,
    load_classifier,
    print_json,
    printable,
    with_progress,
)
from edge.errors import HearsceneError, describe, log
from edge.manifest import Clip, is_manifest, read_clips, write_answers
from edge.prediction import Prediction


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="write a submission CSV; with --timeline, a .csv, Audacity labels (.txt) or a .png",
    )
    parser.add_argument(
        "--timeline", action="store_true", help="give each recording's scenes with start and end"
    )
    parser.add_argument(
        "--hours", type=Path, metavar="CSV", help="with --timeline: minutes per scene by hour"
    )
    add_model_options(parser)
    add_decision_options(parser)
    add_json_option(parser)


def run(arguments: Namespace) -> None:
    paths, out = arguments.paths, arguments.out
    if arguments.hours and not arguments.timeline:
        raise HearsceneError("--hours needs --timeline")
    for target in filter(None, (out, arguments.hours)):
        if target.is_dir() or any(target.resolve() == path.resolve() for path in paths):
            raise HearsceneError(f"{target}: is a folder or an input; choose another file to write")
    submitting = out and not arguments.timeline
    if submitting and not is_manifest(out):
        raise HearsceneError(f"{out}: a submission is a .csv file")
    model = load_classifier(arguments, default_profile=not submitting)
    clips, all_listed = _gather(paths)
    if arguments.timeline:
        from edge.timeline.command import run_timeline

        done = run_timeline(model, clips, arguments)
    else:
        done = _classify(model, clips, arguments)
    require_all(done, len(clips))
    if not all_listed:
        sys.exit(1)


def _gather(paths: list[Path]) -> tuple[list[Clip], bool]:
    clips, complete = [], True
    for path in paths:
        try:
            clips += read_clips(path)
        except (HearsceneError, OSError) as error:
            log.error("error: %s", describe(error))
            complete = False
    if not clips:
        sys.exit(1)
    return clips, complete


def _classify(model: Classifier, clips: list[Clip], arguments: Namespace) -> int:
    predictions: Iterable[Prediction | None] = classify_clips(model, clips, arguments.city)
    if arguments.out or not sys.stdout.isatty():
        predictions = with_progress(predictions, len(clips))
    if arguments.json or not arguments.out:
        predictions = _printed(clips, predictions, arguments.json)
    scenes = [prediction.scene if prediction else None for prediction in predictions]
    if arguments.out:
        first, *others = arguments.paths
        manifest = first if is_manifest(first) and not others else None
        write_answers(manifest, clips, scenes, arguments.out)
        log.info("Wrote %s.", arguments.out)
    return len(scenes) - scenes.count(None)


def _printed(
    clips: list[Clip], predictions: Iterable[Prediction | None], as_json: bool
) -> Iterator[Prediction | None]:
    for clip, prediction in zip(clips, predictions, strict=True):
        part = {key: at for key, at in (("start", clip.start), ("end", clip.end)) if at is not None}
        if prediction and as_json:
            print_json({"file": clip.name, **part, **prediction.as_json()})
        elif prediction:
            name = clip.name + "".join(f" {key}={at:g}" for key, at in part.items())
            print(printable(f"{prediction.label:<18} {prediction.confidence:4.0%}  {name}"))
        yield prediction
