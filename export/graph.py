"""A network as an ONNX graph that takes new frames and its own last state."""

import logging
import warnings
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch.export import Dim
from torch.nn import functional as F

from edge.encoder import OUTPUTS, EncoderSpec, state_names
from edge.situation import TIME_FEATURES
from models.network import Network
from models.timeline import Streamed

EXAMPLE_FRAMES = 256
OPSET = 18


class Streaming(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, frames: Tensor, state: list[Tensor], situation: list[Tensor]) -> Any:
        timeline = Streamed(state)
        output = self.network(frames, *situation, timeline=timeline)
        return F.normalize(output.embedding), output.logits, *timeline.state


def export_graph(
    network: Network, bands: int, cities: list[str]
) -> tuple[onnx.ModelProto, EncoderSpec]:
    network = network.eval().to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    situation = {"city": torch.zeros(1, dtype=torch.long), "time": torch.zeros(1, TIME_FEATURES)}
    situation = situation if network.uses_situation else {}
    first = Streamed()
    with torch.no_grad():
        start = torch.zeros(1, network.lead_frames + EXAMPLE_FRAMES, bands)
        network(start, *situation.values(), timeline=first)
    state = [part.clone(memory_format=torch.contiguous_format) for part in first.state]
    # An axis is dynamic where a stream starts with less state than it goes on with.
    state_axes = [
        {axis: Dim.DYNAMIC for axis, size in enumerate(shape) if size != part.shape[axis]}
        for shape, part in zip(first.initial_shapes, state, strict=True)
    ]
    names = state_names(len(state))
    for noisy in ("torch.onnx", "torch.export", "onnxscript", "onnx_ir"):
        logging.getLogger(noisy).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            Streaming(network).eval(),
            (torch.zeros(1, EXAMPLE_FRAMES, bands), state, list(situation.values())),
            dynamic_shapes=({1: Dim.DYNAMIC}, state_axes, [{}] * len(situation)),
            input_names=["frames", *names, *situation],
            output_names=[*OUTPUTS, *(f"next_{name}" for name in names)],
            opset_version=OPSET,
            dynamo=True,
            external_data=False,
            verbose=False,
        )
    assert program
    spec = EncoderSpec(
        kind="streaming" if network.streaming else "window",
        precision="fp32",
        stride_frames=network.stride_frames,
        lead_frames=network.lead_frames,
        state_shapes=first.initial_shapes,
        cities=cities if network.uses_situation else None,
    )
    return _without_traces(program.model_proto), spec


def _without_traces(model: onnx.ModelProto) -> onnx.ModelProto:
    """The exporter notes stack traces, which hold this machine's paths, and symbolic lengths.

    The lengths were solved for a stream in full flow, and need not hold at its start.
    """
    graph = model.graph
    del graph.value_info[:]
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        del part.metadata_props[:]
    for value in (*graph.input, *graph.output):
        for axis in value.type.tensor_type.shape.dim:
            axis.ClearField("dim_param")
    return model
