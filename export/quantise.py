"""Static int8, calibrated on the state that real streams build up."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static
from onnxruntime.quantization.shape_inference import quant_pre_process

from edge.embedder import Embedder
from edge.encoder import Encoder
from edge.frontend import FrontEnd
from edge.situation import Situation
from export.embedding import situation_of
from train.features import Excerpt

CALIBRATION_SECONDS = 4  # of each excerpt
CALIBRATION_GAINS_DB = (0, 12, 0, -12)  # so that a louder or quieter microphone does not clip
Feed = dict[str, np.ndarray]


class _Recorder(Encoder):
    """Stands in for an encoder, and keeps what it was given."""

    def __init__(self, encoder: Encoder) -> None:
        vars(self).update(vars(encoder))
        self.feeds: list[Feed] = []

    def inputs(self, frames: np.ndarray, state: list[np.ndarray], situation: Situation) -> Feed:
        self.feeds.append(super().inputs(frames, state, situation))
        return self.feeds[-1]


class _Reader(CalibrationDataReader):
    def __init__(self, feeds: Iterator[Feed]) -> None:
        self._feeds = feeds

    def get_next(self) -> Feed | None:
        return next(self._feeds, None)


def quantise(
    model: onnx.ModelProto, encoder: Encoder, frontend: FrontEnd, excerpts: Sequence[Excerpt]
) -> onnx.ModelProto:
    logging.disable(logging.WARNING)  # the quantiser chats on the root logger
    try:
        with tempfile.TemporaryDirectory() as folder:
            plain, prepared, result = (
                Path(folder) / f"{n}.onnx" for n in ("fp32", "ready", "int8")
            )
            onnx.save(model, plain)
            # This folds batch norm in; a convolution that still has one stays float.
            quant_pre_process(plain, prepared, skip_symbolic_shape=True)
            nodes = _image_nodes(onnx.load(prepared))
            quantize_static(
                prepared,
                result,
                _Reader(_feeds(encoder, frontend, excerpts)),
                op_types_to_quantize=sorted({node.op_type for node in nodes}),
                nodes_to_quantize=[node.name for node in nodes],
                per_channel=True,
                reduce_range=True,  # or x86 without VNNI saturates, and disagrees with Arm
                activation_type=QuantType.QUInt8,
                weight_type=QuantType.QInt8,
            )
            return onnx.load(result)
    finally:
        logging.disable(logging.NOTSET)


def _image_nodes(model: onnx.ModelProto) -> list[onnx.NodeProto]:
    """The convolutions and what directly joins them, so that int8 runs unbroken."""
    chosen, images = [], set[str]()
    for node in model.graph.node:
        joins = node.op_type in ("Relu", "AveragePool", "Concat") and images & set(node.input)
        if node.op_type == "Conv" or joins:
            chosen.append(node)
            images.update(node.output)
    return chosen


def _feeds(encoder: Encoder, frontend: FrontEnd, excerpts: Sequence[Excerpt]) -> Iterator[Feed]:
    second = frontend.frames(1)
    for index, excerpt in enumerate(excerpts):
        recorder = _Recorder(encoder)
        embedder = Embedder(recorder, frontend)
        gain = CALIBRATION_GAINS_DB[index % len(CALIBRATION_GAINS_DB)] * frontend.power / 2
        frames = excerpt.read()[: CALIBRATION_SECONDS * second].astype(np.float32) + gain
        for at in range(0, len(frames), second):
            embedder.embed_frames(frames[at : at + second], situation_of(excerpt))
        yield from recorder.feeds[1:] or recorder.feeds  # the first has no state yet
