import io
import json
import shutil

import numpy as np
import pytest

from edge import Classifier, HearsceneError
from edge.bundle import STARTER, checksum


@pytest.fixture
def bundle(tmp_path):
    return shutil.copytree(STARTER, tmp_path / "bundle")


def edit(bundle, change):
    description = json.loads((bundle / "bundle.json").read_text())
    change(description)
    (bundle / "bundle.json").write_text(json.dumps(description))


def replace_with_checksum(bundle, name, content):
    (bundle / name).write_bytes(content)
    edit(bundle, lambda description: description["checksums"].update({name: checksum(content)}))


def arrays_with(bundle, **changes):
    content = io.BytesIO()
    np.savez(content, **dict(np.load(bundle / "memory.npz")) | changes)
    return content.getvalue()


def test_the_starter_is_small_and_reproduces_its_self_test():
    assert sum(path.stat().st_size for path in STARTER.iterdir()) < 1_000_000
    Classifier.load().self_test()


@pytest.mark.parametrize("name", ["bundle.json", "encoder.onnx", "memory.npz"])
@pytest.mark.parametrize(
    "damage", [lambda p: p.unlink(), lambda p: p.write_bytes(p.read_bytes()[:99])]
)
def test_a_damaged_file_is_named(bundle, name, damage):
    damage(bundle / name)
    with pytest.raises(HearsceneError, match=name):
        Classifier.load(bundle)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda d: d.update(format=99, later="field"), "upgrade hearscene"),
        (lambda d: d.update(name="../elsewhere"), "name"),
        (lambda d: d["labels"].pop(), "labels"),
        (lambda d: d["frontend"].update(bands=64), "front end"),
        (lambda d: d["frontend"].update(fft_samples=10**9), "fft_samples"),
        (lambda d: d["encoder"]["state_shapes"].append([60_000] * 3), "limit"),
        (lambda d: d["encoder"]["state_shapes"].pop(), "damaged"),
    ],
)
def test_a_description_that_does_not_fit_is_refused(bundle, change, cause):
    edit(bundle, change)
    with pytest.raises(HearsceneError, match=cause):
        Classifier.load(bundle)


def test_a_pickle_in_the_memory_is_never_loaded(bundle):
    replace_with_checksum(bundle, "memory.npz", arrays_with(bundle, labels=np.array([{}], object)))
    with pytest.raises(HearsceneError, match=r"memory\.npz.*allow_pickle"):
        Classifier.load(bundle)


def test_a_memory_that_unpacks_too_far_is_refused(bundle, monkeypatch):
    monkeypatch.setattr("edge.untrusted.MAX_ARRAY_BYTES", 1000)
    with pytest.raises(HearsceneError, match="unpacks to over"):
        Classifier.load(bundle)


def test_a_link_out_of_the_folder_is_refused(bundle, tmp_path):
    (bundle / "memory.npz").rename(tmp_path / "outside.npz")
    (bundle / "memory.npz").symlink_to(tmp_path / "outside.npz")
    with pytest.raises(HearsceneError, match="leaves its folder"):
        Classifier.load(bundle)


def test_a_graph_with_external_data_is_refused(bundle):
    onnx = pytest.importorskip("onnx")
    graph = onnx.load(bundle / "encoder.onnx")
    onnx.save(graph, bundle / "split.onnx", save_as_external_data=True, location="weights")
    replace_with_checksum(bundle, "encoder.onnx", (bundle / "split.onnx").read_bytes())
    with pytest.raises(HearsceneError, match="outside itself"):
        Classifier.load(bundle)


def test_the_self_test_notices_other_numbers(bundle):
    expected = np.load(bundle / "memory.npz")["self_test"]
    replace_with_checksum(bundle, "memory.npz", arrays_with(bundle, self_test=np.roll(expected, 1)))
    with pytest.raises(HearsceneError, match="self-test"):
        Classifier.load(bundle).self_test()
