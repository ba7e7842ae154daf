from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest

from edge.errors import HearsceneError, log
from edge.manifest import (
    Clip,
    overlap,
    read_class_folders,
    read_clips,
    read_manifest,
    write_submission,
)

CLEAN = """filename,scene_label,recording,start,end
audio/a.wav,Shopping mall,r1,0,10.5
audio/b é.flac,,r2,90,100
audio/c.wav,Shopping mall,r3,,
audio/d.1.wav,Shopping mall,r3,,
"""
AS_SAVED = {
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace("10.5", "10,5"),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": "Site survey, by filename and scene,,\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,,\n\n"),
    "stray spaces": CLEAN.replace(",", " , "),
    "header case": CLEAN.replace("filename,scene_label", "File Name,Scene Label"),
    "label case": CLEAN.replace("c.wav,Shopping mall", "c.wav,shopping_MALL"),
    "NA": CLEAN.replace("flac,,", "flac,NA,"),
    "backslashes": CLEAN.replace("/", "\\"),
    "another machine's paths": CLEAN.replace("audio/", "C:\\Users\\li\\survey\\audio\\"),
    "no extensions": CLEAN.replace(".wav", "").replace(".flac", ""),
    "name case and Unicode form": CLEAN.replace(".wav", ".WAV").replace("é", "e\u0301"),
    "clock offsets": CLEAN.replace("90,100", "1:30,0:01:40"),
    "short rows": CLEAN.replace(",,\n", "\n"),
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "audio").mkdir()
    for name in ("a.wav", "b é.flac", "c.wav", "d.1.wav"):
        (tmp_path / "audio" / name).touch()
    return tmp_path


def read(folder, text):
    (folder / "m.csv").write_bytes(text.encode())
    return read_manifest(folder / "m.csv")


def times(folder, *cells):
    rows = "".join(f"x;{cell}\n" for cell in cells)
    return [clip.record_time for clip in read(folder, "filename;record_time\n" + rows)]


def test_a_clean_manifest(folder):
    assert read(folder, CLEAN)[:2] == [
        Clip(folder / "audio/a.wav", "audio/a.wav", "Shopping mall", "r1", 0, 10.5),
        Clip(folder / "audio/b é.flac", "audio/b é.flac", None, "r2", 90, 100),
    ]


@pytest.mark.parametrize("form", AS_SAVED)
def test_it_reads_like_the_clean_file(folder, form):
    clean, saved = read(folder, CLEAN), read(folder, AS_SAVED[form])
    assert [replace(clip, name="") for clip in saved] == [replace(clip, name="") for clip in clean]


def test_paths_are_absolute_and_need_not_exist(folder, monkeypatch):
    (folder / "lists").mkdir()
    (folder / "lists/m.csv").write_text(f"filename\n../audio/a\n{folder}/audio/c.wav\ngone.wav\n")
    monkeypatch.chdir(folder)
    paths = [clip.path for clip in read_manifest(Path("lists/m.csv"))]
    assert paths == [folder / "audio/a.wav", folder / "audio/c.wav", folder / "lists/gone.wav"]


@pytest.mark.parametrize(
    "cell",
    [
        "2023-06-18T18:44:00",
        "2023/6/18 18:44",
        "18.06.2023 18:44",
        "18/06/2023 18:44:00",
        "6/18/23 6:44 PM",
        "18 June 2023 18:44",
        "Jun 18, 2023 6:44pm",
        "2023年6月18日 18:44",
        "20230618_184400",
    ],
)
def test_ordinary_date_spellings(tmp_path, cell):
    assert times(tmp_path, cell) == [datetime(2023, 6, 18, 18, 44)]


def test_one_date_settles_the_order_of_the_rest(tmp_path):
    assert times(tmp_path, "01/02/2024 9:00", "13/02/2024 9:00")[0] == datetime(2024, 2, 1, 9)
    assert times(tmp_path, "01/02/2024 9:00", "02/13/2024 9:00")[0] == datetime(2024, 1, 2, 9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("filename,record_time\nx,01/02/2024\n", "line 2: .*could be 2024-01-02 or 2024-02-01"),
        ("filename,record_time\nx,13/02/2024\ny,02/13/2024\n", "line 3: .*other rows' order"),
        ("filename,record_time\nx,18:44\n", "line 2: .*not a date"),
        ("filename,record_time\nx,45095.78\n", "line 2: .*not a date"),
        ('filename,start\nx,"1,234"\n', "line 2: .*could be 1234 or 1.234"),
        ("filename,start\nx,-1\n", "line 2: start '-1' is not an offset"),
        ("filename,start,end\n\nx,5,5\n", "line 3: end .* is not after start"),
        ("filename,scene_label\n,bus\n", "line 2: the filename is empty"),
        ("filename\naudio/a\n", "line 2: .*could be a.mp3 or a.wav"),
        ("filename,scene_label\n", "lists no clips"),
        ("", "no header row"),
    ],
)
def test_what_cannot_be_read_says_why(folder, text, message):
    (folder / "audio/a.mp3").touch()
    with pytest.raises(HearsceneError, match=rf"m\.csv.*{message}"):
        read(folder, text)


def test_a_workbook_is_not_mistaken_for_audio(tmp_path):
    with pytest.raises(HearsceneError, match="save its sheet as CSV"):
        read_clips(tmp_path / "labels.xlsx")


def test_place_and_time_make_a_recording(tmp_path):
    rows = "a,Xi'an,2023-06-18 18:44\nb,xian,2023/6/18 18:44\nc,Hefei,2023-06-18 18:44\nd,Hefei,\n"
    a, b, c, d = read(tmp_path, "filename,location,record_time\n" + rows)
    assert a.recording == b.recording != c.recording
    assert d.recording is None


def test_duplicate_rows_with_different_labels_are_reported(folder, monkeypatch):
    warnings = []
    monkeypatch.setattr(log, "warning", lambda text, *values: warnings.append(text % values))
    read(folder, "filename,scene_label,start\na.wav,bus,0\na.wav,Bus,0\na.wav,park,10\n")
    assert not warnings
    assert len(read(folder, "filename,scene_label\naudio/a.wav,bus\naudio\\a,park\n")) == 2
    assert "'bus' on line 2 and 'park' on line 3" in warnings[0]


def test_overlap_finds_shared_recordings_and_files():
    train = [Clip(Path("/a"), "a", recording="r1"), Clip(Path("/b"), "b")]
    test = [
        Clip(Path(f"/{n}"), n, recording=r)
        for n, r in zip("bcdef", [None, "r1", "r1", "r2", None], strict=True)
    ]
    assert overlap(train, test) == ["b", "r1"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (
            "filename,scene_label,x\r\nb,,1\r\na,old,2\r\n",
            "filename,scene_label,x\nb,Bus,1\na,,2\n",
        ),
        ("\ufefffilename;x\nb;1\na;2\n", "filename,x,scene_label\nb,1,Bus\na,2,\n"),
    ],
)
def test_a_submission_is_the_manifest_with_its_labels_filled_in(tmp_path, given, expected):
    read(tmp_path, given)
    write_submission(tmp_path / "m.csv", ["Bus", None], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == expected


def test_folders_and_single_files(folder, monkeypatch):
    monkeypatch.chdir(folder)
    (folder / "loose.wav").touch()
    assert read_clips(Path("audio"))[0] == Clip(folder / "audio/a.wav", "audio/a.wav")
    assert read_clips(Path("loose.wav")) == [Clip(folder / "loose.wav", "loose.wav")]
    assert [clip.label for clip in read_class_folders(folder)] == ["audio"] * 4 + [None]
    (folder / "bare").mkdir()
    with pytest.raises(HearsceneError, match="bare: holds no audio"):
        read_clips(Path("bare"))
