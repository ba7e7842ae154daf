"""The ONNX encoder: new frames and the state so far in, the window's embedding out."""

import os
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from edge.situation import Situation, city_index, time_features

Count = Annotated[int, Meta(ge=0, le=65_536)]
OUTPUTS = ["scene_embedding", "scene_logits"]  # then one new state per state input


class EncoderSpec(Struct, frozen=True, forbid_unknown_fields=True):
    # `streaming` carries convolution state; `window` carries the window's frames and recomputes.
    kind: Literal["streaming", "window"]
    precision: Literal["int8", "fp32"]
    stride_frames: Annotated[int, Meta(ge=1, le=1024)]  # each call takes a multiple of this
    lead_frames: Count  # the first call takes this many more: the delay of symmetric padding
    state_shapes: Annotated[list[list[Count]], Meta(max_length=256)]  # zeros at the start
    cities: list[str] | None = None  # None when the graph takes no city or time


def state_names(count: int) -> list[str]:
    return [f"state_{index}" for index in range(count)]


class Encoder:
    """Holds the graph only, so that any number of streams and threads can share it."""

    def __init__(self, graph: bytes, spec: EncoderSpec) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # a listening device reports to no one
        import onnxruntime  # slow to import, and `--help` does not need it

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 4
        self.spec = spec
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._state_names = state_names(len(spec.state_shapes))
        self._outputs = [output.name for output in self._session.get_outputs()]

    def initial_state(self) -> list[np.ndarray]:
        return [np.zeros(shape, np.float32) for shape in self.spec.state_shapes]

    def inputs(
        self, frames: np.ndarray, state: list[np.ndarray], situation: Situation
    ) -> dict[str, np.ndarray]:
        inputs = dict(zip(self._state_names, state, strict=True), frames=frames[None])
        if self.spec.cities is not None:
            inputs["city"] = np.array([city_index(situation.city, self.spec.cities)], np.int64)
            inputs["time"] = time_features(situation.time)[None]
        return inputs

    def run(
        self, frames: np.ndarray, state: list[np.ndarray], situation: Situation
    ) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
        """The unit embedding, the head's logits and the next state."""
        inputs = self.inputs(frames, state, situation)
        embedding, logits, *state = self._session.run(self._outputs, inputs)
        return embedding[0], logits[0], state
