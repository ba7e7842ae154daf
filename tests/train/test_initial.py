import numpy as np
import pytest
import torch

from edge.errors import HearsceneError
from edge.frontend import FrontEnd, mel_filters
from models.build import build_network
from models.settings import Cnn10Settings, SeTransSettings
from train.checkpoints import load_checkpoint
from train.initial import CAS_SCENES, PANNS_FRONTEND, SE_TRANS_FRONTEND, import_checkpoint
from train.transplant import transplant


def saved_as(path, network, key, names, **extra):
    weights = network.state_dict()
    for ours, theirs in names.items():
        weights = {name.replace(ours, theirs): value for name, value in weights.items()}
    if key == "model":  # PANNs: the old format, with NumPy arrays beside the weights
        state = {key: weights | extra, "sampler": {"order": np.arange(3)}}
        torch.save(state, path, _use_new_zipfile_serialization=False)
    else:
        torch.save({key: weights}, path)
    return path


@pytest.fixture
def panns(tmp_path):
    network = build_network(Cnn10Settings((4, 8)), PANNS_FRONTEND, 527).eval()
    names = {"blocks.0": "conv_block1", "blocks.1": "conv_block2", "head": "fc_audioset"}
    filters = {"logmel_extractor.melW": torch.from_numpy(mel_filters(PANNS_FRONTEND))}
    return network, saved_as(tmp_path / "Cnn10.pth", network, "model", names, **filters)


def test_a_panns_checkpoint_gives_its_encoder(panns):
    theirs, path = panns
    ours, frames = (
        build_network(Cnn10Settings((4, 8)), PANNS_FRONTEND, 2).eval(),
        torch.randn(1, 64, 64),
    )
    transplant(import_checkpoint(path, PANNS_FRONTEND), ours, ["a", "b"], [])
    assert torch.equal(ours(frames).embedding, theirs(frames).embedding)


def test_another_front_end_is_refused_with_the_settings_to_use(panns):
    with pytest.raises(HearsceneError, match=r"\[frontend\]\nsample_rate = 32000"):
        import_checkpoint(panns[1], FrontEnd())


def test_another_size_of_network_is_refused(panns):
    ours = build_network(Cnn10Settings((4, 16)), PANNS_FRONTEND, 2)
    with pytest.raises(ValueError, match=r"blocks\.1\.conv1\.weight"):
        transplant(import_checkpoint(panns[1], PANNS_FRONTEND), ours, ["a", "b"], [])


def test_an_official_se_trans_head_is_matched_by_scene(tmp_path):
    theirs, ours = (
        build_network(SeTransSettings((8, 16)), SE_TRANS_FRONTEND, n).eval() for n in (10, 2)
    )
    names = {
        "blocks.0": "SE_block1",
        "blocks.1": "SE_block2",
        "layers.": "encoder.layers.",
        "head": "fc",
    }
    path = saved_as(tmp_path / "best.pth", theirs, "model_state_dict", names)
    transplant(import_checkpoint(path, SE_TRANS_FRONTEND), ours, ["bar", "bus"], [])
    frames, columns = torch.randn(1, 64, 64), [CAS_SCENES.index("Bar"), CAS_SCENES.index("Bus")]
    torch.testing.assert_close(ours(frames).logits, theirs(frames).logits[:, columns])


def test_a_run_starts_from_an_earlier_run(train):
    first = train("first")
    frozen = {"stages": ["supervised"], "supervised": {"learning_rate": 1e-12}}
    second = train("second", frozen, init=first.folder, seed=5)
    # From before the refit, since the refit has heard the audio that validates both.
    torch.testing.assert_close(
        second.network().head.weight, first.network(validated=True).head.weight
    )


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Leaves:
        def __reduce__(self):
            return (tmp_path / "ran").mkdir, ()

    torch.save({"model": Leaves()}, tmp_path / "bad.pth")
    with pytest.raises(HearsceneError, match="more than plain weights"):
        load_checkpoint(tmp_path / "bad.pth")
    torch.save({"model": Leaves()}, tmp_path / "old.pth", _use_new_zipfile_serialization=False)
    with pytest.raises(HearsceneError, match="not a usable checkpoint"):
        import_checkpoint(tmp_path / "old.pth", PANNS_FRONTEND)
    assert not (tmp_path / "ran").exists()


def test_a_truncated_checkpoint_is_refused(panns):
    _, path = panns
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(HearsceneError, match=r"Cnn10\.pth.*ends early"):
        load_checkpoint(path)
