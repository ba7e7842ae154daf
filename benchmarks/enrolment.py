"""How well enrolled places are recognised, and what they cost the other scenes."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks import conditions
from benchmarks.conditions import RATE, Place
from edge import Classifier
from edge.metrics import macro_accuracy

FIELD_ENROLLED_CLIPS = 2  # of 10 s
COST_PLACES = 5


@contextmanager
def taught(bundle: Path, lessons: Sequence[tuple[str, np.ndarray]]) -> Iterator[Classifier]:
    with tempfile.TemporaryDirectory() as profile:
        model = Classifier.load(bundle, profile)
        for label, samples in lessons:
            model.enroll(label, samples / max(1, 1.1 * np.abs(samples).max()), RATE)
        yield model


def accuracy(
    model: Classifier, places: Sequence[Place], skip: int, own_names: bool = False
) -> float:
    pairs = [
        (place.name if own_names else place.label, model.classify(clip, RATE).scene)
        for place in places
        for clip in place.clips[skip:]
    ]
    return macro_accuracy(*zip(*pairs, strict=True))


def through_one_microphone(bundle: Path, places: list[Place], seed: int) -> dict[str, float]:
    plain = Classifier.load(bundle, None)
    figures = {"nothing enrolled": accuracy(plain, places, 1)}
    with taught(bundle, [(place.label, place.clips[0]) for place in places]) as model:
        figures["every place enrolled, by scene"] = accuracy(model, places, 1)
    with taught(bundle, [(place.name, place.clips[0]) for place in places]) as model:
        figures["every place enrolled, by own name"] = accuracy(model, places, 1, own_names=True)
    order = np.random.default_rng(seed).permutation(len(places))
    five, rest = ([places[at] for at in part] for part in np.split(order, [COST_PLACES]))
    before = accuracy(plain, rest, 0)
    for naming, field in (("scene", "label"), ("own name", "name")):
        with taught(bundle, [(getattr(place, field), place.clips[0]) for place in five]) as model:
            figures[f"five places by {naming} cost the rest"] = before - accuracy(model, rest, 0)
    return figures


def main() -> None:
    parser = conditions.parser(__doc__)
    parser.add_argument("--model", type=Path, required=True)
    arguments = parser.parse_args()
    places, random = conditions.read_places(arguments.test), np.random.default_rng(0)
    results = []
    for seed, response in enumerate(conditions.read_responses(arguments.microphones)):
        heard = [
            Place(p.name, p.label, [conditions.through(clip, response, random) for clip in p.clips])
            for p in places
        ]
        results.append(through_one_microphone(arguments.model, heard, seed))
    for name in results[0]:
        print(f"{name:<40} {np.mean([figures[name] for figures in results]):6.1%}")
    if arguments.field:
        field = [
            p
            for p in conditions.read_places(arguments.field)
            if len(p.clips) > FIELD_ENROLLED_CLIPS
        ]
        lessons = [(p.name, np.concatenate(p.clips[:FIELD_ENROLLED_CLIPS])) for p in field]
        with taught(arguments.model, lessons) as model:
            only = Classifier.load(arguments.model, model.profile.folder, only_enrolled=True)
            for name, own in (("", model), (", only enrolled", only)):
                share = accuracy(own, field, FIELD_ENROLLED_CLIPS, own_names=True)
                print(f"{f'{len(field)} field recordings{name}':<40} {share:6.1%}")


if __name__ == "__main__":
    main()
