"""The vote's time for 100,000 labelled clips, and what condensing a run's bank costs."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.timing import cpu_milliseconds
from edge.manifest import read_manifest
from edge.metrics import macro_accuracy
from train.bank import build_memory
from train.features import load_excerpts
from train.inference import infer
from train.run import load_run
from train.scoring import Scorer

CLIPS = 100_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--test", type=Path, required=True)
    arguments = parser.parse_args()
    run = load_run(arguments.run)
    record, network, labelled = run.record, run.network(), run.split(validated=False).labelled
    test = load_excerpts(read_manifest(arguments.test), record.recipe.frontend)
    random = np.random.default_rng(0)
    # The vote's time depends only on the bank's size, so these entries are random.
    size = infer(network, test[:1], record.cities).embeddings.shape[1]
    entries = random.standard_normal((CLIPS, size), np.float32)
    scenes = random.integers(len(record.labels), size=CLIPS)
    condensed = record.recipe.decision
    for name, decision in (
        ("condensed", condensed),
        ("whole", replace(condensed, bank_per_scene=None)),
    ):
        guesses = Scorer(network, labelled, record.labels, record.cities, decision).guess(test)
        knn, head = (
            macro_accuracy(
                [guess.clip.label for guess in guesses], [getattr(g, rule) for g in guesses]
            )
            for rule in ("knn", "head")
        )
        vote = partial(build_memory(entries, scenes, network, decision).vote, entries[0])
        time = cpu_milliseconds({name: vote}, calls=50)[name]
        print(f"{name:<10} {knn:.1%} (head {head:.1%}); {time:.3f} ms a vote for {CLIPS:,} clips")


if __name__ == "__main__":
    main()
