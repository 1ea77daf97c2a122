"""Each speaker's sound as files for a recogniser: mono, 16 kHz, 16 bits."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from live_aib.downstream.beams import beamform, sample_span
from live_aib.downstream.recording import open_recording
from live_aib.downstream.sound import resampled, wav_header
from live_aib.errors import LiveAibError
from live_aib.events import Turn
from live_aib.kernels.jit import Floats
from live_aib.kernels.spectra import RATE
from live_aib.timeline import Timeline

_MAX_TRACK_HOURS = 37  # WAV's 4 GB
_PEAK = 0.9 * 32767
_STEM_BYTES = 100

Piece = tuple[Turn, int, Floats]


def export_voices(
    timeline: Timeline, folder: Path, out: Path, *, clips: bool, progress: Callable[[float], None] = lambda _: None
) -> list[Path]:
    """Write a track for each speaker on the meeting's clock, or with `clips` a file for each turn, and list them.

    `folder` is the session's. `progress` is told how many seconds of the meeting are done.
    """
    turns = timeline.turns
    length = max(timeline.duration, max((turn.end for turn in turns), default=0))
    if not clips and length > _MAX_TRACK_HOURS * 3600:
        raise LiveAibError(f"a WAV track holds at most {_MAX_TRACK_HOURS} hours; export this session as clips")
    written: dict[Path, None] = {}
    try:
        with open_recording(folder, timeline.start) as recording:
            out.mkdir(parents=True, exist_ok=True)
            pieces = beamform(resampled(recording, RATE), recording.channels, turns)
            for turn, first, sound in _normalised(pieces, out, progress):
                stem = _stem(timeline, turn.speaker)
                path = out / stem / f"{turn.start:09.3f}-{turn.end:09.3f}.wav" if clips else out / f"{stem}.wav"
                start, end = sample_span(turn) if clips else (0, round(length * RATE))
                header = wav_header(end - start, RATE)
                path.parent.mkdir(exist_ok=True)
                with path.open("r+b" if path in written else "wb") as file:
                    file.write(header)
                    file.truncate(len(header) + 2 * (end - start))  # silence costs no time, and on most disks no space
                    file.seek(len(header) + 2 * (first - start))
                    file.write(sound.round().astype("<i2").tobytes())
                written[path] = None
    except OSError as error:
        raise LiveAibError(f"cannot write to {out}: {error.strerror}; give another folder") from None
    return list(written)


def _normalised(pieces: Iterable[Piece], scratch: Path, progress: Callable[[float], None]) -> Iterator[Piece]:
    """The pieces with one gain for each speaker. Their peaks are known only at the end, so they wait on disk."""
    peaks: defaultdict[str, float] = defaultdict(lambda: 1e-9)
    places = []
    with tempfile.TemporaryFile(dir=scratch) as spool:
        for turn, first, sound in pieces:
            peaks[turn.speaker] = max(peaks[turn.speaker], float(np.abs(sound).max()))
            places.append((turn, first, spool.write(sound.astype(np.float32).tobytes())))
            progress(first / RATE)
        spool.seek(0)
        for turn, first, size in places:
            yield turn, first, np.frombuffer(spool.read(size), np.float32) * (_PEAK / peaks[turn.speaker])


def _stem(timeline: Timeline, speaker: str) -> str:
    """A file name that any system and shell takes: the id, then the name's letters and digits."""
    stem = re.sub(r"\W+", "-", f"{speaker} {timeline.names.get(speaker, '')}")
    return stem.encode()[:_STEM_BYTES].decode(errors="ignore").strip("-")
