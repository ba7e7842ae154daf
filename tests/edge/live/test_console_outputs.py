import json
import re
from dataclasses import replace

from edge.live.events import Status
from edge.live.outputs.lines import Lines
from edge.live.outputs.terminal import render
from tests.edge.live.signals import NOON, heard

LOST = Status(NOON, problem="unplugged", dropped_seconds=2.5)


def printed(tmp_path, statuses, **options):
    with (tmp_path / "out").open("w+", encoding="utf-8") as file:
        lines = Lines(file, **options)
        for status in statuses:
            lines.update(status)
        file.seek(0)
        return file.read().splitlines()


def test_json_lines_are_predictions_only(tmp_path):
    statuses = [LOST, replace(heard("park", 5), dropped_seconds=2.5)]
    (line,) = map(json.loads, printed(tmp_path, statuses, as_json=True, only_changes=False))
    assert line["scores"] == {"park": 0.8, "bus": 0.2}
    assert (line["time"], line["dropped_seconds"]) == ("2026-01-01T12:00:05Z", 2.5)


def test_changes_are_printed_once_each_and_again_after_a_gap(tmp_path):
    statuses = [heard("park", 5), heard("park", 6), heard("café", 9, 6), LOST, heard("café", 9, 6)]
    assert printed(tmp_path, statuses, as_json=False, only_changes=True) == [
        "2026-01-01T12:00:05Z   70%  park",
        "2026-01-01T12:00:09Z   70%  café",
        "2026-01-01T12:00:09Z   70%  café",
    ]


def plain(status, columns=80):
    return re.sub(r"\x1b\[\d+m", "", "\n".join(render(status, columns)))


def test_the_view_shows_the_scene_the_scores_and_the_level():
    text = plain(heard("park", 75))
    assert re.search(r"park  for 0:01:15.*80%  park.*20%  bus.*-40  dBFS", text, re.DOTALL)
    assert max(map(len, plain(heard("park", 75), 48).splitlines())) <= 48


def test_the_view_shows_no_scene_without_audio():
    assert re.search(r"No audio.*2\.5 s of audio dropped", plain(LOST), re.DOTALL)


def test_a_label_cannot_steer_the_terminal():
    assert "\x1b" not in plain(heard("\x1b[2Jpark", 5))
