import pytest
import torch
from torch.nn import functional as F

from edge.frontend import FrontEnd
from models.build import build_network
from models.comodulation import Comodulation, matrix_log
from models.kernel import KernelRegression
from models.settings import MotionSettings
from models.timeline import Whole
from train.kernel import regress


def statistics(frames):
    return Comodulation(frames.shape[2])(frames, Whole(), 500)[0]


def test_the_matrix_logarithm_equals_the_eigenvalues_up_to_a_constant():
    torch.manual_seed(0)
    axes, values = torch.linalg.qr(torch.randn(6, 6))[0], torch.tensor([6.0, 10, 20, 50, 90, 200])
    found = axes.T @ matrix_log(axes * values @ axes.T, torch.eye(6)) @ axes
    offsets = found.diagonal() - values.log()
    assert offsets.max() - offsets.min() < 0.4  # of a range of 3.5
    torch.testing.assert_close(found, found.diagonal().diag(), atol=1e-3, rtol=0)


def test_comodulation_ignores_colour_and_hears_bands_that_move_together():
    torch.manual_seed(0)
    apart, again = torch.randn(2, 1, 500, 40) * 3
    together = apart + 3 * torch.randn(1, 500, 1)
    coloured = apart + torch.linspace(-60, 0, 40)
    torch.testing.assert_close(statistics(coloured), statistics(apart), atol=2e-3, rtol=0)
    gaps = [(statistics(other) - statistics(apart)).mean().abs() for other in (together, again)]
    assert gaps[0] > 10 * gaps[1]


@pytest.mark.parametrize("bands", [8, 40])
def test_comodulation_is_finite_for_constant_and_for_violent_audio(bands):
    frames = torch.full((2, 48, bands), -100.0)
    frames[1, ::7] = 40
    assert statistics(frames).abs().max() < 20


@pytest.mark.parametrize("centres", [50, 600])  # fewer than the points, and more
def test_regression_learns_what_no_line_can_and_has_no_say_far_away(centres):
    torch.manual_seed(0)
    corners = torch.randint(2, (500, 2))
    points = F.pad(corners * 8.0, (0, 78)) + 0.1 * torch.randn(500, 80)
    scenes, kernel = corners.sum(1) % 2, KernelRegression(80, centres, 2)
    regress(kernel, points[:400], F.one_hot(scenes[:400]).float())
    assert torch.equal(kernel(points[400:]).argmax(1), scenes[400:])
    assert kernel(points[400:] + 100).abs().max() < 1e-3


def test_regression_on_identical_windows_is_undecided():
    kernel, points = KernelRegression(80, 50, 2), torch.ones(100, 80)
    regress(kernel, points, F.one_hot(torch.arange(100) % 2).float())
    assert kernel(points).abs().max() < 1e-3


def test_mixed_precision_leaves_the_kernel_exact():
    torch.manual_seed(0)
    network = build_network(MotionSettings(kernel_share=0.5), FrontEnd(), 3).eval()
    frames = torch.randn(90, 80, 40) * torch.rand(90, 1, 40) * 9
    regress(network.kernel, statistics(frames), F.one_hot(torch.arange(90) % 3).float())
    exact = network(frames[:2]).embedding[:, -3:]
    with torch.autocast("cpu", torch.bfloat16):
        assert torch.equal(network(frames[:2]).embedding[:, -3:], exact)
    assert exact.abs().max() > 0.05


def test_training_solves_the_kernel_before_and_after_the_refit(train):
    run = train()
    audio = run.split(validated=True).validation
    frames = torch.stack([torch.tensor(excerpt.read(0, 200)) for excerpt in audio]).float()
    truth = torch.tensor([run.record.labels.index(excerpt.clip.label) for excerpt in audio])
    before, after = (run.network(validated).kernel for validated in (True, False))
    assert (before(statistics(frames)).argmax(1) == truth).float().mean() > 0.8
    assert not torch.equal(before.centres, after.centres)
