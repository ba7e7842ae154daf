"""MP3, phone formats and files that state no length, through FFmpeg (PyAV)."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path

import av
import numpy as np

from edge.decode_sndfile import BLOCK_SECONDS
from edge.errors import HearsceneError

OPTIONS = {
    # Self-contained formats only: a playlist would have FFmpeg open other files and URLs.
    "format_whitelist": "aac,aiff,amr,asf,au,caf,flac,matroska,mov,mp3,ogg,wav",
    "protocol_whitelist": "none",
    "ignore_length": "1",  # a WAV comes here only when its stated length is a placeholder
    "max_size": str(1 << 18),  # bytes in a WAV packet: small ones cost more than their decoding
    "max_probe_packets": "1",  # or FFmpeg searches a WAV at length for a hidden codec
}
RUN_UP_SECONDS = 1  # a lossy decoder needs the frames before the one that is wanted

# Some options are for WAV alone, and a file's format is not known until it is open.
warnings.filterwarnings("ignore", category=av.error.UnusedOptionWarning, module=__name__)


class FfmpegDecoder:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._reporting("not audio in a known format, or truncated"), ExitStack() as stack:
            file = stack.enter_context(path.open("rb"))
            self._container = stack.enter_context(av.open(file, "r", container_options=OPTIONS))
            streams = self._container.streams.audio
            if not streams or not streams[0].cctx or not streams[0].cctx.rate:
                raise HearsceneError(f"{path}: holds no audio that can be decoded")
            self._stream = streams[0]
            self.rate: int = self._stream.cctx.rate
            self.frames = self._stated_frames()
            self._resources = stack.pop_all()

    def blocks(self, first: int, last: int | None) -> Iterator[np.ndarray]:
        pending: list[np.ndarray] = []
        held = 0
        with self._reporting("truncated or damaged"):
            for position, piece in self._pieces(first):
                if last is not None and position >= last:
                    break
                wanted = piece[max(first - position, 0) : None if last is None else last - position]
                if len(wanted):
                    pending.append(wanted)
                    held += len(wanted)
                if held >= BLOCK_SECONDS * self.rate:
                    yield np.concatenate(pending)
                    pending, held = [], 0
        if pending:
            yield np.concatenate(pending)

    def close(self) -> None:
        self._resources.close()

    def _pieces(self, first: int) -> Iterator[tuple[int, np.ndarray]]:
        """Decoded frames from somewhere before sample `first`, each with its position."""
        stream, tick = self._stream, self._stream.time_base
        origin = stream.start_time or 0
        skipped_seconds = first // self.rate - RUN_UP_SECONDS
        position = 0
        seeking = skipped_seconds > 0
        if seeking and tick:
            self._container.seek(origin + int(skipped_seconds / tick), stream=stream)
        to_float = av.AudioResampler("flt", rate=self.rate, frame_size=self.rate // 4 + 1)
        for frame in chain(self._container.decode(stream), [None]):
            if seeking and tick and frame and frame.pts is not None:
                position, seeking = round((frame.pts - origin) * tick * self.rate), False
            for converted in to_float.resample(frame):
                yield position, converted.to_ndarray().reshape(converted.samples, -1)
                position += converted.samples

    def _stated_frames(self) -> int | None:
        """The length, unless it is only FFmpeg's estimate from the bit rate."""
        container, stream = self._container, self._stream
        kind = container.format.name.split(",")[0]
        has_length_header = kind == "mov" or (kind == "mp3" and stream.start_time)
        if has_length_header and stream.duration and stream.time_base:
            return round(stream.duration * stream.time_base * self.rate)
        if kind == "matroska" and container.duration and len(container.streams) == 1:
            return round(container.duration / av.time_base * self.rate)
        return None

    @contextmanager
    def _reporting(self, cause: str) -> Iterator[None]:
        try:
            yield
        except (av.FFmpegError, OSError, ValueError) as error:
            raise HearsceneError(f"{self._path}: {cause}") from error
