"""`python -m train.download NAME`: fetch and unpack an official corpus."""

import argparse
from pathlib import Path

from edge.errors import command_line, log
from train.extras import needs_train_extra

ZENODO = "https://zenodo.org"
RECORDS = {
    "cas": (10616533, 10820626),
    "tau2020": (3819968,),
    "tau2022": (6337421,),
    "cochlscene": (7080122,),
    "tut2016": (45739,),
}


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m train.download",
        description="Fetch an official corpus from Zenodo, verify it and unpack it."
        " Run it again to continue after an interruption.",
    )
    parser.add_argument("name", metavar="NAME", type=str.lower, choices=RECORDS, help="%(choices)s")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: data/NAME")
    parser.add_argument("--dry-run", action="store_true", help="only state size and licence")
    parser.add_argument("--server", default=ZENODO, metavar="URL", help="default: %(default)s")
    arguments = parser.parse_args(argv)
    out = arguments.out or Path("data") / arguments.name
    with command_line():
        with needs_train_extra():
            from train.corpora import zenodo

        if arguments.dry_run or not zenodo.is_installed(out, RECORDS[arguments.name]):
            records = [zenodo.look_up(arguments.server, id_) for id_ in RECORDS[arguments.name]]
            for record in records:
                log.info("%s", record.summary)
            if arguments.dry_run:
                return
            zenodo.install(records, out)
        log.info("The corpus is in %s. Check it with: python -m train.inspect %s", out, out)


if __name__ == "__main__":
    main()
