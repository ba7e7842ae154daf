"""What users stored opens in every later release. Never regenerate these fixtures."""

import json
import shutil
from pathlib import Path

import pytest
import soundfile

from edge import Classifier
from tests.edge.sounds import RATE, activity

STORED = Path(__file__).parents[1] / "fixtures" / "v1"


def test_a_format_1_bundle_gives_the_scores_it_gave():
    model = Classifier.load(STORED / "bundle", None)
    model.self_test()
    expected = json.loads((STORED / "scores.json").read_text())
    assert model.classify(activity("tv", 12, 0), RATE).scores == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("bundle", [STORED / "bundle", None])
def test_a_format_1_profile_opens_with_its_own_model_and_with_the_starter(tmp_path, bundle):
    model = Classifier.load(bundle, shutil.copytree(STORED / "profile", tmp_path / "profile"))
    assert model.enrolled == {"Küche": 4}
    (take,) = model.profile.takes()
    assert model.classify(*soundfile.read(take.audio)).label == "Küche"
