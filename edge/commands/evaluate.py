from argparse import ArgumentParser, Namespace
from pathlib import Path

from edge.batch import classify_clips, require_all
from edge.commands.options import (
    add_decision_options,
    add_json_option,
    add_model_options,
    load_classifier,
    print_json,
    printable,
    with_progress,
)
from edge.errors import HearsceneError, log
from edge.manifest import read_class_folders, read_clips, respelled
from edge.metrics import calibration_error, class_accuracies, macro_accuracy
from edge.prediction import UNKNOWN


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("manifest", type=Path, metavar="MANIFEST", help="or class folders")
    add_model_options(parser)
    add_decision_options(parser)
    add_json_option(parser)


def run(arguments: Namespace) -> None:
    source = arguments.manifest
    model = load_classifier(arguments, default_profile=False)
    listed = read_class_folders(source) if source.is_dir() else read_clips(source)
    clips = [clip for clip in listed if clip.label]
    if not clips:
        raise HearsceneError(f"{source}: has no labelled clips to evaluate on")
    labels = [str(clip.label) for clip in respelled(clips, model.labels)]
    if strange := sorted(set(labels) - set(model.labels)):
        log.warning("warning: the model does not know, so always misses: %s", ", ".join(strange))
    predictions = with_progress(classify_clips(model, clips, arguments.city), len(clips))
    pairs = [(label, found) for label, found in zip(labels, predictions, strict=True) if found]
    if pairs:
        truth, guesses = [label for label, _ in pairs], [found.scene for _, found in pairs]
        right = [label == guess for label, guess in zip(truth, guesses, strict=True)]
        confidences = [max(found.scores.values()) for _, found in pairs]
        per_class = dict(sorted(class_accuracies(truth, guesses).items()))
        figures = {
            "macro_accuracy": macro_accuracy(truth, guesses),
            "accuracy": sum(right) / len(pairs),
            "calibration_error": calibration_error(confidences, right),
            "unknown_share": sum(found.label == UNKNOWN for _, found in pairs) / len(pairs),
        }
        if arguments.json:
            counts = {"clips": len(pairs), "failed": len(clips) - len(pairs)}
            print_json(figures | counts | {"per_class": per_class})
        else:
            for label, share in per_class.items():
                print(printable(f"{label:<24} {share:6.1%}"))
            print(
                f"\n{'macro accuracy':<24} {figures['macro_accuracy']:6.1%} on {len(pairs)} clips"
            )
    require_all(len(pairs), len(clips))
