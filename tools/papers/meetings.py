"""Labelled recordings as the papers' experiments need them: the features of the reference speech, and a scorer."""

import sys
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from live_aib.archive.labels import read_rttm
from live_aib.audio.files import Recording
from live_aib.errors import LiveAibError
from live_aib.papers.streams import Features, extract
from live_aib.settings.papers import Stream
from tools.papers.speaker_error import SpeakerError


@dataclass(frozen=True)
class Meeting:
    name: str
    features: Features
    error: SpeakerError
    front_end_seconds: float  # CPU time of decoding, beamforming and features


def load_meetings(folder: Path, streams: Collection[Stream]) -> list[Meeting]:
    """Every NAME.rttm in `folder`, with the recording NAME.flac, NAME.wav or the like beside it."""
    references = sorted(folder.glob("*.rttm"))
    if not references:
        raise LiveAibError(f"{folder} holds no NAME.rttm; give a folder of recordings, each with its labels beside it")
    return [_load(reference, streams) for reference in references]


def _load(reference: Path, streams: Collection[Stream]) -> Meeting:
    namesakes = [path for path in reference.parent.iterdir() if path.stem == reference.stem]
    audio = [path for path in namesakes if path.is_file() and path.suffix not in (".rttm", ".uem")]
    if len(audio) != 1:
        raise LiveAibError(f"{reference} has {len(audio)} recordings of its name beside it; keep exactly one")
    recordings = list(read_rttm(reference).values())
    if len(recordings) != 1:
        raise LiveAibError(f"{reference} labels {len(recordings)} recordings; it must label exactly one")
    print(f"reading {audio[0].name}", file=sys.stderr)
    began, spans = time.process_time(), [turn[:2] for turn in recordings[0]]
    with Recording(audio) as recording:
        features = extract(recording.blocks(), recording.channels, recording.rate, streams, spans)
    if not features.speech.spans:
        raise LiveAibError(f"{reference} has no speech within the length of {audio[0].name}; check that they match")
    return Meeting(reference.stem, features, SpeakerError(recordings[0], features.speech), time.process_time() - began)
