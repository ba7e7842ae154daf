"""The loader beside the training step, for each recipe; and a corpus of CochlScene's size."""

import argparse
import os
import tempfile
import time
from pathlib import Path

import soundfile
import torch

from benchmarks.timing import Work, cpu_milliseconds
from edge.commands.bench import noise
from edge.table import write_table
from models.build import build_network
from train.augment import Augmenter
from train.batches import Pool, StepBatches
from train.data import Data, load_data, one_hot
from train.losses import target_step
from train.optimizers import build_optimizer
from train.recipe import Augment, Recipe, load_recipe
from train.request import tune_for_cpu

COCHLSCENE_ROWS, COCHLSCENE_SCENES, COCHLSCENE_USERS = 76_115, 13, 831
MOST_CLIPS_A_STEP = 8  # of the full-size networks, to keep this short


def loader_and_step(recipe: Recipe, data: Data, batch_size: int) -> dict[str, Work]:
    settings, excerpts = recipe.supervised, data.split.labelled
    assert settings
    pool = Pool(excerpts, one_hot(excerpts, data.labels), batch_size, settings.balanced)
    batches = StepBatches([pool], recipe.frontend.frames(settings.crop_seconds), data.cities, 0)
    network = build_network(recipe.network, recipe.frontend, len(data.labels), len(data.cities))
    augment = recipe.augment[settings.augment] if settings.augment else Augment()
    step = target_step(settings, Augmenter(augment, recipe.frontend, None))
    optimizer, batch = build_optimizer(network, settings), batches[0][0].to(torch.device("cpu"))
    numbers = iter(range(1 << 30))

    def train() -> None:
        optimizer.zero_grad()
        step(network, [batch])["loss"].backward()
        optimizer.step()

    return {"loader": lambda: batches[next(numbers)], "step": train}


def large_corpus(folder: Path) -> Path:
    """Links to one short file: this measures indexing and sampling, not decoding."""
    rows = []
    for index in range(COCHLSCENE_ROWS):
        file, original = folder / f"{index}.wav", folder / f"{index - index % 10_000}.wav"
        if file == original:
            soundfile.write(file, noise(16_000), 16_000)
        else:
            os.link(original, file)
        rows.append([file.name, f"scene {index % COCHLSCENE_SCENES}", index % COCHLSCENE_USERS])
    write_table(folder / "all.csv", ["filename", "scene_label", "recording"], rows)
    return folder / "all.csv"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a few labelled clips of 10 s or more")
    parser.add_argument("--large", action="store_true", help=f"also {COCHLSCENE_ROWS:,} rows")
    arguments = parser.parse_args()
    tune_for_cpu()
    for name in ("edge", "icme2024", "apsipa2025") if arguments.data else ():
        recipe = load_recipe(name)
        assert recipe.supervised
        size = recipe.supervised.batch_size
        size = size if name == "edge" else min(size, MOST_CLIPS_A_STEP)
        works = loader_and_step(recipe, load_data(recipe, arguments.data, [], []), size)
        rates = {key: 1000 * size / ms for key, ms in cpu_milliseconds(works, 1, turns=3).items()}
        print(f"{name:<11} crops/CPU s: loader {rates['loader']:.0f}, step {rates['step']:.1f}")
    if arguments.large:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["HEARSCENE_CACHE"] = folder
            manifest, recipe = large_corpus(Path(folder)), load_recipe("edge")
            for title in ("features and index", "index, with features cached"):
                start = time.perf_counter()
                data = load_data(recipe, manifest, [], [])
                print(f"{COCHLSCENE_ROWS:,} rows, {title}: {time.perf_counter() - start:.0f} s")
            loader = {"loader": loader_and_step(recipe, data, 32)["loader"]}
            print(f"sampling: {32_000 / cpu_milliseconds(loader, 20)['loader']:.0f} crops/CPU s")


if __name__ == "__main__":
    main()
