"""Reading a recogniser's transcript: the JSON of Whisper and its ports, SRT or WebVTT."""

import html
import json
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import msgspec
import webvtt
from msgspec import Meta, Struct

from live_aib.errors import LiveAibError

MAX_MEGABYTES = 200  # eight hours with word times are about 15

_PAUSE_SECONDS, _PHRASE_SECONDS = 1.5, 7.0
_SENTENCE_ENDS = tuple(".?!\u3002\uff1f\uff01")
_TAG = re.compile(r"</?(?:[bciuv]|font|lang|ruby|rt)(?:[. ][^<>]{0,1000})?>", re.IGNORECASE)
_VOICE_TAG = re.compile(r"</?v(?:[. ][^<>]{0,1000})?>")
_CLASS_TAG = re.compile(r"</?c(?:\.[^<>]{0,1000})?>")
_WORD_TIME = re.compile(r"<((?:\d{1,4}:)?\d\d:\d\d\.\d{3})>")
_TIMING_WITH_TEXT = re.compile(r"^(?=.*-->).*\n(?!\n)", re.MULTILINE)
_SPECIAL_TOKEN = re.compile(r"\[_\w+\]|<\|.*\|>")


@dataclass
class Stretch:
    """Timed text: a word, or a segment with its words where the transcript times them."""

    start: float
    end: float
    text: str
    nodes: list[dict[str, Any]] = field(default_factory=list)  # the JSON objects that it was read from
    words: list["Stretch"] = field(default_factory=list)
    markup: str | None = None  # a subtitle's text as it was written
    speaker: str | None = None


@dataclass
class Transcript:
    format: str  # "json", "srt" or "vtt"
    segments: list[Stretch]
    document: object = None  # the JSON as it was read, of which the stretches' nodes are parts


def read_transcript(path: Path) -> Transcript:
    """The format is told by the content. `-` is standard input."""
    text = "\n".join(line.rstrip() for line in _read_text(path).strip().split("\n"))
    if not text:
        raise LiveAibError(f"{path} is empty; transcribe the audio again")
    try:
        if text.startswith(("{", "[")):
            document = json.loads(text)
            return Transcript("json", _json_segments(document), document)
        format = "vtt" if text.startswith("WEBVTT") else "srt"
        return Transcript(format, _cues(text, format))
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise LiveAibError(f"cannot read {path} as Whisper's JSON, SRT or WebVTT: {error}") from None


def _read_text(path: Path) -> str:
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            data = file.read(MAX_MEGABYTES * 1_000_000 + 1)
        if len(data) > MAX_MEGABYTES * 1_000_000:
            raise LiveAibError(f"{path} is over {MAX_MEGABYTES} MB; give the transcript, not the recording")
        return re.sub(r"\r+\n?", "\n", data.decode(json.detect_encoding(data)))
    except OSError as error:
        raise LiveAibError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise LiveAibError(f"{path} is not UTF-8 or UTF-16 text (byte {error.start}); save it as UTF-8") from None


# Subtitles


def _cues(text: str, format: str) -> list[Stretch]:
    try:
        captions = [cue for cue in webvtt.from_buffer(text.split("\n"), format=format).captions if cue.lines]
    except (webvtt.errors.MalformedFileError, webvtt.errors.MalformedCaptionError):
        raise ValueError("it starts with neither a brace, nor a numbered cue, nor WEBVTT") from None
    # The library passes over cues that it cannot parse, which would lose their words without a sign.
    if (unread := len(_TIMING_WITH_TEXT.findall(text)) - len(captions)) > 0:
        example = "00:01:02,345" if format == "srt" else "00:01:02.345"
        raise ValueError(f"{unread} of its lines with --> are not two times such as {example} at the head of a cue")
    return [_cue(_seconds(cue.start), _seconds(cue.end), cue.raw_text, format) for cue in captions]


def _cue(start: float, end: float, markup: str, format: str) -> Stretch:
    """The library gives WebVTT's `markup` for either format."""
    plain = _TAG.sub("", markup)  # only known tags: recognisers do not escape the < of "x < 5"
    pieces = _WORD_TIME.split(plain)
    texts = [html.unescape(text) for text in pieces[::2]]
    times = [start, *map(_seconds, pieces[1::2]), end]
    words = [Stretch(times[index], times[index + 1], text) for index, text in enumerate(texts) if text.strip()]
    own = _VOICE_TAG.sub("", markup) if format == "vtt" else html.unescape(_CLASS_TAG.sub("", markup))
    return Stretch(start, end, "".join(texts), words=words if len(texts) > 1 else [], markup=own.strip())


def _seconds(timestamp: str) -> float:
    return round(sum(float(part) * 60.0**place for place, part in enumerate(reversed(timestamp.split(":")))), 3)


# JSON

_Time = Annotated[float, Meta(ge=-1e3, le=1e12)]


class _Offsets(Struct):
    start: _Time = msgspec.field(name="from")
    end: _Time = msgspec.field(name="to")


class _Entry(Struct):
    """A segment, word or token, in any of the ways that recognisers give its text and times."""

    text: str | None = None
    word: str | None = None
    start: _Time | None = None
    end: _Time | None = None
    offsets: _Offsets | None = None  # whisper.cpp, in milliseconds
    timestamp: tuple[_Time | None, _Time | None] | None = None  # transformers
    words: list[dict[str, Any]] | None = None
    tokens: list[dict[str, Any] | int] | None = None


def _json_segments(document: Any) -> list[Stretch]:
    lists = {"segments": document} if isinstance(document, list) else document
    key = next((key for key in ("segments", "transcription", "chunks", "words") if lists.get(key) is not None), None)
    if key is None:
        raise ValueError('it has no "segments", "transcription", "chunks" or "words"; ask the recogniser for times')
    segments = [_segment(node, f"entry {number} of {key}") for number, node in enumerate(_nodes(lists[key]), 1)]
    if key == "words" or (key == "chunks" and not any(" " in chunk.text.strip() for chunk in segments)):
        return _phrases(segments)
    if key == "segments" and segments and lists.get("words"):  # OpenAI's service lists the words apart
        index = 0
        for word in _words(_nodes(lists["words"])):
            while index + 1 < len(segments) and (word.start + word.end) / 2 >= segments[index + 1].start:
                index += 1
            segments[index].words.append(word)
    return segments


def _phrases(words: list[Stretch]) -> list[Stretch]:
    """Segments for a transcript that has only words. One ends with a sentence, at a pause, or when it gets long."""
    runs: list[list[Stretch]] = []
    for word in words:
        if (
            not runs
            or runs[-1][-1].text.rstrip().endswith(_SENTENCE_ENDS)
            or word.start - runs[-1][-1].end > _PAUSE_SECONDS
            or word.start - runs[-1][0].start > _PHRASE_SECONDS
        ):
            runs.append([])
        runs[-1].append(word)
    space = "" if any(word.text.startswith(" ") for word in words) else " "  # unless the words bring their own
    return [Stretch(run[0].start, run[-1].end, space.join(word.text for word in run), words=run) for run in runs]


def _nodes(value: object) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(node, dict) for node in value):
        raise ValueError("its segments and words must be lists of objects")
    return value


def _segment(node: dict[str, Any], place: str) -> Stretch:
    try:
        entry = msgspec.convert(node, _Entry, strict=False)
        segment = _stretch(entry, node)
        if segment is None:
            raise ValueError("it lacks its text or its times")
        if entry.words:
            segment.words = _words(node["words"])
        elif entry.tokens and isinstance(entry.tokens[0], dict):
            segment.words = _joined(_words(_nodes(node["tokens"])))
    except (ValueError, msgspec.ValidationError) as error:
        raise ValueError(f"{place}: {error}") from None
    return segment


def _words(nodes: list[dict[str, Any]]) -> list[Stretch]:
    """Those with times. WhisperX leaves numbers without."""
    words = (_stretch(msgspec.convert(node, _Entry, strict=False), node) for node in nodes)
    return [word for word in words if word and not _SPECIAL_TOKEN.fullmatch(word.text)]


def _stretch(entry: _Entry, node: dict[str, Any]) -> Stretch | None:
    start, end = entry.start, entry.end
    if entry.offsets:
        start, end = entry.offsets.start / 1000, entry.offsets.end / 1000
    elif entry.timestamp:
        start, end = entry.timestamp
        end = start if end is None else end  # cut off by the end of the audio
    text = entry.text if entry.word is None else entry.word
    return None if start is None or end is None or text is None else Stretch(start, max(start, end), text, [node])


def _joined(tokens: list[Stretch]) -> list[Stretch]:
    """Words from whisper.cpp's tokens: one starts at a space, or at any token in a script without spaces."""
    words: list[Stretch] = []
    for token in tokens:
        if words and not re.match(r"\s|[\u0e00-\u0eff\u3040-\u9fff]", token.text):
            words[-1].text += token.text
            words[-1].nodes += token.nodes
            if any(character.isalnum() for character in token.text):  # punctuation is timed into the next pause
                words[-1].end = max(words[-1].end, token.end)
        else:
            words.append(token)
    return words
