"""One finished recording in, its events out: the one path of `live-aib diarize` and `live_aib.diarize`."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec

from live_aib.audio.files import Recording, lasting_paths
from live_aib.audio.recorder import with_gaps
from live_aib.audio.source import Block, feed
from live_aib.engine.diarizer import FILE_LATENCY, Diarizer
from live_aib.errors import LiveAibError
from live_aib.events import FORMAT, Event, SessionEnd, SessionStart
from live_aib.session.log import utc_now
from live_aib.settings.config import Config


def diarize_events(
    recording: Recording,
    config: Config,
    speech: Sequence[tuple[float, float]] | None = None,
    progress: Callable[[float], None] | None = None,
) -> Iterator[Event]:
    """The whole session, from `session_start` to `session_end`.

    `speech` is a reference segmentation for the papers' methods. `progress` is told the seconds read so far.
    """
    live = config.papers.method == "live"
    if live and speech is not None:
        raise LiveAibError("the live engine finds speech itself; a reference segmentation needs another --method")
    settings = msgspec.structs.replace(config.engine, latency=max(config.engine.latency, FILE_LATENCY))
    samples = 0

    def blocks() -> Iterator[Block]:
        nonlocal samples
        for block in recording.blocks():
            samples += len(block)
            yield block
            if progress:
                progress(samples / recording.rate)

    yield SessionStart(
        at=0.0,
        format=FORMAT,
        utc=utc_now(),
        room=config.room.room_name(),
        channels=recording.channels,
        latency=settings.latency if live else recording.duration or 0.0,
        audio=lasting_paths(recording.paths),
        audio_channels=recording.picked,
    )
    if live:
        diarizer = Diarizer(recording.channels, recording.rate, settings)
        for audio in with_gaps(blocks(), Path(recording.paths[0])):
            yield from feed(diarizer, audio)
        yield from diarizer.flush()
    else:
        from live_aib.papers.systems import diarize

        yield from diarize(blocks(), recording.channels, recording.rate, config, speech, duration=recording.duration)
    yield SessionEnd(at=samples / recording.rate)
