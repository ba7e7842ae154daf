import platform
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable

import numpy as np

from edge.commands.options import add_json_option, add_model_options, load_classifier, print_json
from edge.embedder import WINDOW_SECONDS
from edge.stream import Stream

MEASURED_SECONDS = 1.0  # of CPU, for each figure


def add_arguments(parser: ArgumentParser) -> None:
    add_model_options(parser)
    add_json_option(parser)


def run(arguments: Namespace) -> None:
    start = time.perf_counter()
    model = load_classifier(arguments)
    load_seconds = time.perf_counter() - start
    clip = noise(30 * 16_000)
    mono = _cpu_seconds(one_second(model.stream(16_000), noise(16_000)), WINDOW_SECONDS)
    stereo = _cpu_seconds(one_second(model.stream(48_000), noise(48_000, 2), 50), WINDOW_SECONDS)
    real_time = 30 / _cpu_seconds(lambda: model.classify(clip, 16_000), 1)
    if arguments.json:
        print_json(
            {
                "model": model.name,
                "machine": platform.machine(),
                "load_seconds": load_seconds,
                "stream_16k_ms_per_second": 1000 * mono,
                "stream_48k_stereo_ms_per_second": 1000 * stereo,
                "clip_times_real_time": real_time,
            }
        )
        return
    print(f"{model.name} ({model.bundle.encoder.spec.precision}) on one {platform.machine()} core")
    print(f"  loading                {load_seconds:8.2f} s")
    for name, cost in (("live, 16 kHz mono", mono), ("live, 48 kHz stereo", stereo)):
        print(f"  {name:<22} {1000 * cost:8.2f} ms per second of audio ({cost:.2%} of the core)")
    print(f"  a 16 kHz clip          {real_time:8.0f} times real time")


def noise(*shape: int) -> np.ndarray:
    return 0.02 * np.random.default_rng(0).standard_normal(shape, np.float32)


def one_second(stream: Stream, second: np.ndarray, chunks: int = 1) -> Callable[[], object]:
    pieces = np.split(second, chunks)
    return lambda: [stream.push(piece) for piece in pieces]


def _cpu_seconds(work: Callable[[], object], warm_up_calls: int) -> float:
    for _ in range(warm_up_calls):
        work()
    start, calls = time.process_time(), 0
    while (spent := time.process_time() - start) < MEASURED_SECONDS:
        work()
        calls += 1
    return spent / calls
