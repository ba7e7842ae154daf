import re
import struct
import subprocess
import sys
import tracemalloc
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

from edge.audio import audio_seconds, find_audio, read_audio
from edge.errors import HearsceneError

RATE = 48_000
SECONDS = 12  # more than one block
ENCODED = {
    "phone.m4a": ("ipod", "aac", {"movflags": "faststart"}),
    "lossless.m4a": ("ipod", "alac", {}),
    "stream.aac": ("adts", "aac", {}),
    "browser.webm": ("webm", "libopus", {}),
    "live.webm": ("webm", "libopus", {"live": "1"}),
    "song.mp3": ("mp3", "libmp3lame", {}),
    "bare.mp3": ("mp3", "libmp3lame", {"write_xing": "0"}),
    "voice.opus": ("ogg", "libopus", {}),
}
SNDFILE = {"a.wav": "WAV", "rf64.wav": "RF64", "a.aiff": "AIFF", "a.flac": "FLAC", "a.ogg": "OGG"}


def sweep(seconds=SECONDS, rate=RATE):
    """Its pitch tells the time: 200 Hz, and 100 Hz more each second."""
    time = np.arange(round(seconds * rate)) / rate
    return (0.4 * np.sin(2 * np.pi * (200 + 50 * time) * time)).astype(np.float32)


def time_of(samples):
    spectrum = np.abs(np.fft.rfft(samples[:, 0] * np.hanning(len(samples)))) ** 2
    return (np.average(np.fft.rfftfreq(len(samples), 1 / RATE), weights=spectrum) - 200) / 100


def read(path, start=None, end=None):
    return np.concatenate(list(read_audio(path, start, end)[1]))


@pytest.fixture(scope="module")
def media(tmp_path_factory):
    folder = tmp_path_factory.mktemp("media")
    for name, (kind, codec, options) in ENCODED.items():
        with av.open(str(folder / name), "w", kind, options) as container:
            effort = {"compression_level": "0" if "opus" in codec else "7"}
            quick = {"aac_coder": "fast"} if codec == "aac" else effort
            stream = container.add_stream(codec, RATE, quick, layout="mono")
            frame = av.AudioFrame.from_ndarray(sweep()[None], "flt", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            container.mux(stream.encode(frame) + stream.encode(None))
    for name, kind in SNDFILE.items():
        soundfile.write(folder / name, sweep(), RATE, format=kind)
    return folder


@pytest.mark.parametrize("kind", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize("depth", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_every_wav_gives_the_same_samples(tmp_path, kind, depth):
    channels = sweep(1)[:, None] * [1, 0, -0.5]
    soundfile.write(tmp_path / "公园 1.WAV", channels, RATE, depth, format=kind)
    samples = read(tmp_path / "公园 1.WAV")
    assert samples.dtype == np.float32
    np.testing.assert_allclose(samples, channels, atol=1e-2 if depth == "PCM_U8" else 1e-4)


@pytest.mark.parametrize("rate", [8_000, 44_100, 192_000])
def test_the_files_own_rate_is_kept(tmp_path, rate):
    soundfile.write(tmp_path / "a.flac", sweep(1, rate), rate)
    assert read_audio(tmp_path / "a.flac")[0] == rate
    assert audio_seconds(tmp_path / "a.flac") == 1


@pytest.mark.parametrize("name", [*ENCODED, *SNDFILE])
def test_every_format_reads_whole_and_in_stretches(media, name):
    whole = read(media / name)
    assert len(whole) / RATE == pytest.approx(SECONDS, abs=0.06)
    assert audio_seconds(media / name) == pytest.approx(SECONDS, abs=0.06)
    assert whole.std() == pytest.approx(sweep().std(), rel=0.1)
    for start, end in [(0.5, 1.5), (7.25, 8.25), (11, 12)]:
        stretch = read(media / name, start, end)
        assert len(stretch) == pytest.approx(RATE, abs=RATE / 1000)
        assert time_of(stretch) == pytest.approx(start + 0.5, abs=0.04)


@pytest.mark.parametrize("name", ["a.wav", "phone.m4a", "stream.aac", "live.webm", "bare.mp3"])
@pytest.mark.parametrize("span", [(13, None), (500, 510), (5, 20), (-1, 2), (3, 3), (np.nan, 1)])
def test_a_range_outside_the_file_is_refused(media, name, span):
    with pytest.raises(HearsceneError, match=f"{name}: .* (is outside|is not a stretch)"):
        read(media / name, *span)


@pytest.mark.parametrize(
    "name", [*SNDFILE, "phone.m4a", "lossless.m4a", "browser.webm", "song.mp3", "voice.opus"]
)
def test_a_truncated_file_is_refused(media, tmp_path, name):
    data = (media / name).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) * 2 // 3])
    with pytest.raises(HearsceneError, match=f"{name}: .*truncated"):
        read(tmp_path / name)


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF])
def test_a_wav_with_no_length_reads_whole(media, tmp_path, size):
    data = bytearray((media / "a.wav").read_bytes())
    struct.pack_into("<I", data, 4, min(size + 36, 0xFFFFFFFF))
    struct.pack_into("<I", data, 40, size)
    (tmp_path / "piped.wav").write_bytes(data + b"\0")  # killed in the middle of a sample
    np.testing.assert_array_equal(read(tmp_path / "piped.wav"), read(media / "a.wav"))
    np.testing.assert_array_equal(read(tmp_path / "piped.wav", 5, 6), read(media / "a.wav", 5, 6))
    assert audio_seconds(tmp_path / "piped.wav") == SECONDS


@pytest.mark.parametrize(
    ("name", "alias"), [("phone.m4a", "x.wav"), ("a.wav", "x.mp3"), ("song.mp3", "x.wav")]
)
def test_the_content_counts_not_the_extension(media, tmp_path, name, alias):
    (tmp_path / alias).write_bytes((media / name).read_bytes())
    np.testing.assert_array_equal(read(tmp_path / alias), read(media / name))


def test_bad_files_are_named_with_their_cause(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "folder.wav").mkdir()
    for name in ("notes.wav", "notes.mp3"):
        (tmp_path / name).write_text("not a sound\n" * 100)
    soundfile.write(tmp_path / "header.wav", np.zeros(0), RATE)
    soundfile.write(tmp_path / "nan.wav", np.r_[sweep(2), np.nan], RATE, "FLOAT")
    causes = {
        "absent.wav": "No such file",
        "empty.wav": "empty",
        "folder.wav": "not a regular file",
        "notes.wav": "not audio",
        "notes.mp3": "not audio",
        "header.wav": "no audio",
        "nan.wav": "NaN or infinite samples at 2.0 s",
    }
    for name, cause in causes.items():
        with pytest.raises(HearsceneError, match=f"{name}: .*{cause}"):
            read(tmp_path / name)


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile other.aac\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:12\n#EXTINF:12,\nother.aac\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_cannot_open_other_files(media, tmp_path, playlist):
    (tmp_path / "other.aac").write_bytes((media / "stream.aac").read_bytes())
    (tmp_path / "list.m4a").write_text(playlist)
    with pytest.raises(HearsceneError, match="not audio"):
        read(tmp_path / "list.m4a")


def test_memory_does_not_grow_with_the_file(tmp_path):
    soundfile.write(tmp_path / "long.wav", np.zeros(600 * 8_000, np.int16), 8_000)
    tracemalloc.start()
    frames = sum(map(len, read_audio(tmp_path / "long.wav")[1]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert frames == 600 * 8_000
    assert peak < frames * 4 / 10


def test_a_wav_does_not_load_ffmpeg(media):
    code = (
        "import sys, pathlib, edge.audio;"
        "list(edge.audio.read_audio(pathlib.Path(sys.argv[1]))[1]); sys.exit('av' in sys.modules)"
    )
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-c", code, media / "a.wav"], cwd=root, check=True)


def test_find_audio_is_sorted_and_skips_litter(tmp_path):
    wanted = ["a/b/c.FLAC", "a/z.wav", "b.M4a"]
    for name in [*wanted, ".DS_Store", "._b.M4a", ".git/x.wav", "__MACOSX/x.wav", "notes.txt"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert find_audio(tmp_path) == [tmp_path / name for name in wanted]


@pytest.mark.parametrize("name", ["song.mp3", "phone.m4a", "browser.webm"])
def test_tags_in_a_legacy_encoding_do_not_matter(media, tmp_path, name):
    original = (media / name).read_bytes()
    tagged = re.sub(rb"Lavf(?=\d)", "Café".encode("latin-1"), original)
    assert tagged != original
    (tmp_path / name).write_bytes(tagged)
    np.testing.assert_array_equal(read(tmp_path / name, 1, 2), read(media / name, 1, 2))


def test_decoding_prints_nothing(media):
    program = (
        "import sys, pathlib, edge.audio as audio\n"
        "for name in sys.argv[1:]: list(audio.read_audio(pathlib.Path(name))[1])"
    )
    paths = [media / name for name in ENCODED]
    result = subprocess.run([sys.executable, "-c", program, *paths], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
