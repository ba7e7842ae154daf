"""What each stage adds, on new places, new microphones and a new corpus. It resumes if stopped."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile

from benchmarks import conditions
from edge.manifest import Clip, read_manifest
from edge.metrics import macro_accuracy
from edge.storage import atomic
from train.features import load_excerpts
from train.request import Request, carry_out
from train.run import Run
from train.scoring import Scorer

RECIPES = Path(__file__).parent / "recipes"
CNN10, SE_TRANS, EDGE = (str(RECIPES / f"{name}.toml") for name in ("cnn10", "se_trans", "edge"))
NO_MIXSTYLE = {"augment": {"strong": {"mixstyle_probability": 0}}}


class Row(NamedTuple):
    recipe: str
    title: str
    stages: list[str]
    changes: dict[str, Any] = {}  # noqa: RUF012
    seeds: int = 1
    all_labels: bool = False


def rows() -> Iterator[Row]:
    labels, fixmatch, pseudo = ["supervised"], ["fixmatch"], ["pseudo_label"]
    yield Row(EDGE, "labelled only", labels, seeds=3)
    yield Row(EDGE, "+ pseudo-labels", labels + pseudo, seeds=3)
    yield Row(EDGE, "all labels", labels, {"supervised": {"steps": 1800}}, 3, all_labels=True)
    plain = {"pseudo_label": {"agree_within_recording": False, "alignment": 0}}
    yield Row(EDGE, "+ pseudo-labels, no agreement or alignment", labels + pseudo, plain)
    for recipe, seeds in ((CNN10, 3), (SE_TRANS, 1)):
        rfn = {"network": {"rfn": 0.5 if recipe == CNN10 else None}}
        every = labels + fixmatch + pseudo
        yield Row(recipe, "labelled only", labels, seeds=seeds)
        yield Row(recipe, "+ FixMatch", labels + fixmatch, seeds=seeds)
        yield Row(recipe, "+ pseudo-labels", every, seeds=seeds)
        yield Row(
            recipe, "all labels", labels, {"supervised": {"steps": 900}}, seeds, all_labels=True
        )
        yield Row(recipe, "+ pseudo-labels, no Freq-MixStyle", every, NO_MIXSTYLE)
        yield Row(recipe, f"+ pseudo-labels, {'with' if recipe == CNN10 else 'no'} RFN", every, rfn)


def through_microphones(clips: list[Clip], microphones: Path, folder: Path) -> list[Clip]:
    if not folder.exists():
        effect = conditions.any_of(conditions.read_responses(microphones))
        random = np.random.default_rng(0)
        with atomic(folder, durable=False) as draft:
            draft.mkdir()
            for index, clip in enumerate(clips):
                samples = effect(conditions.read_mono(clip.path, clip.start, clip.end), random)
                soundfile.write(draft / f"{index}.wav", samples, conditions.RATE, "FLOAT")
    return [
        replace(clip, path=folder.resolve() / f"{index}.wav", start=None, end=None)
        for index, clip in enumerate(clips)
    ]


def score(run: Run, tests: dict[str, list[Clip]]) -> dict[str, float]:
    saved, record = run.folder / "ablation.json", run.record
    if not saved.exists():
        labelled = run.split(validated=False).labelled
        scorer = Scorer(
            run.network(), labelled, record.labels, record.cities, record.recipe.decision
        )
        figures = {}
        for name, clips in tests.items():
            guesses = scorer.guess(load_excerpts(clips, record.recipe.frontend))
            for rule in ("head", "knn"):
                answers = [getattr(guess, rule) for guess in guesses]
                figures[f"{name}, {rule}"] = macro_accuracy(
                    [g.clip.label for g in guesses], answers
                )
        with atomic(saved) as draft:
            draft.write_text(json.dumps(figures))
    return json.loads(saved.read_text())


def main() -> None:
    parser = conditions.parser(__doc__)
    parser.add_argument("--semi", type=Path, required=True, help="the partly labelled manifest")
    parser.add_argument("--full", type=Path, required=True, help="the same clips, all labelled")
    parser.add_argument("--out", type=Path, default=Path("runs/ablation"))
    parser.add_argument("--only", nargs="+", default=["edge", "cnn10", "se_trans"])
    arguments = parser.parse_args()
    places = read_manifest(arguments.test)
    shifted = through_microphones(places, arguments.microphones, arguments.out / "microphones")
    tests = {"places": places, "microphones": shifted}
    tests |= {"corpus": read_manifest(arguments.field)} if arguments.field else {}
    for index, row in enumerate(rows()):
        network = Path(row.recipe).stem
        if network not in arguments.only:
            continue
        figures = defaultdict(list)
        for seed in range(row.seeds):
            request = Request(
                row.recipe,
                data=arguments.full if row.all_labels else arguments.semi,
                out=arguments.out / f"{index:02}-{network}-seed{seed}",
                seed=seed,
                changes=row.changes | {"stages": row.stages},
            )
            for name, value in score(carry_out(request), tests).items():
                figures[name].append(100 * value)
        cells = [
            f"{name} {np.mean(own):.1f}"
            + f" ± {np.std(own, ddof=len(own) > 1):.1f}" * (len(own) > 1)
            for name, own in figures.items()
        ]
        print(" | ".join([network, row.title, *cells]), flush=True)


if __name__ == "__main__":
    main()
