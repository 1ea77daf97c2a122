"""One file or pipe, decoded by FFmpeg through PyAV."""

import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from io import FileIO
from pathlib import Path

import av
import numpy as np

from live_aib.audio import headers
from live_aib.audio.source import BLOCK_SECONDS, Block
from live_aib.errors import LiveAibError
from live_aib.settings.input import MAX_CHANNELS, MAX_RATE, MIN_RATE

_SHORTEST_HOLE, _LONGEST_HOLE = 0.1, 3600.0  # seconds; a smaller jump in the timestamps is jitter, a larger one junk
_MOST_BAD_PACKETS = 1000  # in a row
_LENGTH_IN_HEADER = {"flac", "mov", "matroska", "aiff", "caf"}  # elsewhere FFmpeg may guess it from the bit rate


class Decoder:
    """The audio of one file, in the file's channel order. `-` is standard input."""

    channels: int
    rate: int
    _origin: float  # the timestamp of second 0

    def __init__(self, path: Path | str, notes: list[str]) -> None:
        self.name = "standard input" if path == "-" else repr(os.fspath(path))
        self.duration: float | None = None  # of what is there, as far as can be told without decoding
        self.promised: float | None = None  # by the header
        self._notes = notes
        self._cut_short = False
        self._bad_packets = 0
        with ExitStack() as resources, self._explaining():
            file = resources.enter_context(FileIO(0, closefd=False) if path == "-" else FileIO(_descriptor(path)))
            self.is_pipe = not file.seekable()
            self._container = resources.enter_context(self._open_pipe(file) if self.is_pipe else self._open_file(file))
            self._start_decoding()
            self.close = resources.pop_all().close

    def blocks(self, start: float = 0.0) -> Iterator[Block]:
        """The audio from second `start` on. What is missing in between comes as silence, so that times stay true."""
        with self._explaining():
            first, position = round(start * self.rate), 0
            if start > 1 and not self.is_pipe:
                # A second early, since lossy codecs need a run-up.
                self._container.seek(round((self._origin + start - 1) * av.time_base))
                self._frames = self._decode()
                if (frame := next(self._frames, None)) is None:
                    return
                self._frames = itertools.chain([frame], self._frames)
                position = round(((frame.time or 0.0) - self._origin) * self.rate)
            for block in self._convert(self._frames, position):
                if position + len(block) > first:
                    yield block[max(0, first - position) :]
                position += len(block)
        self._note_ending(position / self.rate)

    def _open_file(self, file: FileIO) -> av.container.InputContainer:
        size = os.fstat(file.fileno()).st_size
        if not size:
            raise self._empty()
        self._cut_short = headers.is_cut_ogg(file, size)
        stale = False
        if wav := headers.find_wav_data(headers.read_at(file, 0, headers.WAV_HEAD_BYTES)):
            stale = wav.end + 1 < size and not headers.is_wav_metadata(headers.read_at(file, wav.end, 9))
            self.duration = ((size if stale else min(size, wav.end)) - wav.start) / wav.bytes_per_second
            self.promised = max(self.duration, wav.size / wav.bytes_per_second)
            if stale:
                self._notes.append(f"{self.name} has an unfinished header: reading all the audio that it holds")
        return _open(file, wav, packet_seconds=0.5, ignore_length=stale)

    def _open_pipe(self, file: FileIO) -> av.container.InputContainer:
        pipe = headers.Pipe(file)
        if pipe.is_empty:
            raise self._empty()
        if pipe.wav and pipe.wav.size:
            self.promised = pipe.wav.size / pipe.wav.bytes_per_second
        return _open(pipe, pipe.wav, packet_seconds=BLOCK_SECONDS, ignore_length=True)

    def _start_decoding(self) -> None:
        """Take the format from the first frame: headers can be wrong about it."""
        tracks = self._container.streams.audio
        if not tracks:
            raise LiveAibError(f"{self.name} has no audio track: give a recording with sound")
        self._stream = tracks[0]
        if len(tracks) > 1:
            self._notes.append(f"{self.name} has {len(tracks)} audio tracks: using the first")
        self._frames = self._decode()
        if (frame := next(self._frames, None)) is None:
            advice = "give MP4 and M4A as files, not through a pipe" if self.is_pipe else "check that it plays"
            raise LiveAibError(f"{self.name} holds no audio that can be decoded: {advice}")
        self._frames = itertools.chain([frame], self._frames)
        self._layout, self.channels, self.rate = frame.layout, frame.layout.nb_channels, frame.sample_rate
        if self.channels > MAX_CHANNELS or not MIN_RATE <= self.rate <= MAX_RATE:
            raise LiveAibError(
                f"{self.name} claims {self.channels} channels at {self.rate} Hz: "
                f"give at most {MAX_CHANNELS} channels at {MIN_RATE} to {MAX_RATE} Hz"
            )
        self._origin = (self._container.start_time or 0) / av.time_base
        if self.duration is None and self.promised is None:
            self._read_length()

    def _read_length(self) -> None:
        stream, kind = self._stream, self._container.format.name.split(",")[0]
        if stream.duration and stream.time_base:
            self.duration = float(stream.duration * stream.time_base)
        elif self._container.duration:
            self.duration = self._container.duration / av.time_base
        # An MP3 starts later than 0 if it has the header that also counts its frames.
        if kind in _LENGTH_IN_HEADER or (kind == "mp3" and stream.start_time):
            self.promised = self.duration

    def _decode(self) -> Iterator[av.AudioFrame]:
        bad_in_a_row = 0
        try:
            for packet in self._container.demux(self._stream):
                try:
                    yield from packet.decode()
                    bad_in_a_row = 0
                except av.FFmpegError:
                    self._bad_packets += 1
                    if (bad_in_a_row := bad_in_a_row + 1) > _MOST_BAD_PACKETS:
                        raise
        except (av.InvalidDataError, av.EOFError):
            self._cut_short = True

    def _convert(self, frames: Iterable[av.AudioFrame], position: int) -> Iterator[Block]:
        """To float32 in the first frame's format, which broadcasts and joined files leave midway."""
        origin = self._origin
        jitter = 0.0 if self._container.format.name == "flac" else _SHORTEST_HOLE  # FLAC counts samples
        for (kind, _, _), alike in itertools.groupby(frames, lambda f: (f.format.name, f.layout.name, f.sample_rate)):
            converter = av.AudioResampler("flt", self._layout, self.rate)
            for frame in itertools.chain(alike, [None]):
                if frame is not None and frame.time is not None:
                    hole = frame.time - origin - position / self.rate
                    if jitter + 0.5 / self.rate < hole < _LONGEST_HOLE and frame.sample_rate == self.rate:
                        self._note(f"{self.name} has stretches without audio: they count as silence")
                        yield from self._silence(round(hole * self.rate))
                        position += round(hole * self.rate)
                    elif abs(hole) > _SHORTEST_HOLE:
                        origin += hole
                for converted in converter.resample(frame):
                    block = np.ravel(converted.to_ndarray()).astype(np.float32, copy=False)
                    if kind.startswith(("flt", "dbl")) and not np.isfinite(block).all():
                        second = (position + np.isfinite(block).argmin() // self.channels) / self.rate
                        raise LiveAibError(f"{self.name} has NaN or infinite samples at {second:.2f} s: export it anew")
                    position += converted.samples
                    yield block.reshape(-1, self.channels)

    def _silence(self, samples: int) -> Iterator[Block]:
        for done in range(0, samples, self.rate):
            yield np.zeros((min(self.rate, samples - done), self.channels), np.float32)

    def _note_ending(self, seconds: float) -> None:
        slack = 0.001 if self._container.format.name in ("wav", "flac") else 0.5  # codecs pad, pictures run on
        if self.promised and seconds < self.promised - slack:
            self._note(f"{self.name} is truncated: it holds {seconds:.1f} s of the {self.promised:.1f} s it declares")
        elif self._cut_short:
            self._note(f"{self.name} is truncated: it breaks off at {seconds:.1f} s")
        elif self._bad_packets:
            self._note(f"{self.name} is damaged or truncated: {self._bad_packets} of its packets could not be decoded")

    def _note(self, text: str) -> None:
        if text not in self._notes:
            self._notes.append(text)

    def _empty(self) -> LiveAibError:
        return LiveAibError(f"{self.name} is empty: give a recording")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            raise LiveAibError(
                f"{self.name} is not audio, or its header is broken ({error.strerror}): "
                "give a WAV, FLAC, Ogg, MP3, M4A or video file"
            ) from None
        except InterruptedError:
            raise KeyboardInterrupt from None
        except OSError as error:
            raise LiveAibError(f"cannot read {self.name} ({error.strerror}): check the path") from None


def _descriptor(path: Path | str) -> int:
    """FFmpeg gets no name, so that it takes none for a protocol and judges the file by its content alone."""
    with FileIO(path) as file:
        return os.dup(file.fileno())


def _open(
    file: FileIO | headers.Pipe, wav: headers.WavData | None, packet_seconds: float, ignore_length: bool
) -> av.container.InputContainer:
    options = {"protocol_whitelist": "none"}  # a playlist must not make FFmpeg open other files or the network
    if wav:
        options |= {
            "ignore_length": str(int(ignore_length)),
            "max_size": str(np.clip(round(packet_seconds * wav.bytes_per_second), 1024, 1 << 20)),
            "max_probe_packets": "1",  # without these two, a live pipe is held back for seconds
            "analyzeduration": "1",
        }
    return av.open(file, "r", container_options=options)
