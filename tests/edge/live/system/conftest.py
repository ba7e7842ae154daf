import pytest
import soundfile

from benchmarks import virtual_microphone
from tests.edge.live.signals import ambience
from tests.edge.live.system.running import Running


@pytest.fixture
def profile(tmp_path):
    return tmp_path / "profile"


@pytest.fixture
def start(profile):
    started = []

    def start(command, *options, **settings):
        profiled = [] if command == "devices" else ["--profile", profile]
        started.append(Running([command, *profiled, *options], **settings))
        return started[-1]

    yield start
    for running in started:
        running.process.kill()
        running.process.wait()


@pytest.fixture
def microphone():
    if not virtual_microphone.available():
        pytest.skip("needs PulseAudio and its ALSA plug-in")
    with virtual_microphone.VirtualMicrophone() as microphone:
        yield microphone


@pytest.fixture(scope="session")
def room(tmp_path_factory):
    """Two minutes of noise at -26 dBFS."""
    path = tmp_path_factory.mktemp("room") / "room.wav"
    soundfile.write(path, ambience(120, rate=virtual_microphone.RATE), virtual_microphone.RATE)
    return path
