"""Names and times as the text formats can hold them, and writing such text."""

import html
import re
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from live_aib.errors import LiveAibError
from live_aib.session.log import EVENTS
from live_aib.timeline import Timeline

# Control characters would end a line, steer a terminal or make XML invalid.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]+")


def one_line(text: str) -> str:
    """`text` with a space for each run of control characters, and none at its ends."""
    return _CONTROLS.sub(" ", text).strip()


def distinct_labels(timeline: Timeline) -> dict[str, str]:
    """A different one-line label for each speaker: the name, with the id added where names are alike, or the id."""
    labels = {speaker: one_line(timeline.label(speaker)) or speaker for speaker in timeline.speakers}
    while True:
        counts = Counter(tuple(label.split()) for label in labels.values())  # WebVTT folds white space
        alike = [speaker for speaker, label in labels.items() if counts[tuple(label.split())] > 1 and label != speaker]
        if not alike:
            return labels
        for speaker in alike:
            labels[speaker] += f" ({speaker})"


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def timestamp(seconds: float, decimal_mark: str = ".") -> str:
    """As in 01:02:03.456."""
    minutes, rest = divmod(milliseconds(max(0.0, seconds)), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest // 1000:02}{decimal_mark}{rest % 1000:03}"


def vtt_escape(text: str) -> str:
    return html.escape(text, quote=False)


def webvtt(cues: Iterable[tuple[float, float, str | None, str]]) -> str:
    """A WebVTT file of cues (start, end, voice or None, text in WebVTT's markup)."""
    blocks = ["WEBVTT\n"]
    for start, end, voice, markup in cues:
        span = f"<v {vtt_escape(voice)}>".replace("-->", "-- >") if voice else ""  # an arrow would start a cue
        blocks.append(f"{timestamp(start)} --> {timestamp(end)}\n{span}{markup}\n")
    return "\n".join(blocks)


def write_text(text: str, out: Path | None, *, inputs: Iterable[Path] = ()) -> None:
    """Write UTF-8 to `out`, or to standard output. A session's log and the `inputs` are never written over."""
    data = text.encode(errors="replace")
    if out is None or str(out) == "-":
        sys.stdout.buffer.write(data)
        return
    if out.resolve().name == EVENTS or any(out.exists() and path.exists() and out.samefile(path) for path in inputs):
        raise LiveAibError(f"writing {out} would destroy an original; give another file")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(data)
    except OSError as error:
        raise LiveAibError(f"cannot write {out}: {error.strerror}; give another file") from None
