"""From a finished run to a verified bundle."""

import io
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import onnx
from msgspec.structs import replace

from edge.bundle import (
    DESCRIPTION,
    FORMAT,
    GRAPH,
    MEMORY,
    NAME_PATTERN,
    Description,
    checksum,
    load_bundle,
    self_test_window,
)
from edge.embedder import Embedder
from edge.encoder import Encoder
from edge.errors import HearsceneError, log
from edge.memory import Memory
from edge.storage import atomic
from export.calibration import calibrate
from export.checks import Candidate, accuracy, difference_from_torch, objection_to_int8, speed_up
from export.embedding import embed_bank, sample
from export.graph import export_graph
from export.quantise import quantise
from export.textures import Textures, fit_novelty, fit_places, measure_textures
from train.data import one_hot
from train.features import Excerpt
from train.run import Run
from train.split import Split

QUANTISING_EXCERPTS, TORCH_CHECK_EXCERPTS = 60, 8
VALIDATION_EXCERPTS, TEXTURE_EXCERPTS = 1500, 3000


class Graph(NamedTuple):
    model: onnx.ModelProto
    encoder: Encoder


def export_bundle(run: Run, out: Path, precision: str = "auto", name: str | None = None) -> None:
    record = run.record
    name = name or re.sub(r"[^\w.-]+|^\W", "_", record.recipe_name)[:80] + f"-{record.key[:8]}"
    if not re.match(NAME_PATTERN, name):
        raise HearsceneError(f"{name!r}: a model's name is letters, digits, `.`, `-` and `_`")
    _check_replaceable(out)
    before, final = run.split(validated=True), run.split(validated=False)
    if not before.validation:
        raise HearsceneError(
            f"{run.folder}: held no audio out, so confidence cannot be calibrated; train with a "
            "validation_share above zero"
        )
    validation = _about(VALIDATION_EXCERPTS, before.validation)
    candidate, findings = _choose_precision(run, before, validation, precision)
    calibration = calibrate(candidate, record, _textures(run, before)[0], validation)

    graph, _ = _checked_graph(run, False, validation)
    if candidate.encoder.spec.precision == "int8":
        graph = _int8(run, graph, final)
    memory = embed_bank(graph.encoder, run, False, final.labelled)
    contents = {
        GRAPH: graph.model.SerializeToString(),
        MEMORY: _memory_file(run, graph.encoder, memory, final),
    }
    description = Description(
        FORMAT, name, record.labels, record.recipe.frontend, graph.encoder.spec,
        record.recipe.decision.by, record.recipe.decision.vote, calibration,
        provenance=_provenance(run, final) | findings,
        checksums={file: checksum(content) for file, content in contents.items()},
    )  # fmt: skip
    contents[DESCRIPTION] = msgspec.json.format(msgspec.json.encode(description)) + b"\n"
    with atomic(out) as draft:
        draft.mkdir()
        for file, content in contents.items():
            (draft / file).write_bytes(content)
        load_bundle(draft).self_test()
    size = sum(map(len, contents.values())) / 1e6
    log.info(
        "Wrote %s: %s, %d memory entries, %.2f MB.",
        out,
        graph.encoder.spec.precision,
        len(memory.labels),
        size,
    )


def _check_replaceable(out: Path) -> None:
    own = {DESCRIPTION, GRAPH, MEMORY}
    if out.exists() and not (out.is_dir() and {path.name for path in out.iterdir()} <= own):
        raise HearsceneError(f"{out}: holds something other than a bundle; choose another --out")
    if out.resolve() == Path.cwd():
        raise HearsceneError(f"{out}: is the current folder; choose another --out")


def _choose_precision(
    run: Run, audio: Split, validation: list[Excerpt], precision: str
) -> tuple[Candidate, dict[str, Any]]:
    """On the network from before the refit, for which validation audio is new."""

    def candidate(encoder: Encoder) -> Candidate:
        memory = embed_bank(encoder, run, True, audio.labelled)
        return Candidate(encoder, memory, accuracy(encoder, memory, run.record, validation))

    graph, difference = _checked_graph(run, True, validation)
    log.info("ONNX against PyTorch on validation audio: differs by at most %.1e.", difference)
    fp32 = candidate(graph.encoder)
    findings = {"validation_accuracy_fp32": round(fp32.accuracy, 4)}
    if precision == "fp32":
        log.info("Validation macro accuracy in fp32: %.1f%%.", 100 * fp32.accuracy)
        return fp32, findings
    int8 = candidate(_int8(run, graph, audio).encoder)
    ratio = speed_up(fp32.encoder, int8.encoder, run.record.recipe.frontend, validation[0])
    findings |= {"validation_accuracy_int8": round(int8.accuracy, 4)}
    log.info(
        "int8 against fp32 on validation audio: %.1f%% and %.1f%% macro accuracy, at %.2f times "
        "the speed.", 100 * int8.accuracy, 100 * fp32.accuracy, ratio,
    )  # fmt: skip
    if precision == "auto" and (objection := objection_to_int8(fp32, int8, ratio)):
        log.info("Shipping fp32: %s.", objection)
        return fp32, findings
    return int8, findings


def _checked_graph(run: Run, validated: bool, excerpts: list[Excerpt]) -> tuple[Graph, float]:
    record, network = run.record, run.network(validated)
    model, spec = export_graph(network, record.recipe.frontend.bands, record.cities)
    encoder = Encoder(model.SerializeToString(), spec)
    checked = _about(TORCH_CHECK_EXCERPTS, excerpts)[:TORCH_CHECK_EXCERPTS]
    return Graph(model, encoder), difference_from_torch(network, encoder, record, checked)


def _int8(run: Run, graph: Graph, audio: Split) -> Graph:
    excerpts = _about(QUANTISING_EXCERPTS, audio.labelled)
    model = quantise(graph.model, graph.encoder, run.record.recipe.frontend, excerpts)
    spec = replace(graph.encoder.spec, precision="int8")
    return Graph(model, Encoder(model.SerializeToString(), spec))


def _textures(run: Run, audio: Split) -> tuple[Textures, list[Excerpt]]:
    excerpts = _about(TEXTURE_EXCERPTS, audio.labelled) + _about(
        TEXTURE_EXCERPTS // 3, audio.unlabelled
    )
    return measure_textures(excerpts, run.record.recipe.frontend), excerpts


def _memory_file(run: Run, encoder: Encoder, memory: Memory, audio: Split) -> bytes:
    frontend = run.record.recipe.frontend
    textures, excerpts = _textures(run, audio)
    members = one_hot(excerpts, run.record.labels)[textures.owners].T
    content = io.BytesIO()
    np.savez(
        content,
        embeddings=memory.embeddings.astype(np.float16),
        labels=memory.labels.astype(np.int16),
        spectra=members @ textures.clean[:, : frontend.bands] / members.sum(1, keepdims=True),
        places=fit_places(textures),
        novelty=fit_novelty(textures, frontend),
        self_test=self_test_window(Embedder(encoder, frontend), frontend).embedding,
    )
    return content.getvalue()


def _provenance(run: Run, audio: Split) -> dict[str, Any]:
    """Counts and names only: a bundle gets shared, and paths are private."""
    record = run.record
    return {
        "recipe": record.recipe_name,
        "seed": record.recipe.seed,
        "run": record.key,
        "corpus": record.corpus,
        "stages": [stage["name"] for stage in record.stages],
        "labelled_clips": len({excerpt.clip for excerpt in audio.labelled}),
        "unlabelled_clips": len({excerpt.clip for excerpt in audio.unlabelled}),
        "versions": {package: version(package) for package in ("torch", "onnxruntime")},
    }


def _about(count: int, excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    scenes = len({excerpt.clip.label for excerpt in excerpts})
    return sample(excerpts, -(-count // max(1, scenes)))
