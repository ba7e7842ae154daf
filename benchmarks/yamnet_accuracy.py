"""The three tests for YAMNet with a linear head. Needs `pip install ai-edge-litert`."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold

from benchmarks import conditions
from benchmarks.conditions import RATE, Effect, Place
from edge.metrics import macro_accuracy

LEVEL = 0.05  # YAMNet hears the level, so each clip is brought to one
POOLED = "global_average_pooling2d"
Embed = Callable[[np.ndarray], np.ndarray]
Row = tuple[np.ndarray, str, str]  # a clip's embedding, scene and recording


def embedder(path: Path) -> Embed:
    """The mean over a clip's seconds of the layer before YAMNet's own classes."""
    from ai_edge_litert.interpreter import Interpreter

    yamnet = Interpreter(str(path), num_threads=1, experimental_preserve_all_tensors=True)
    yamnet.allocate_tensors()
    source = yamnet.get_input_details()[0]
    tensors = yamnet.get_tensor_details()
    pooled = next(t for t in tensors if POOLED in t["name"] and t["dtype"] == np.float32)

    def second(samples: np.ndarray) -> np.ndarray:
        yamnet.set_tensor(source["index"], samples.reshape(source["shape"]))
        yamnet.invoke()
        return np.sqrt(yamnet.get_tensor(pooled["index"]).ravel())

    def embed(clip: np.ndarray) -> np.ndarray:
        clip = (clip * LEVEL / clip.std()).astype(np.float32)
        frames = np.lib.stride_tricks.sliding_window_view(clip, source["shape"][-1])[::RATE]
        return np.mean([second(frame) for frame in frames], axis=0)

    return embed


def table(embed: Embed, places: list[Place], effects: list[Effect | None]) -> list[Row]:
    """Each clip under each effect."""
    random = np.random.default_rng(0)
    return [
        (embed(effect(clip, random) if effect else clip), place.label, place.name)
        for place in places
        for clip in place.clips
        for effect in effects
    ]


def columns(rows: list[Row]) -> tuple[np.ndarray, list[str], list[str]]:
    embeddings, labels, recordings = zip(*rows, strict=True)
    return np.array(embeddings, float), list(labels), list(recordings)


def main() -> None:
    parser = conditions.parser(__doc__)
    parser.add_argument("yamnet", type=Path, help="yamnet.tflite")
    parser.add_argument("--train", type=Path, required=True, help="a manifest")
    parser.add_argument("--train-microphones", type=Path, required=True, help="impulse responses")
    arguments = parser.parse_args()
    embed = embedder(arguments.yamnet)
    seen = conditions.any_of(conditions.read_responses(arguments.train_microphones))
    training = conditions.read_places(arguments.train)
    clean, coloured = table(embed, training, [None]), table(embed, training, [seen, seen])
    embeddings, labels, recordings = columns(2 * clean + coloured)
    head = GridSearchCV(
        RidgeClassifier(), {"alpha": np.geomspace(0.01, 100, 9)}, cv=GroupKFold()
    ).fit(embeddings, labels, groups=recordings)
    for name, (places, effect) in conditions.main_tests(arguments).items():
        embeddings, labels, _ = columns(table(embed, places, [effect]))
        print(f"{name:<16} {macro_accuracy(labels, list(head.predict(embeddings))):.1%}")


if __name__ == "__main__":
    main()
