import csv
import json
from datetime import datetime

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from torch.nn import functional as F

from edge import Classifier, HearsceneError
from edge.embedder import Embedder
from edge.encoder import Encoder
from edge.frontend import FrontEnd
from edge.manifest import read_manifest
from edge.memory import softmax
from edge.situation import Situation
from export import onnx as command
from export.build import export_bundle
from export.calibration import fit_temperature
from export.checks import Candidate, objection_to_int8
from export.graph import export_graph
from models.build import build_network
from models.frontend import TorchLogMel
from models.settings import Cnn10Settings, MotionSettings
from models.timeline import Whole
from tests.edge.sounds import RATE, activity
from train.kernel import regress

NARROW = {
    "frontend": {"sample_rate": 16_000, "high_hz": 8000, "bands": 16},
    "supervised": {"crop_seconds": 2},
    "pseudo_label": {"crop_seconds": 2, "batch_size": 4},
}


class EndingAt(Whole):
    """One pass over the whole signal, pooled over the window that ends at a given frame."""

    def __init__(self, frame, frames):
        self.frame, self.frames = frame, frames

    def window(self, sequence, steps):
        stride = round(self.frames / sequence.shape[1])
        return sequence[:, : self.frame // stride][:, -steps:]


@pytest.mark.parametrize(
    "settings",
    [
        MotionSettings((8, 8, 8, 8)),
        MotionSettings((8, 8, 8, 8), kernel_share=0.5),
        MotionSettings((8,), kernel_share=0.5),  # its steps are shorter than the kernel's blocks
        Cnn10Settings((4, 4, 8, 8)),
    ],
)
def test_streaming_equals_one_pass_whatever_the_chunks(settings):
    torch.manual_seed(0)
    frontend, samples = FrontEnd(), activity("tv", 16, 0)
    network = build_network(settings, frontend, 3)
    frames = TorchLogMel(frontend)(torch.from_numpy(samples))[None]
    for _ in range(30):  # batch norm learns the signal's scale
        network(frames.expand(2, -1, -1) + torch.randn(2, 1, 40))
    if isinstance(settings, MotionSettings) and settings.kernel_share:
        windows = frames[0].unfold(0, 400, 2).mT
        statistics, network.kernel.frames[()] = network.comodulation(windows, Whole(), 400)
        regress(network.kernel, statistics, F.one_hot(torch.arange(len(windows)) // 41).float())
    model, spec = export_graph(network, frontend.bands, [])
    encoder = Encoder(model.SerializeToString(), spec)
    assert spec.kind == "streaming"
    first_second = Embedder(encoder, frontend)
    first_second.feed(samples[:RATE])
    assert first_second.embed(Situation())
    for seed in range(3):
        embedder, fed, compared = Embedder(encoder, frontend), 0, 0
        cuts = np.sort(np.random.default_rng(seed).integers(300, len(samples), 12))
        for chunk in np.split(samples, cuts):
            embedder.feed(chunk)
            fed += len(chunk)
            complete = (fed - frontend.window_samples // 2) // frontend.hop_samples + 1
            if window := embedder.embed(Situation()):
                steps = (complete - spec.lead_frames) // spec.stride_frames
                timeline = EndingAt(steps * spec.stride_frames, frames.shape[1])
                with torch.no_grad():
                    expected = F.normalize(network.embed(frames, timeline))[0]
                np.testing.assert_allclose(window.embedding, expected, atol=2e-4)
                compared += 1
        assert compared >= 8


def test_train_export_and_classify(train, corpus, tmp_path, monkeypatch, capsys):
    run = train("runs/one", max_steps=40)
    monkeypatch.chdir(tmp_path)
    command.main([])
    said = capsys.readouterr().err
    assert "ONNX against PyTorch" in said
    assert "int8 against fp32" in said
    bundle = run.folder / "bundle"
    model = Classifier.load(bundle)
    clips = read_manifest(corpus.with_name("test.csv"))
    assert np.mean([model.classify_file(clip.path).scene == clip.label for clip in clips]) >= 0.9
    assert not any(
        b"/" + tmp_path.parts[1].encode() + b"/" in f.read_bytes() for f in bundle.iterdir()
    )

    # A profile made with one model is embedded anew by another.
    starter = Classifier.load(profile=tmp_path / "profile")
    starter.enroll("kitchen", activity("cooking", 20, 0), RATE)
    moved = Classifier.load(bundle, tmp_path / "profile")
    assert moved.classify(activity("cooking", 10, 1), RATE).label == "kitchen"

    def fail(*_):
        raise HearsceneError("stopped")

    before = {path: path.read_bytes() for path in bundle.iterdir()}
    monkeypatch.setattr("export.build.load_bundle", fail)
    with pytest.raises(HearsceneError, match="stopped"):
        export_bundle(run, bundle, "fp32", name="other")
    assert {path: path.read_bytes() for path in bundle.iterdir()} == before
    with pytest.raises(HearsceneError, match="other than a bundle"):
        export_bundle(run, run.folder)


def test_int8_leaves_no_convolution_in_float(train, tmp_path):
    changes = NARROW | {"network": {"channels": [8, 8]}, "stages": ["supervised"]}
    run = train(recipe="icme2024", changes=changes)
    export_bundle(run, tmp_path / "bundle", "int8")
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "optimised.onnx")
    onnxruntime.InferenceSession(tmp_path / "bundle" / "encoder.onnx", options)
    kinds = [node.op_type for node in onnx.load(tmp_path / "optimised.onnx").graph.node]
    assert [kind for kind in kinds if "Conv" in kind] == ["QLinearConv"] * 4
    description = json.loads((tmp_path / "bundle" / "bundle.json").read_text())
    assert description["knn"] == {"rule": "sum", "neighbours": 33}
    bank = Classifier.load(tmp_path / "bundle").bundle.memory
    assert len(bank.labels) == sum(clip.label is not None for clip in run.clips())


def test_se_trans_runs_on_the_device_with_city_and_time(train, corpus, tmp_path):
    manifest = tmp_path / "cities.csv"
    with manifest.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["filename", "scene_label", "recording", "location", "record_time"])
        for index, clip in enumerate(read_manifest(corpus)):
            city = ("Xi'an", "Hefei")[index % 2]
            writer.writerow([clip.path, clip.label, clip.recording, city, "2023-06-18 18:44:34"])
    run = train(
        recipe="apsipa2025", changes=NARROW | {"network": {"channels": [8, 16]}}, data=manifest
    )
    assert set(run.record.validation["per_city"]) == {"Xi'an", "Hefei"}
    export_bundle(run, tmp_path / "bundle")
    model, samples = Classifier.load(tmp_path / "bundle"), activity("tv", 12, 0)
    assert model.bundle.encoder.spec.kind == "window"

    def scores(**situation):
        return model.classify(samples, RATE, **situation).scores

    assert (
        scores(city="Paris") == scores() != scores(city="xi'an") != scores(city="Hefei") != scores()
    )
    assert scores(time=datetime(2023, 1, 1, 3)) != scores()
    assert len(model.stream(RATE, city="Hefei").push(samples)) == 12


@pytest.mark.parametrize(
    ("accuracy", "speed", "objection"),
    [(0.795, 2, None), (0.78, 2, "int8 costs 2.0 points"), (0.8, 0.9, "int8 is no faster")],
)
def test_when_int8_ships(accuracy, speed, objection):
    fp32, int8 = Candidate(None, None, 0.8), Candidate(None, None, accuracy)
    assert objection_to_int8(fp32, int8, speed) == objection


def test_a_fitted_temperature_recovers_the_true_one():
    random = np.random.default_rng(0)
    logits = 2 * random.normal(size=(5000, 5))
    truth = (softmax(logits).cumsum(1) < random.random((5000, 1))).sum(1)
    assert fit_temperature(7 * logits, truth, 5000) == pytest.approx(7, rel=0.06)
