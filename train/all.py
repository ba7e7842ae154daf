"""`python -m train.all`: every stage of a recipe, from corpus to report."""

import argparse
import os
from pathlib import Path

from edge.errors import command_line, log
from train.extras import needs_train_extra


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="hearscene-train",
        description="Train a scene classifier. The same command resumes an interrupted run.",
    )
    parser.add_argument(
        "recipe", nargs="?", default="edge", metavar="RECIPE",
        help="edge (the default), icme2024, apsipa2025, or a TOML file",
    )  # fmt: skip
    for option, metavar, summary in [
        ("--data", "PATH", "a manifest, class folders or an official corpus (default: synthetic)"),
        ("--test", "PATH", "audio to predict at the end, and to score if it has labels"),
        ("--microphones", "DIR", "impulse responses of real microphones, for augmentation"),
        ("--init", "PATH", "start from a run, or from an SE-Trans or PANNs CNN10 checkpoint"),
        ("--out", "RUN", "the run's folder (default: a new one in ./runs)"),
    ]:
        parser.add_argument(option, type=Path, metavar=metavar, help=summary)
    for option, metavar, summary in [
        ("--unlabelled", "PATH", "more audio, used without labels"),
        ("--pretrain", "PATH", "other labelled corpora to pretrain on"),
        ("--teacher", "RUN", "finished runs to distil from"),
    ]:
        parser.add_argument(
            option, type=Path, nargs="+", action="extend", default=[], metavar=metavar, help=summary
        )
    parser.add_argument("--seed", type=int, metavar="N", help="instead of the recipe's")
    parser.add_argument("--max-steps", type=int, metavar="N", help="cap each stage")
    arguments = parser.parse_args(argv)
    if arguments.max_steps is not None and arguments.max_steps < 1:
        parser.error("--max-steps must be 1 or more")
    return arguments


def main(argv: list[str] | None = None) -> None:
    arguments = parse(argv)
    # Spinning threads make training 30 times slower when another program wants a core.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    with command_line():
        with needs_train_extra():
            from train.request import Request, carry_out
        run = carry_out(Request(**vars(arguments)))
        log.info("Next: python -m export.onnx %s", run.folder)


if __name__ == "__main__":
    main()
