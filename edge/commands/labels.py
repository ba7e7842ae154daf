from argparse import ArgumentParser, Namespace

from edge.commands.options import (
    add_json_option,
    add_model_options,
    load_classifier,
    print_json,
    printable,
)


def add_arguments(parser: ArgumentParser) -> None:
    add_model_options(parser)
    add_json_option(parser)


def run(arguments: Namespace) -> None:
    model = load_classifier(arguments)
    enrolled = model.enrolled
    for label in model.labels:
        built_in, seconds = label in model.bundle.description.labels, enrolled.get(label, 0)
        if arguments.json:
            print_json({"label": label, "built_in": built_in, "enrolled_seconds": seconds})
        else:
            origins = ["built in"] * built_in + [f"enrolled, {seconds:.0f} s"] * (seconds > 0)
            print(printable(f"{label:<24} {' and '.join(origins)}"))
