import numpy as np
import pytest

from edge.live.diagnosis import check_hum, check_level
from tests.edge.live.signals import RATE, ambience


@pytest.mark.parametrize(
    ("samples", "verdict", "advice"),
    [
        (ambience(1), "ok", ""),
        (ambience(1, level=1e-4), "warning", "raise"),
        (np.zeros(RATE), "failed", "unmute"),
        (np.full(RATE, 0.2), "failed", "unmute"),
        (ambience(1, level=0.6).clip(-1, 1), "failed", "lower"),
    ],
)
def test_level(samples, verdict, advice):
    finding = check_level(samples[:, None])
    assert finding.verdict == verdict
    assert advice in finding.remedy


@pytest.mark.parametrize("mains", [50, 60])
def test_hum_is_found_with_its_frequency(mains):
    phase = 2 * np.pi * (mains + 0.1) * np.arange(3 * RATE) / RATE
    samples = ambience(3) + 0.05 * np.sin(phase) + 0.03 * np.sin(3 * phase)
    finding = check_hum(samples[:, None], RATE)
    assert finding.verdict == "warning"
    assert f"{mains} Hz" in finding.detail


@pytest.mark.parametrize("samples", [ambience(3, taps=100), np.zeros(3 * RATE)])
def test_rumble_and_silence_are_not_hum(samples):
    assert check_hum(samples[:, None], RATE).verdict == "ok"
