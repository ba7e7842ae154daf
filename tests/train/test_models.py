import numpy as np
import pytest
import torch
from torch.nn import functional as F

from edge.frontend import FrontEnd, LogMel
from models.build import build_network
from models.frontend import TorchLogMel
from models.layers import relaxed_frequency_norm
from models.se_trans import adaptive_pool
from models.settings import MotionSettings, SeTransSettings
from tests.edge.sounds import room
from train.recipe import load_recipe


@pytest.mark.parametrize("recipe", ["edge", "icme2024", "apsipa2025"])
def test_numpy_log_mel_equals_torchaudios(recipe):
    frontend, samples = load_recipe(recipe).frontend, room(3, slope=0.5)
    expected = TorchLogMel(frontend)(torch.from_numpy(samples))
    np.testing.assert_allclose(LogMel(frontend).push(samples, last=True), expected, atol=2e-3)


def parameters(network):
    return sum(weight.numel() for weight in network.parameters())


def test_the_networks_have_their_published_sizes():
    huang, tyagi = load_recipe("icme2024"), load_recipe("apsipa2025")
    assert parameters(build_network(huang.network, huang.frontend, 10)) == 4_954_058
    assert parameters(build_network(SeTransSettings(), tyagi.frontend, 10)) == 340_842
    assert tyagi.frontend.frames(10) == 500


@pytest.mark.parametrize("length", [5, 16, 125])
def test_adaptive_pooling_equals_torchs(length):
    sequence = torch.randn(2, length, 3)
    torch.testing.assert_close(
        adaptive_pool(sequence, 16), F.adaptive_avg_pool1d(sequence.mT, 16).mT
    )


def test_rfn_is_per_clip_and_per_band():
    frames = torch.randn(3, 20, 8) * torch.arange(1, 9)
    expected = 0.3 * F.layer_norm(frames, (20, 8)) + 0.7 * F.instance_norm(frames.mT).mT
    torch.testing.assert_close(relaxed_frequency_norm(frames, 0.3), expected)
    torch.testing.assert_close(relaxed_frequency_norm(frames[:1], 0.3), expected[:1])


def test_the_default_network_ignores_gain_and_its_motion_ignores_colour():
    settings = MotionSettings()
    network, frames = build_network(settings, FrontEnd(), 3).eval(), torch.randn(2, 80, 40) * 5
    plain, louder, coloured = (
        network(frames + change).embedding for change in (0, 20, torch.linspace(-9, 9, 40))
    )
    torch.testing.assert_close(louder, plain, atol=1e-4, rtol=0)
    motion = slice(settings.embedding_size)
    torch.testing.assert_close(coloured[:, motion], plain[:, motion], atol=1e-4, rtol=0)
    assert not torch.allclose(coloured, plain, atol=1e-2)


def test_training_reaches_the_unknown_city_and_the_embedding_ignores_the_city():
    torch.manual_seed(0)
    network = build_network(SeTransSettings((8, 16), situation_size=4), FrontEnd(), 3, cities=2)
    frames, city, time = (
        torch.randn(32, 40, 40),
        torch.ones(32, dtype=torch.long),
        torch.ones(32, 8),
    )
    network(frames, city, time).logits.sum().backward()
    assert network.fusion.city.weight.grad.any(1).tolist() == [True, True, False]
    here, there = (network.eval()(frames, city * index, time) for index in (1, 2))
    assert torch.equal(here.embedding, there.embedding)
    assert not torch.equal(here.logits, there.logits)
