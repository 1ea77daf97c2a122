"""A made-up session of any length, with the growing turns and corrections of a live one, and a transcript for it."""

import random
from collections.abc import Iterator
from pathlib import Path

from live_aib.events import FORMAT, Event, Gap, Retract, SessionEnd, SessionStart, Speaker, Turn
from live_aib.session.log import SessionLog

STRIDE_SECONDS = 0.5
WORD_SECONDS = 0.4


def write_session(folder: Path, hours: float, speakers: int = 8, audio: tuple[str, ...] = ()) -> None:
    with SessionLog(folder) as log:
        for event in _events(hours * 3600, speakers, audio):
            log.append(event)


def whisper_transcript(hours: float) -> dict[str, object]:
    """Unbroken talk in segments of twelve timed words."""
    edges = [round(index * WORD_SECONDS, 2) for index in range(round(hours * 3600 / WORD_SECONDS) + 1)]
    segments = []
    for first in range(0, len(edges) - 12, 12):
        words = [{"word": f" word{i}", "start": edges[i], "end": edges[i + 1]} for i in range(first, first + 12)]
        text = "".join(str(word["word"]) for word in words)
        segments.append({"start": edges[first], "end": edges[first + 12], "text": text, "words": words})
    return {"segments": segments}


def _events(seconds: float, count: int, audio: tuple[str, ...]) -> Iterator[Event]:
    rng = random.Random(0)
    yield SessionStart(
        at=0, format=FORMAT, utc="2026-03-02T09:00:00.000+00:00", room="synthetic", channels=4, latency=1, audio=audio
    )
    speakers = [f"S{number + 1}" for number in range(count)]
    for number, speaker in enumerate(speakers):
        yield Speaker(at=0, speaker=speaker, name=None, bearing=360 * number / count)
    free_from = dict.fromkeys(speakers, 0.0)
    now, turn_id, gap_due = 0.0, 0, seconds / 2
    while now < seconds - 30:
        if now > gap_due:
            yield Gap(at=now + seconds / 50, start=now, end=now + seconds / 50, reason="paused")
            now, gap_due = now + seconds / 50 + 2, seconds
        (speaker,) = rng.choices(speakers, [1 / (rank + 1) for rank in range(count)])
        start = round(max(free_from[speaker], now + rng.gauss(0.1, 0.6)), 2)
        end = round(start + min(25, 0.2 + rng.lognormvariate(0, 1.1)), 2)
        turn_id += 1
        for stride in range(1, int((end - start) / STRIDE_SECONDS) + 1):
            at = start + stride * STRIDE_SECONDS
            yield Turn(at=at, id=turn_id, speaker=speaker, start=start, end=at, open=True)
        now = max(now, end)
        yield Turn(at=now, id=turn_id, speaker=speaker, start=start, end=end, open=False)
        free_from[speaker] = end + 0.2
        if rng.random() < 0.03:
            yield Retract(at=now, id=turn_id)
    yield SessionEnd(at=seconds)
