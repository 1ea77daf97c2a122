"""The public functions and timeline. Each imports what it needs when called, so that loading a session is quick."""

from __future__ import annotations

import asyncio
import os
import warnings
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

import msgspec

from live_aib import timeline
from live_aib.downstream.exports import export_text
from live_aib.downstream.formats import EXPORTS, format_of
from live_aib.downstream.recording import audio_paths
from live_aib.downstream.text import distinct_labels, write_text
from live_aib.errors import LiveAibError
from live_aib.events import Event
from live_aib.extras import require
from live_aib.session.log import read_events
from live_aib.session.naming import name_event

if TYPE_CHECKING:
    from pyannote.core import Annotation

    from live_aib.audio.source import Source
    from live_aib.settings.config import Config

AnyPath = str | os.PathLike[str]


class Timeline(timeline.Timeline):
    """Who spoke when: a fold over events, which can also be loaded, converted and exported."""

    def __init__(self, events: Iterable[Event] = (), *, title: str = "meeting", folder: AnyPath = ".") -> None:
        super().__init__(events)
        self.title = title  # the recording's name in RTTM, SegLST and pyannote
        self.folder = Path(folder).absolute()  # which the paths of the audio are relative to

    def __repr__(self) -> str:
        return f"<Timeline {self.title!r}: {self.duration:.1f} s, {len(self.speakers)} speakers>"

    @classmethod
    def load(cls, folder: AnyPath) -> Self:
        """A session as far as it is written, whether it is running, finished or was cut short."""
        return cls(read_events(Path(folder)), title=Path(folder).resolve().name, folder=folder)

    @property
    def audio(self) -> list[Path]:
        """The recording's files, if there are any."""
        return audio_paths(self.folder, self.start)

    def name(self, speaker: str, name: str) -> None:
        """Name a speaker in this timeline and its exports. A session's folder is not changed."""
        self.apply(name_event(self, speaker, name))

    def export(self, format: str) -> str:
        """The turns as text in one of the formats of `live-aib export`."""
        return export_text(self, format, self.title)

    def save(self, path: AnyPath, format: str | None = None) -> None:
        """Write an export to a file, by default in the format that its ending names."""
        format = format or format_of(Path(path), EXPORTS)
        if format is None:
            raise LiveAibError(f"the ending of {path} names no format; give one of {', '.join(EXPORTS)}")
        write_text(self.export(format), Path(path), inputs=self.audio)

    def export_audio(
        self, folder: AnyPath, *, clips: bool = False, progress: Callable[[float], None] = lambda _: None
    ) -> list[Path]:
        """Write each speaker's beamformed track, or with `clips` each turn, and list the files."""
        from live_aib.downstream.voices import export_voices

        return export_voices(self, self.folder, Path(folder), clips=clips, progress=progress)

    def to_annotation(self) -> Annotation:
        """The turns for pyannote, labelled with names where speakers have them."""
        with require("pyannote"):
            from pyannote.core import Annotation, Segment

        labels = distinct_labels(self)
        records = (
            (Segment(turn.start, turn.end), turn.id, labels.get(turn.speaker, turn.speaker)) for turn in self.turns
        )
        return Annotation.from_records(records, uri=self.title)


def diarize(
    audio: AnyPath | Sequence[AnyPath],
    *,
    method: str | None = None,
    speech: Sequence[tuple[float, float]] | None = None,
    config: AnyPath | None = None,
    **settings: object,
) -> Timeline:
    """Diarize a finished recording: one file, or one for each microphone of an array. Nothing is written.

    `speech` is a reference segmentation for the papers' methods. `settings` are those of `config.toml`.
    """
    from live_aib.archive.recording import diarize_events
    from live_aib.audio.files import Recording

    paths = _paths(audio)
    loaded = _config(config, settings | ({"method": method} if method else {}))
    with Recording(paths, loaded.input.channels) as recording:
        result = Timeline(diarize_events(recording, loaded, speech), title=Path(paths[0]).stem)
    _warn(recording.notes)
    return result


def listen(*, config: AnyPath | None = None, **settings: object) -> AsyncGenerator[Event]:
    """The events of a microphone array, as they happen, until the iterator is closed."""
    from live_aib.audio.capture import Microphone

    loaded = _config(config, settings)
    return _events(Microphone(loaded.input), loaded)


def replay(
    audio: AnyPath | Sequence[AnyPath], *, speed: float | None = 1.0, config: AnyPath | None = None, **settings: object
) -> AsyncGenerator[Event]:
    """The events of a recording, played at `speed` times real time, or for None as fast as possible."""
    from live_aib.audio.replay import Replay

    if speed is not None and not speed > 0:
        raise LiveAibError(f"speed must be above 0, or None for as fast as possible, not {speed}")
    loaded = _config(config, settings)
    return _events(Replay(_paths(audio), loaded.input, speed), loaded)


async def _events(source: Source, config: Config) -> AsyncGenerator[Event]:
    from live_aib.audio.source import feed
    from live_aib.engine.diarizer import Diarizer, warm_up

    await asyncio.to_thread(warm_up, config.engine)  # before the device opens, so that compiling costs no audio
    async with source:
        settings = msgspec.structs.replace(config.engine, geometry=config.engine.geometry or source.geometry)
        diarizer = Diarizer(source.channels, source.rate, settings)
        async for audio in source:
            for event in await asyncio.to_thread(feed, diarizer, audio):
                yield event
        for event in await asyncio.to_thread(diarizer.flush):
            yield event
    _warn(source.notes)


def _paths(audio: AnyPath | Sequence[AnyPath]) -> list[str]:
    return [os.fspath(path) for path in ([audio] if isinstance(audio, str | os.PathLike) else audio)]


def _config(path: AnyPath | None, settings: dict[str, object]) -> Config:
    """The file's settings with `settings` on top, each put in the table that has it."""
    from live_aib.settings.config import Config, load_config

    defaults = Config()
    tables = {"engine": defaults.engine, "input": defaults.input, "papers": defaults.papers}
    overrides: dict[str, dict[str, object]] = {}
    for name, value in settings.items():
        table = next((table for table, struct in tables.items() if name in struct.__struct_fields__), None)
        if table is None or name == "record":  # nothing is written from Python
            raise LiveAibError(f"there is no setting {name!r} here; config.toml describes each setting")
        overrides.setdefault(table, {})[name] = value
    return load_config(Path(path) if path else None, overrides)


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=3)
