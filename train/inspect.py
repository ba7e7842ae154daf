"""`python -m train.inspect PATH`: what a corpus holds, before hours are spent on it."""

import argparse
import json
from pathlib import Path

from edge.errors import command_line


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m train.inspect",
        description="Count a corpus's clips, recordings and classes, and find faulty audio.",
    )
    parser.add_argument(
        "path", metavar="PATH", type=Path, help="a manifest, class folders or an official corpus"
    )
    parser.add_argument(
        "--split", choices=("train", "test"), default="train", help="which part of a corpus of two"
    )
    parser.add_argument(
        "--test", metavar="PATH", type=Path, help="report the recordings it shares with PATH"
    )
    parser.add_argument("--decode", action="store_true", help="decode all audio, not only headers")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    arguments = parser.parse_args(argv)
    with command_line():
        from train.corpora import load_corpus
        from train.corpora.survey import as_text, survey

        corpus = load_corpus(arguments.path, arguments.split)
        test = load_corpus(arguments.test, "test") if arguments.test else None
        report = survey(corpus, test, arguments.decode)
        print(json.dumps(report) if arguments.json else as_text(report))


if __name__ == "__main__":
    main()
