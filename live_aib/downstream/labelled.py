"""Writing a transcript whose segments and words have speakers."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from live_aib.downstream.exports import seglst
from live_aib.downstream.text import distinct_labels, one_line, timestamp, vtt_escape, webvtt
from live_aib.downstream.transcript import Stretch, Transcript
from live_aib.timeline import Timeline

_UNKNOWN = "unknown"
_SEARCH_CHARACTERS = 200  # how far past the previous word the next is looked for in its segment's text


def labelled_text(transcript: Transcript, timeline: Timeline, format: str, title: str) -> str:
    """JSON keeps the transcript as it is and adds speakers. The other formats cut it where the speaker changes."""
    labels = distinct_labels(timeline)
    if format == "json":
        return json.dumps(_document(transcript, labels), ensure_ascii=False) + "\n"
    cues = [(cue, labels.get(cue.speaker or "")) for segment in transcript.segments for cue in _by_speaker(segment)]
    if format == "seglst":
        return seglst(title, ((cue.start, cue.end, label or _UNKNOWN, one_line(cue.text)) for cue, label in cues))
    if format == "txt":
        return "\n".join(_paragraphs(cues))

    def markup(cue: Stretch) -> str:
        if cue.markup and format == transcript.format:
            return cue.markup
        lines = "\n".join(filter(None, map(one_line, cue.text.split("\n"))))  # a blank line would end the cue
        return vtt_escape(lines) if format == "vtt" else lines.replace("-->", "->")

    if format == "vtt":
        return webvtt((cue.start, cue.end, label, markup(cue)) for cue, label in cues)
    return "".join(
        f"{number}\n{timestamp(cue.start, ',')} --> {timestamp(cue.end, ',')}\n{_srt_prefix(label)}{markup(cue)}\n\n"
        for number, (cue, label) in enumerate(cues, 1)
    )


def _srt_prefix(label: str | None) -> str:
    """SRT has no escapes, and players obey <tags> and {\\overrides}, so those signs become their full-width twins."""
    return f"{label.translate({ord(sign): ord(sign) + 0xFEE0 for sign in '<>{}'})}: " if label else ""


def _document(transcript: Transcript, labels: dict[str, str]) -> object:
    def describe(stretch: Stretch) -> dict[str, object]:
        speaker = {"speaker": labels.get(stretch.speaker or ""), "speaker_id": stretch.speaker}
        for node in stretch.nodes:
            node.update(speaker)
        return {"start": stretch.start, "end": stretch.end, **speaker}

    segments = [
        describe(segment)
        | {"text": segment.text}
        | ({"words": [describe(word) | {"word": word.text} for word in segment.words]} if segment.words else {})
        for segment in transcript.segments
    ]
    return transcript.document if transcript.format == "json" else {"segments": segments}


def _by_speaker(segment: Stretch) -> Iterator[Stretch]:
    """The segment, cut where its words change speaker. Its own text is cut, so untimed words and punctuation stay."""
    cuts: list[tuple[int, list[Stretch]]] = []  # where in the text each run of one speaker's words begins
    position = 0
    for word in segment.words:
        spelling = word.text.strip()
        found = segment.text.find(spelling, position, position + len(spelling) + _SEARCH_CHARACTERS)
        if not cuts or (word.speaker != cuts[-1][1][0].speaker and found > 0):
            cuts.append((found if cuts else 0, []))
        cuts[-1][1].append(word)
        position = position if found < 0 else found + len(spelling)
    parts = [replace(segment, speaker=cuts[0][1][0].speaker) if cuts else segment]
    if len(cuts) > 1:
        stops = [offset for offset, _ in cuts[1:]] + [len(segment.text)]
        parts = [
            Stretch(words[0].start, words[-1].end, segment.text[offset:stop], speaker=words[0].speaker)
            for (offset, words), stop in zip(cuts, stops, strict=True)
        ]
    return (part for part in parts if one_line(part.text))


def _paragraphs(cues: list[tuple[Stretch, str | None]]) -> Iterator[str]:
    for label, run in groupby(cues, key=lambda cue: cue[1]):
        said = [cue for cue, _ in run]
        yield f"[{timestamp(said[0].start)[:-4]}] {label or _UNKNOWN}: {' '.join(one_line(c.text) for c in said)}\n"
