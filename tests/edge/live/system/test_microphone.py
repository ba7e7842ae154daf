import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from edge import Classifier
from edge.live import history
from edge.live.sources import lookout
from tests.edge.live.system.running import ROOT
from tests.edge.live.waiting import PATIENCE_SECONDS, until


def audible(line):
    return line["level_db"] == pytest.approx(-26, abs=1)


def after_gap(dropped):
    return lambda line: line["dropped_seconds"] > dropped


def test_it_hears_a_microphone_and_keeps_no_audio(start, microphone, room, profile):
    microphone.plug()
    microphone.play(room)
    listen = start("listen", "--json", "--duration", 5, environment=microphone.environment)
    assert listen.wait() == 0
    assert audible(listen.json[-1])
    assert sum(listen.json[-1]["scores"].values()) == pytest.approx(1)
    kept = {path.name for path in profile.rglob("*") if path.is_file()}
    assert kept <= {"profile.json", history.FILE_NAME}


@pytest.mark.parametrize("command", ["listen", "devices"])
def test_no_microphone_is_one_clear_error(start, microphone, command):
    running = start(command, environment=microphone.environment)
    assert running.wait() == 1
    (message,) = running.err
    assert "no microphone found" in message


def test_no_portaudio_is_one_clear_error_even_when_waiting(start, tmp_path):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    listen = start("listen", "--wait", environment=environment)
    doctor = start("doctor", environment=environment)
    assert (listen.wait(), doctor.wait()) == (1, 1)
    (message,) = listen.err
    assert "libportaudio2" in message
    assert "libportaudio2" in doctor.out[-1]


def test_it_waits_at_boot_and_outlives_unplugging(start, microphone, room, profile):
    listen = start("listen", "--json", "--wait", environment=microphone.environment)
    listen.says("no microphone found")
    assert not listen.out
    microphone.plug()
    microphone.play(room)
    before = listen.predicts(lambda line: audible(line) and "segment" in line)
    listen.err.clear()
    microphone.unplug()
    listen.says("no microphone found")
    count = len(listen.out)
    microphone.plug()
    listen.predicts(after_gap(before["dropped_seconds"]))
    first = listen.json[count]
    assert (first["seconds"], first["label"]) == (1, "silence")
    assert listen.stop(signal.SIGINT) == 0
    assert history.load(profile / history.FILE_NAME)[0].label == before["segment"]["label"]


WAITER = """
import psutil
from edge.live.sources.capture import Capture
capture = Capture(None, None, None, retry_seconds=0.01, own_attempts=3)
failures = 0
while isinstance(capture.inbox.get(), Exception):
    failures += 1
print(failures, len(psutil.Process().children()))
capture.stop()
"""


def test_a_long_absence_is_waited_out_by_another_process(microphone):
    def lookouts():
        with suppress(psutil.NoSuchProcess):  # importing sounddevice runs a brief child too
            return [child for child in waiter.children() if lookout.__name__ in child.cmdline()]

    command = [sys.executable, "-c", WAITER]
    with psutil.Popen(
        command, stdout=subprocess.PIPE, env=microphone.environment, cwd=ROOT
    ) as waiter:
        try:
            until(lookouts)
            microphone.plug()
            assert waiter.communicate(timeout=PATIENCE_SECONDS)[0].split() == [b"3", b"0"]
        finally:
            with suppress(psutil.NoSuchProcess):
                waiter.kill()


def test_it_outlives_a_freeze_and_stops_during_one(start, microphone, room):
    microphone.plug()
    microphone.play(room)
    listen = start("listen", "--json", environment=microphone.environment)
    before = listen.predicts(lambda line: line["seconds"] >= 2)
    for last_round in (False, True):
        listen.err.clear()
        microphone.freeze()
        listen.says("stopped sending audio")
        if not last_round:
            microphone.thaw()
            assert listen.predicts(after_gap(before["dropped_seconds"]))["seconds"] == 1
    assert listen.stop(signal.SIGTERM) == 0


def test_enroll_and_doctor_record_through_a_running_listener(start, microphone, room, profile):
    microphone.plug()
    microphone.play(room)
    listen = start("listen", "--json", environment=microphone.environment)
    listen.predicts(audible)
    deaf = microphone.environment | {"PULSE_SERVER": f"unix:{profile / 'nothing'}"}
    enroll = start("enroll", "workshop", "--duration", 10, environment=deaf)
    doctor = start("doctor", "--json", environment=deaf)
    assert (enroll.wait(), doctor.wait()) == (0, 0), enroll.err + doctor.err
    assert {finding["verdict"] for finding in doctor.json} == {"ok"}
    assert Classifier.load(profile=profile).enrolled == {"workshop": pytest.approx(10, abs=0.1)}
    until(lambda: listen.json[-1]["label"] == "workshop")


def test_devices_and_doctor_open_the_microphone_themselves(start, microphone):
    microphone.plug()
    devices = start("devices", "--json", environment=microphone.environment)
    doctor = start("doctor", "--device", "DEFAULT", environment=microphone.environment)
    assert (devices.wait(), doctor.wait()) == (0, 1)
    assert devices.json == [{"name": "default", "rate": 44100, "channels": 2, "default": True}]
    assert "unmute" in "".join(doctor.out)


def test_a_reader_that_has_stalled_does_not_stall_capture(start, microphone, room, profile):
    import fcntl

    microphone.plug()
    microphone.play(room)
    listen = start("listen", "--json", environment=microphone.environment, read_stdout=False)
    size = fcntl.fcntl(listen.process.stdout, fcntl.F_SETPIPE_SZ, 4096)
    pipe = os.open(f"/proc/{listen.process.pid}/fd/1", os.O_WRONLY)
    os.write(pipe, bytes(size))  # full, so the very first prediction blocks
    os.close(pipe)
    until(lambda: any(profile.glob("listeners/*.json")))
    doctor = start("doctor", environment=microphone.environment)
    assert doctor.wait() == 0
    doctor.says("through the running listener")
    assert listen.stop(signal.SIGTERM) == 0
