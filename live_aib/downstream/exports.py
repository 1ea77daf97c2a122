"""A timeline as text, in the formats of other tools. Each has one entry for each turn."""

import csv
import io
import json
from collections.abc import Callable, Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import SubElement

from live_aib.downstream.document import standalone_page
from live_aib.downstream.text import distinct_labels, milliseconds, one_line, vtt_escape, webvtt
from live_aib.errors import LiveAibError
from live_aib.session.rttm import rttm_text
from live_aib.timeline import Timeline


def export_text(timeline: Timeline, format: str, title: str) -> str:
    """`title` is what the formats that name their recording call it."""
    if format not in WRITERS:
        raise LiveAibError(f"there is no format {format!r}; choose one of {', '.join(WRITERS)}")
    return WRITERS[format](timeline, title)


def _spans(timeline: Timeline) -> Iterator[tuple[float, float, str]]:
    """(start, end, label) in whole milliseconds. A turn that this leaves empty is one that ELAN and Praat refuse."""
    labels = distinct_labels(timeline)
    for turn in timeline.turns:
        start, end = round(turn.start, 3), round(turn.end, 3)
        if end > start:
            yield start, end, labels.get(turn.speaker, turn.speaker)


def _tiers(timeline: Timeline) -> dict[str, list[tuple[float, float]]]:
    tiers: dict[str, list[tuple[float, float]]] = {}
    for start, end, label in _spans(timeline):
        tiers.setdefault(label, []).append((start, end))
    return tiers


def _json(timeline: Timeline, title: str) -> str:
    document = {
        "title": title,
        "session": timeline.start.session if timeline.start else None,
        "utc": timeline.start.utc if timeline.start else None,
        "duration": timeline.duration,
        "finished": timeline.finished,
        "speakers": [
            {
                "speaker": speaker,
                "name": timeline.names.get(speaker),
                "talk_time": round(timeline.talk_times[speaker], 3),
                "bearing": timeline.bearings.get(speaker),
            }
            for speaker in timeline.speakers
        ],
        "turns": [
            {
                "id": turn.id,
                "speaker": turn.speaker,
                "name": timeline.names.get(turn.speaker),
                "start": round(turn.start, 3),
                "end": round(turn.end, 3),
            }
            for turn in timeline.turns
        ],
        "gaps": [{"start": gap.start, "end": gap.end, "reason": gap.reason} for gap in timeline.gaps],
    }
    return json.dumps(document, ensure_ascii=False, indent=1) + "\n"


def _csv(timeline: Timeline, title: str) -> str:
    names = {speaker: _not_a_formula(one_line(name)) for speaker, name in timeline.names.items()}
    table = io.StringIO()
    writer = csv.writer(table, quoting=csv.QUOTE_NONNUMERIC)
    table.write("id,speaker,name,start,end,duration\r\n")
    for turn in timeline.turns:
        start, end = round(turn.start, 3), round(turn.end, 3)
        writer.writerow((turn.id, turn.speaker, names.get(turn.speaker, ""), start, end, round(end - start, 3)))
    text = table.getvalue()
    return text if text.isascii() else "\ufeff" + text  # without the mark, Excel does not read UTF-8


def _not_a_formula(cell: str) -> str:
    return "'" + cell if cell.startswith(("=", "+", "-", "@")) else cell


def _vtt(timeline: Timeline, title: str) -> str:
    return webvtt((start, end, label, vtt_escape(label)) for start, end, label in _spans(timeline))


def _audacity(timeline: Timeline, title: str) -> str:
    return "".join(f"{start:.6f}\t{end:.6f}\t{label}\n" for start, end, label in _spans(timeline))


def _eaf(timeline: Timeline, title: str) -> str:
    date = timeline.start.utc if timeline.start else "1970-01-01T00:00:00Z"
    root = ElementTree.Element("ANNOTATION_DOCUMENT", AUTHOR="live-aib", DATE=date, FORMAT="3.0", VERSION="3.0")
    root.set("xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance")
    root.set("xsi:noNamespaceSchemaLocation", "http://www.mpi.nl/tools/elan/EAFv3.0.xsd")
    SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    order = SubElement(root, "TIME_ORDER")
    tiers: dict[str, ElementTree.Element] = {}
    slots = []
    for number, (start, end, label) in enumerate(_spans(timeline), 1):
        if label not in tiers:
            tiers[label] = SubElement(root, "TIER", TIER_ID=label, PARTICIPANT=label, LINGUISTIC_TYPE_REF="turn")
        first, last = f"ts{2 * number - 1}", f"ts{2 * number}"
        slots += [(milliseconds(start), first), (milliseconds(end), last)]
        references = {"ANNOTATION_ID": f"a{number}", "TIME_SLOT_REF1": first, "TIME_SLOT_REF2": last}
        annotation = SubElement(SubElement(tiers[label], "ANNOTATION"), "ALIGNABLE_ANNOTATION", references)
        SubElement(annotation, "ANNOTATION_VALUE").text = label
    for time, slot in sorted(slots):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=str(time))
    SubElement(root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="turn", TIME_ALIGNABLE="true", GRAPHIC_REFERENCES="false")
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"


def _textgrid(timeline: Timeline, title: str) -> str:
    tiers = _tiers(timeline) or {"speech": []}  # Praat cannot open a grid without a tier or without a length
    length = max(0.001, round(timeline.duration, 3), *(spans[-1][1] for spans in tiers.values() if spans))
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0", f"xmax = {length}"]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for tier, (label, spans) in enumerate(tiers.items(), 1):
        quoted = '"' + label.replace('"', '""') + '"'
        intervals = list(_with_blanks(spans, length))
        lines += [f"    item [{tier}]:", '        class = "IntervalTier"', f"        name = {quoted}"]
        lines += ["        xmin = 0", f"        xmax = {length}", f"        intervals: size = {len(intervals)}"]
        for number, (start, end, spoken) in enumerate(intervals, 1):
            lines += [f"        intervals [{number}]:", f"            xmin = {start}", f"            xmax = {end}"]
            lines.append("            text = " + (quoted if spoken else '""'))
    return " \n".join(lines) + " \n"  # Praat ends each line with a space, and some readers count on it


def _with_blanks(spans: list[tuple[float, float]], length: float) -> Iterator[tuple[float, float, bool]]:
    """Intervals (start, end, spoken) that cover a tier from 0 to `length`."""
    position = 0.0
    for start, end in spans:
        if start > position:
            yield position, start, False
        yield start, end, True
        position = end
    if length > position:
        yield position, length, False


def _seglst(timeline: Timeline, title: str) -> str:
    return seglst(title, ((start, end, label, "") for start, end, label in _spans(timeline)))


def seglst(title: str, segments: Iterator[tuple[float, float, str, str]]) -> str:
    """A SegLST file of segments (start, end, speaker, words)."""
    entries = [
        {"session_id": title, "speaker": speaker, "start_time": start, "end_time": end, "words": words}
        for start, end, speaker, words in segments
    ]
    return json.dumps(entries, ensure_ascii=False, indent=1) + "\n"


WRITERS: dict[str, Callable[[Timeline, str], str]] = {
    "rttm": rttm_text,
    "json": _json,
    "csv": _csv,
    "vtt": _vtt,
    "audacity": _audacity,
    "eaf": _eaf,
    "textgrid": _textgrid,
    "seglst": _seglst,
    "html": standalone_page,
}
