"""Models trained on what `suggest` picks, beside models trained on as much picked at random."""

import argparse
import json
from pathlib import Path

import numpy as np

from edge import Classifier
from edge.manifest import read_manifest
from edge.suggestion import Stretch, choose, stretches_of
from edge.table import write_table
from train.request import Request, carry_out

RECIPE = Path(__file__).parent / "recipes" / "edge.toml"
DRAWS = 3


def accuracy(chosen: list[Stretch], test: Path, folder: Path, seed: int) -> float:
    """The pool's own labels play the person who fills in the manifest."""
    manifest = folder.with_suffix(".csv")
    rows = ([s.clip.path, s.clip.label, s.clip.recording, s.start, s.end] for s in chosen)
    write_table(manifest, ["filename", "scene_label", "recording", "start", "end"], rows)
    changes = {"stages": ["supervised"]}
    carry_out(Request(str(RECIPE), manifest, test=test, out=folder, seed=seed, changes=changes))
    return json.loads((folder / "report.json").read_text())["test"]["macro_accuracy"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, required=True, help="one that has not heard the pool")
    parser.add_argument("--pool", type=Path, required=True, help="a labelled manifest")
    parser.add_argument("--test", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--out", type=Path, default=Path("runs/suggest"))
    arguments = parser.parse_args()
    model = Classifier.load(arguments.model, None)
    pool = [own for clip in read_manifest(arguments.pool) for own in stretches_of(model, clip)]
    results: dict[str, list[tuple[float, int]]] = {"suggested": [], "random": []}
    for seed in range(DRAWS):
        shuffled = [pool[at] for at in np.random.default_rng(seed).permutation(len(pool))]
        suggested = choose(shuffled, 60 * arguments.minutes)
        for name, chosen in (("suggested", suggested), ("random", shuffled[: len(suggested)])):
            share = accuracy(chosen, arguments.test, arguments.out / f"{name}-{seed}", seed)
            results[name].append((100 * share, len({s.clip.recording for s in chosen})))
    for name, own in results.items():
        shares, places = np.array(own).T
        print(
            f"{name}: {shares.mean():.1f} ± {shares.std(ddof=1):.1f}% ({places.mean():.0f} places)"
        )


if __name__ == "__main__":
    main()
