"""`python -m export.onnx`: a finished run becomes a bundle for the device."""

import argparse
import os
from pathlib import Path

from edge.errors import HearsceneError, command_line, log
from train.extras import needs_train_extra


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="hearscene-export", description="Turn a finished run into a bundle for the device."
    )
    parser.add_argument(
        "run", nargs="?", type=Path, metavar="RUN", help="default: the newest in ./runs"
    )
    parser.add_argument("--out", type=Path, metavar="BUNDLE", help="default: RUN/bundle")
    parser.add_argument(
        "--precision",
        choices=["auto", "int8", "fp32"],
        default="auto",
        help="auto takes int8 if it is faster and costs at most one point",
    )
    parser.add_argument("--name", help="bundles of one name share their default profile")
    return parser.parse_args(argv)


def newest_run() -> Path:
    records = list(Path("runs").glob("*/run.json"))
    if not records:
        raise HearsceneError("./runs holds no finished run; train one, or name its folder")
    return max(records, key=lambda record: record.stat().st_mtime_ns).parent


def main(argv: list[str] | None = None) -> None:
    arguments = parse(argv)
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    with command_line():
        with needs_train_extra():
            from export.build import export_bundle
            from train.run import load_run
        run = load_run(arguments.run or newest_run())
        out = arguments.out or run.folder / "bundle"
        log.info("Exporting %s.", run.folder)
        export_bundle(run, out, arguments.precision, arguments.name)
        log.info("Next: python -m edge listen --model %s", out)


if __name__ == "__main__":
    main()
