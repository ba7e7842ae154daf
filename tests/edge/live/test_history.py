import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from edge import HearsceneError
from edge.cli import main
from edge.live import history
from edge.live.events import Status
from edge.live.history import Row
from edge.live.outputs import timeline
from edge.live.outputs.timeline import Timeline
from tests.edge.live.signals import NOON, heard

VERSION_1 = Path(__file__).parents[2] / "fixtures" / "v1" / "history.sqlite"


@pytest.fixture
def path(tmp_path):
    return tmp_path / history.FILE_NAME


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(timeline, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def spans(rows):
    return [(row.label, row.start - NOON, row.end - NOON) for row in rows]


def saved(path, statuses):
    with closing(Timeline(path)) as output:
        for status in statuses:
            output.update(status)
    return spans(history.load(path))


def test_a_new_scene_ends_the_last_where_it_began(path):
    statuses = [heard("park", 3), heard("park", 20), heard("tram", 21, 16), heard("tram", 30, 16)]
    assert saved(path, statuses) == [("park", 0, 16), ("tram", 16, 30)]


def test_a_gap_stays_empty(path):
    statuses = [heard("park", 9), Status(NOON, problem="lost"), heard("park", 5, origin=NOON + 60)]
    assert saved(path, statuses) == [("park", 0, 9), ("park", 60, 65)]


@pytest.mark.parametrize("jump", [86400, -86400])
def test_no_row_spans_a_clock_jump(path, jump):
    later = [heard("park", seconds, origin=NOON + jump) for seconds in (10, 15)]
    rows = saved(path, [heard("park", 9), *later])
    assert rows == [("park", 0, 9), ("park", jump + 10, jump + 15)]


def test_an_hour_of_one_scene_is_one_row_written_once_a_minute(path, clock, monkeypatch):
    writes, save = [], history.save
    monkeypatch.setattr(history, "save", lambda *args: writes.append(save(*args)))
    output = Timeline(path)
    for clock.now in range(1, 3601):
        output.update(heard("park", clock.now))
    assert len(writes) == 60
    assert spans(history.load(path)) == [("park", 0, 3600)]


def test_the_page_sees_saved_and_unsaved_scenes_once_each(path, clock):
    output = Timeline(path)
    output.update(heard("park", 30))
    clock.now = 60
    for status in (heard("tram", 60, 40), heard("tram", 70, 40), heard("car", 80, 75)):
        output.update(status)
    assert spans(output.since(NOON + 50)) == [("tram", 40, 75), ("car", 75, 80)]


def test_a_disk_that_fails_is_reported_once_and_loses_nothing(path, clock, messages):
    output = Timeline(path)
    path.mkdir()
    for clock.now in (60, 120):
        output.update(heard("park", clock.now))
    path.rmdir()
    output.close()
    assert len(messages) == 1
    assert spans(history.load(path)) == [("park", 0, 120)]


def test_the_file_stops_growing(path):
    sizes = []
    for _ in range(8):
        history.save(path, [Row("park", NOON, NOON + 1, 1) for _ in range(500)], max_rows=1000)
        sizes.append(path.stat().st_size)
    assert [row.id for row in history.load(path)] == list(range(3001, 4001))
    assert sizes[-1] <= sizes[3]


def test_a_newer_or_damaged_file_is_refused_and_left_alone(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(HearsceneError, match="newer hearscene"):
        history.save(path, [])
    path.write_bytes(b"x" * 999)
    with pytest.raises(HearsceneError, match="not a database"):
        history.load(path)
    assert path.read_bytes() == b"x" * 999


def test_a_version_1_file_is_extended_and_exported(path, capsys):
    shutil.copy(VERSION_1, path)
    history.save(path, [Row("=1+1'); DROP TABLE scenes;--", NOON + 900, NOON + 901, 1.0)])
    main(["history", "--profile", str(path.parent)])
    assert capsys.readouterr().out.splitlines() == [
        "start,end,seconds,label,confidence",
        "2026-01-01T12:00:00Z,2026-01-01T12:10:00Z,600,park,0.9",
        "2026-01-01T12:10:00Z,2026-01-01T12:12:30Z,150,café,0.625",
        "2026-01-01T12:15:00Z,2026-01-01T12:15:01Z,1,'=1+1'); DROP TABLE scenes;--,1.0",
    ]
    main(["history", "--profile", str(path.parent), "--hours", "1"])
    assert len(capsys.readouterr().out.splitlines()) == 1


def test_exporting_no_history_says_so(tmp_path, capsys):
    with pytest.raises(SystemExit, match="1"):
        main(["history", "--profile", str(tmp_path)])
    assert "no history yet" in capsys.readouterr().err
