import csv

import numpy as np
import pytest
import soundfile
from PIL import Image

from edge import Classifier
from edge.timeline.clock import time_in_name
from tests.edge.sounds import RATE, activity, room, tone, write


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def folder(tmp_path):
    for index in range(20):
        write(tmp_path / "audio" / f"{index:02} 街.wav", room(2, index, slope=0.6 + index / 20))
    return tmp_path / "audio"


def test_a_folder_gives_one_result_per_file_in_order(command, folder):
    status, results, _ = command("classify", folder, "--json")
    assert status == 0
    assert [result["file"] for result in results] == sorted(map(str, folder.iterdir()))
    alone = Classifier.load().classify_file(results[13]["file"])
    assert results[13]["scores"] == pytest.approx(alone.scores)


def test_bad_files_are_named_and_cost_only_themselves(command, folder, tmp_path):
    (folder / "03 街.wav").write_text("not audio")
    write(folder / "05 街.wav", room(0.5))
    status, results, errors = command("classify", folder, tmp_path / "absent.wav", "--json")
    assert (status, len(results)) == (1, 18)
    assert all(part in errors for part in ("03 街.wav", "05 街.wav: too short", "absent.wav"))


def test_a_submission_keeps_every_row_and_names_a_known_scene(command, tmp_path):
    write(tmp_path / "z.wav", tone(2))
    write(tmp_path / "a.wav", room(4))
    Classifier.load().enroll("mine", room(4), RATE)
    manifest = tmp_path / "eval.csv"
    manifest.write_text("filename,scene_label\nz,\nabsent,\na,\n")
    status, _, _ = command("classify", manifest, "--out", tmp_path / "out.csv")
    rows = read_csv(tmp_path / "out.csv")
    assert status == 1
    assert [row["filename"] for row in rows] == ["z", "absent", "a"]
    shipped = Classifier.load(profile=None).labels
    assert [row["scene_label"] in shipped for row in rows] == [True, False, True]


def test_an_input_is_never_overwritten(command, tmp_path):
    manifest = tmp_path / "eval.csv"
    manifest.write_text("filename,scene_label\na,park\n")
    assert command("classify", manifest, "--out", manifest)[0] == 1
    assert "park" in manifest.read_text()


def test_evaluate_uses_a_profile_only_when_given_one(command, tmp_path):
    write(tmp_path / "a.wav", room(10))
    write(tmp_path / "b.wav", activity("cooking", 10, 0))
    model = Classifier.load()
    model.enroll("my study", room(20, 1), RATE)
    manifest = tmp_path / "test.csv"
    manifest.write_text("filename,scene_label\na.wav,My_Study\nb.wav,nowhere\n")
    assert command("evaluate", manifest, "--json")[1][0]["macro_accuracy"] == 0
    _, (figures,), errors = command(
        "evaluate", manifest, "--json", "--profile", model.profile.folder
    )
    assert figures["macro_accuracy"] == 0.5
    assert "nowhere" in errors


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["evaluate", "bad.csv"], "bad.csv"),
        (["classify", "absent.wav"], "absent.wav"),
        (["classify", "a.wav", "--model", "."], "not a bundle"),
        (["forget", "nothing"], "not enrolled"),
    ],
)
def test_a_fault_is_one_line_and_a_failing_status(command, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.csv").write_text("name,kind\na,b\n")
    status, out, errors = command(*words)
    assert (status, out, errors.count("\n")) == (1, "", 1)
    assert cause in errors


def test_labels_lists_and_forget_undoes(command):
    Classifier.load().enroll("study", room(4), RATE)
    expected = {"label": "study", "built_in": False, "enrolled_seconds": 4}
    assert command("labels", "--json")[1][-1] == expected
    assert command("forget", "Study")[0] == 0
    assert expected not in command("labels", "--json")[1]


@pytest.fixture
def day(tmp_path):
    """Two enrolled places and a muted stretch, across a full hour on the clock."""
    model = Classifier.load()
    model.enroll("=study", activity("empty", 30, 0), RATE)
    model.enroll("kitchen", activity("cooking", 30, 0), RATE)
    parts = [activity("empty", 60, 5), activity("cooking", 45, 6), np.zeros(15 * RATE)]
    return write(tmp_path / "20260501_065930.wav", np.concatenate(parts))


def test_a_timeline_has_segments_clock_times_and_hours(command, day, tmp_path):
    out, hours = tmp_path / "t.csv", tmp_path / "h.csv"
    assert command("classify", day, "--timeline", "--out", out, "--hours", hours)[0] == 0
    rows = read_csv(out)
    assert [row["scene_label"] for row in rows] == ["'=study", "kitchen", "silence"]
    assert [float(row["start"]) for row in rows] == pytest.approx([0, 60, 105], abs=5)
    assert [row["end"] for row in rows] == [rows[1]["start"], rows[2]["start"], "120.0"]
    assert (rows[0]["start_time"], rows[2]["end_time"]) == (
        "2026-05-01 06:59:30",
        "2026-05-01 07:01:30",
    )
    first, *later = read_csv(hours)
    assert first == {"hour": "2026-05-01 06:00", "scene_label": "'=study", "minutes": "0.5"}
    assert sum(float(row["minutes"]) for row in later) == pytest.approx(1.5, abs=0.02)


def test_a_timeline_as_audacity_labels_and_as_a_picture(command, day, tmp_path):
    command("classify", day, "--timeline", "--out", tmp_path / "t.txt")
    command("classify", day, "--timeline", "--out", tmp_path / "t.png")
    assert (tmp_path / "t.txt").read_text().splitlines()[-1].split("\t")[1:] == [
        "120.000",
        "silence",
    ]
    with Image.open(tmp_path / "t.png") as picture:
        lanes = (np.asarray(picture) == (0x2B, 0x7B, 0xBA)).all(2).any(1)
    assert np.count_nonzero(np.diff(lanes.astype(int)) == 1) == 3


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("SMA01234_20240131_063000", "2024-01-31 06:30:00"),
        ("Recording 2024-01-31 at 06.30.00", "2024-01-31 06:30:00"),
        ("20249931_063000", "None"),
        ("airport-lisbon-1000-40000-a", "None"),
    ],
)
def test_clock_times_in_file_names(name, expected):
    assert str(time_in_name(name)) == expected


def test_suggest_finds_the_rare_sounds_and_keeps_earlier_work(command, tmp_path):
    parts = [room(100), activity("tv", 10, 1), room(50, 2), activity("cooking", 10, 3)]
    source, out = write(tmp_path / "raw" / "long.wav", np.concatenate(parts)), tmp_path / "picked"
    words = ("suggest", source.parent, "--minutes", 0.5, "--out", out)
    assert command(*words)[0] == 0
    rows = read_csv(out / "manifest.csv")
    assert len(rows) == 3
    assert {"100.0", "160.0"} < {row["source_start"] for row in rows}
    assert all(soundfile.info(out / row["filename"]).duration == 10 for row in rows)
    assert not any(row["scene_label"] for row in rows)
    assert "may hold your labels" in command(*words)[2]


def test_bench_reports_this_machines_figures(command, monkeypatch):
    monkeypatch.setattr("edge.commands.bench.MEASURED_SECONDS", 0.01)
    _, (figures,), _ = command("bench", "--json")
    assert figures["model"] == "starter"
    assert figures["stream_16k_ms_per_second"] > 0
