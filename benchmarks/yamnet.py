"""`stream.push` beside YAMNet on LiteRT, on one thread. Needs `pip install ai-edge-litert`."""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.timing import Work, cpu_milliseconds
from edge import Classifier
from edge.commands.bench import noise, one_second

WARM_UP_SECONDS, COUNTED_SECONDS = 12, 10


def yamnet(path: Path) -> Work:
    """One call takes 0.975 s of waveform, and stands for a second."""
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(path), num_threads=1)
    source, scores = interpreter.get_input_details()[0], interpreter.get_output_details()[0]
    interpreter.allocate_tensors()
    samples = noise(*source["shape"])

    def classify() -> object:
        interpreter.set_tensor(source["index"], samples)
        interpreter.invoke()
        return interpreter.get_tensor(scores["index"])

    return classify


def rivals(yamnet_file: Path, model: Path | None, profile: Path) -> dict[str, Work]:
    plain, taught = Classifier.load(model, None), Classifier.load(model, profile)
    # Quiet brown noise is a scene to the model, so adaptation has work to do.
    mono = noise(16_000).cumsum() / 50
    for index in range(5):
        taught.enroll(f"place {index}", noise(16_000 * 10) * (index + 1), 16_000)
    return {
        "YAMNet": yamnet(yamnet_file),
        "16 kHz": one_second(plain.stream(16_000), mono),
        "16 kHz, five enrolled, adapting": one_second(taught.stream(16_000, adapt=True), mono),
        "48 kHz stereo, 20 ms chunks": one_second(plain.stream(48_000), noise(48_000, 2), 50),
    }


def mark_for_counting(works: dict[str, Work]) -> None:
    """An emulator plugin can count the instructions between two calls of getppid."""
    for name, work in works.items():
        for seconds, label in ((WARM_UP_SECONDS, "warm-up"), (COUNTED_SECONDS, name)):
            for _ in range(seconds):
                work()
            print(f"{label}, {seconds} s:", end=" ", flush=True)
            os.getppid()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yamnet", type=Path, help="yamnet.tflite")
    parser.add_argument("--model", type=Path, help="a bundle (default: the starter)")
    parser.add_argument("--mark", action="store_true", help="for an instruction counter")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as profile:
        works = rivals(arguments.yamnet, arguments.model, Path(profile))
        if arguments.mark:
            return mark_for_counting(works)
        times = cpu_milliseconds(works, calls=100)
    for name, milliseconds in times.items():
        print(f"{name:<34} {milliseconds:6.3f} ms/s  {milliseconds / times['YAMNet']:5.2f}× YAMNet")


if __name__ == "__main__":
    main()
