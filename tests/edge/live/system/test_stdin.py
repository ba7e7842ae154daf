import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, suppress

import numpy as np
import pytest

from edge.live import history
from tests.edge.live.signals import RATE, ambience, pcm
from tests.edge.live.system.running import ROOT
from tests.edge.live.waiting import until

PIPED = ("listen", "--device", "-", "--rate", RATE, "--json")


def feed_in_background(listen, data):
    def feed():
        with suppress(BrokenPipeError), listen.process.stdin as stdin:
            stdin.write(data)

    threading.Thread(target=feed, daemon=True).start()


def test_every_second_of_a_fast_pipe_is_printed_as_the_api_gives_it(start, model, profile):
    stereo = np.frombuffer(pcm(ambience(1200)), "<i2").reshape(-1, 2)
    listen = start(*PIPED, "--channels", 2)
    feed_in_background(listen, stereo.tobytes())
    assert listen.wait() == 0
    assert [line["seconds"] for line in listen.json] == list(range(1, 601))
    expected = model.stream(RATE).push(stereo[: 12 * RATE])[-1]
    assert listen.json[11]["scores"] == pytest.approx(expected.scores, abs=1e-6)
    assert not (profile / history.FILE_NAME).exists()


def test_a_reader_that_leaves_ends_it_quietly(start):
    listen = start(*PIPED, read_stdout=False)
    listen.process.stdout.close()
    feed_in_background(listen, pcm(ambience(5)))
    assert (listen.wait(), listen.err) == (141, [])


def test_it_stops_while_the_pipe_is_idle_and_saves_the_history(start, profile):
    listen = start(*PIPED, "--rate", 48000, "--web", 0)
    listen.feed(pcm(ambience(12.5, rate=48000)))
    until(lambda: len(listen.out) == 12)
    assert listen.stop(signal.SIGTERM) == 0
    assert [line.split()[0] for line in listen.err] == ["page:"]
    rows = history.load(profile / history.FILE_NAME)
    assert rows[-1].label == listen.json[-1]["segment"]["label"]


@pytest.mark.parametrize(
    ("options", "message"),
    [(("listen", "--device", "-"), "--rate"), (PIPED, "too little audio")],
)
def test_bad_input_is_one_clear_error(start, options, message):
    listen = start(*options)
    feed_in_background(listen, bytes(100))
    assert listen.wait() == 1
    assert [message in line for line in listen.err] == [True]


WRITER = """
import sys, pathlib
from edge.live.history import Row, save
while True:
    save(pathlib.Path(sys.argv[1]), [Row("park" * 50, 1, 2, 1) for _ in range(1000)], 5000)
    print(flush=True)
"""


def test_the_history_is_intact_after_a_kill_in_mid_write(tmp_path):
    path = tmp_path / history.FILE_NAME
    command = [sys.executable, "-c", WRITER, path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=ROOT) as writer:
        writer.stdout.readline()
        until(path.with_name(f"{path.name}-journal").exists)
        writer.kill()
    assert len(history.load(path)) in (1000, 2000, 3000, 4000, 5000)
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
