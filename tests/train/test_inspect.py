import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.train import fake_corpora as fake
from train.inspect import main


def inspect(capsys, *words):
    main([*map(str, words), "--json"])
    return json.loads(capsys.readouterr().out)


def test_it_counts_an_official_corpus(tmp_path, capsys):
    report = inspect(capsys, fake.cas(tmp_path, "apsipa"))
    assert (report["clips"], report["labelled"], report["recordings"]) == (6, 4, 3)
    assert report["classes"] == {"Bus": 2, "Urban park": 2}
    assert report["class_recordings"] == {"Bus": 1, "Urban park": 1}
    assert (report["missing"], report["unreadable"]) == (0, 0)
    assert inspect(capsys, tmp_path, "--split", "test")["clips"] == 2


def test_it_finds_faulty_audio_and_leaks(tmp_path, capsys):
    fake.write_clips(tmp_path, "good.wav")
    (tmp_path / "empty.wav").touch()
    soundfile.write(tmp_path / "nan.wav", np.full(8_000, np.nan), 8_000, "FLOAT")
    rows = "good.wav,r1,\ngood.wav,r1,5\ngone.wav,r2,\nempty.wav,r3,\nnan.wav,r4,\n"
    (tmp_path / "train.csv").write_text("filename,recording,end\n" + rows)
    (tmp_path / "test.csv").write_text("filename,recording\nx.wav,r3\ny.wav,r9\n")
    report = inspect(capsys, tmp_path / "train.csv", "--test", tmp_path / "test.csv")
    assert report["missing_files"] == [str(tmp_path / "gone.wav")]
    assert report["unreadable"] == 2
    assert report["shared_with_test"] == ["r3"]
    main([str(tmp_path / "train.csv"), "--decode"])
    text = capsys.readouterr().out
    assert all(fault in text for fault in ("gone.wav", "is empty", "outside its 1 s", "NaN"))


def test_it_warns_on_stderr_where_recordings_are_unknown(tmp_path, capsys):
    main([str(fake.cas(tmp_path, "icme")), "--json"])
    output = capsys.readouterr()
    assert json.loads(output.out)["recordings_known"] is False
    assert "optimistic" in output.err


@pytest.mark.parametrize("command", ["inspect", "download"])
def test_help_imports_nothing_heavy(command):
    words = [sys.executable, "-X", "importtime", "-m", f"train.{command}", "--help"]
    root = Path(__file__).parents[2]
    imports = subprocess.run(words, cwd=root, check=True, capture_output=True, text=True).stderr
    assert not any(name in imports for name in ("numpy", "requests", "torch"))
