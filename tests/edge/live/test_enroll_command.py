import numpy as np
import pytest
import soundfile

from edge.cli import main
from tests.edge.live.signals import RATE, ambience


@pytest.fixture
def enroll(tmp_path, model):
    def run(label, samples):
        soundfile.write(tmp_path / "take.wav", samples, RATE)
        main(["enroll", label, str(tmp_path / "take.wav"), "--profile", str(model.profile.folder)])

    return run


def test_files_are_enrolled_and_the_user_is_told_where_the_audio_is(enroll, model, capsys):
    enroll("workshop", ambience(12))
    enroll("workshop", ambience(12))
    output = capsys.readouterr()
    assert "'workshop': 24 s" in output.out
    assert f"audio is kept in {model.profile.folder}" in output.err
    assert model.enrolled == {"workshop": 24}


def test_the_same_sound_under_another_name_is_warned_of(enroll, capsys):
    enroll("workshop", ambience(12))
    enroll("shed", ambience(12))
    assert "'shed' sounds like 'workshop'" in capsys.readouterr().err


@pytest.mark.parametrize(("label", "level"), [("silence", 0.05), ("workshop", 0)])
def test_a_reserved_label_or_dead_audio_is_refused(enroll, model, label, level):
    with pytest.raises(SystemExit, match="1"):
        enroll(label, ambience(12) * np.float32(level / 0.05))
    assert not model.enrolled
