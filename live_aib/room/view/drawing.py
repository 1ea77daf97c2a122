"""The board as lines of styled text.

rich's tables and panels take milliseconds a frame, about as much as the engine. These lines are laid out directly.
"""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np
from rich.cells import cell_len

from live_aib.events import Gap, Turn
from live_aib.room.status import Status
from live_aib.room.view.board import MEMORY_SECONDS, Board
from live_aib.room.view.text import clock, fit, printable

Piece = tuple[str, str]  # text, and its style in rich's words
Line = list[Piece]

# Of the 256 that terminals share; mid-bright, so that they stand on a dark or a light background.
_COLOURS = (39, 208, 41, 205, 178, 135, 44, 203, 106, 69, 173, 170, 72, 137, 111, 168)
_FAINT, _GOOD, _WARNING, _BAD = "color(244)", "color(41)", "color(178)", "bold color(203)"
_CELLS = " ▌▐█"  # by a cell's two halves, as bits
_METER = "▁▂▃▄▅▆▇█"
_METER_FLOOR_DB, _METER_STEP_DB = -75, 9
_MAX_THICKNESS = 2  # rows for a lane, where the screen has room
_ARROWS = "→↗↑↖←↙↓↘"


def draw_live(board: Board, status: Status, notices: Sequence[str], width: int, height: int) -> list[Line]:
    """One screenful: a second for each cell of the lanes."""
    timeline = board.timeline
    speaking = [] if status.offline or status.paused else sorted(timeline.speaking, key=_number)
    now = max(timeline.duration, status.seconds - (timeline.start.latency if timeline.start else 0))
    head = [_title(status, max(now, status.seconds), width), [], _now_line(board, status, speaking), []]
    foot = [*_inputs(board, status), _health(board, status)]
    foot += [[(f" {printable(notice)}", _WARNING)] for notice in notices]
    foot = [[(" " + "─" * (width - 2), _FAINT)], *foot]
    rows = height - len(head) - len(foot) - 1
    if rows < len(timeline.speakers):  # lanes matter more than air
        head, rows = [line for line in head if line], rows + 2
    shown = _most_recent(board, rows)
    table = _Table(board, shown, width)
    cells = min(table.cells, MEMORY_SECONDS)
    start = math.ceil(now) - cells
    lanes = table.rows(board.recent_turns.values(), board.recent_gaps, start, 1.0, speaking)
    if (thickness := min(_MAX_THICKNESS, (rows + 1) // max(1, len(lanes)) - 1)) > 0:
        lanes = [line for lane in lanes for line in ([], lane, *[table.lane_only(lane)] * (thickness - 1))][1:]
    if hidden := len(timeline.speakers) - len(shown):
        lanes.append([(f"   and {hidden} more", _FAINT)])
    body = [*head, *lanes, table.axis(start, 1.0) if shown else []]
    body += [[]] * (height - len(body) - len(foot))
    return [_crop(line, width) for line in (body + foot)[:height]]


def draw_summary(board: Board, width: int) -> list[Line]:
    """The whole meeting, to leave in the terminal."""
    timeline = board.timeline
    table = _Table(board, timeline.speakers, width)
    cell_seconds = max(timeline.duration, 1.0) / table.cells
    lines = [*table.rows(timeline.turns, timeline.gaps, 0.0, cell_seconds, []), table.axis(0.0, cell_seconds)]
    return [_crop(line, width) for line in lines] if timeline.speakers else []


class _Table:
    """A row for each speaker: name, bearing, lane, talk time and share."""

    def __init__(self, board: Board, speakers: Sequence[str], width: int) -> None:
        self._timeline, self._speakers = board.timeline, speakers
        self._labels = [_label(board, speaker) for speaker in speakers]
        self._label_width = min(max(map(cell_len, self._labels), default=2), max(4, width // 5))
        self._with_bearings = bool(board.timeline.bearings) and width >= 50
        self._left = 4 + self._label_width + 7 * self._with_bearings
        self._time_width = max(5, len(clock(max(board.timeline.talk_times.values(), default=0))))
        self.cells = max(1, min(width - self._left - self._time_width - 7, MEMORY_SECONDS))

    def rows(
        self, turns: Iterable[Turn], gaps: Iterable[Gap], start: float, cell_seconds: float, speaking: Sequence[str]
    ) -> list[Line]:
        spans: dict[str, list[Turn]] = {speaker: [] for speaker in self._speakers}
        for turn in turns:
            if turn.end > start and turn.speaker in spans:
                spans[turn.speaker].append(turn)
        lost = self._halves([gap for gap in gaps if gap.end > start], start, cell_seconds)
        background = "".join("░" if left or right else "·" for left, right in zip(lost[::2], lost[1::2], strict=True))
        total = sum(self._timeline.talk_times.values()) or 1.0
        rows = []
        for speaker, label in zip(self._speakers, self._labels, strict=True):
            colour, seconds, speaks = _colour(speaker), self._timeline.talk_times[speaker], speaker in speaking
            row = [
                (f" {'●' if speaks else ' '} {fit(label, self._label_width)} ", f"bold {colour}" if speaks else colour)
            ]
            if self._with_bearings:
                row.append((_bearing(self._timeline.bearings.get(speaker)), _FAINT))
            row += _lane(self._halves(spans[speaker], start, cell_seconds), background, colour)
            rows.append([*row, (f" {clock(seconds):>{self._time_width}}", ""), (f" {seconds / total:4.0%}", _FAINT)])
        return rows

    def lane_only(self, row: Line) -> Line:
        """The blocks of `row` once more, to make its lane thicker."""
        lane = row[1 + self._with_bearings : -2]
        return [(" " * self._left, ""), *[(text.replace("·", " "), style) for text, style in lane]]

    def axis(self, start: float, cell_seconds: float) -> Line:
        steps = (5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)
        step = next((s for s in steps if s >= 12 * cell_seconds), 3600 * math.ceil(cell_seconds / 300))
        text = ""
        for tick in range(max(0, math.ceil(start / step) * step), math.ceil(start + self.cells * cell_seconds), step):
            text = text.ljust(round((tick - start) / cell_seconds)) + f"╵{clock(tick)}"
        return [(" " * self._left + text, _FAINT)]

    def _halves(self, spans: Iterable[Turn | Gap], start: float, cell_seconds: float) -> bytearray:
        """1 for each half of a cell that a span covers. Even the shortest span shows."""
        halves = bytearray(2 * self.cells)
        for span in spans:
            first = min(len(halves) - 1, max(0, round(2 * (span.start - start) / cell_seconds)))
            last = min(len(halves), max(first + 1, round(2 * (span.end - start) / cell_seconds)))
            halves[first:last] = b"\1" * (last - first)
        return halves


def _lane(halves: bytearray, background: str, colour: str) -> Line:
    if not any(halves):
        return [(background, _FAINT)]
    pairs = zip(halves[::2], halves[1::2], background, strict=True)
    text = "".join([_CELLS[left + 2 * right] if left or right else empty for left, right, empty in pairs])
    return [(run, _FAINT if run[0] in "·░" else colour) for run in re.findall("[·░]+|[^·░]+", text)]


def _title(status: Status, seconds: float, width: int) -> Line:
    right: Line = [(f"{clock(seconds)} ", "bold")]
    if status.progress is not None:
        cells = width // 5
        done = round(cells * status.progress)
        right = [("━" * done, _GOOD), ("─" * (cells - done) + f" {status.progress:4.0%}  ", _FAINT), *right]
    room = fit(printable(status.room), width - 11 - sum(len(text) for text, _ in right))
    return [(" live-aib ", _FAINT), (room + " ", "bold"), *right]


def _now_line(board: Board, status: Status, speaking: Sequence[str]) -> Line:
    if status.offline:
        return [("   ", ""), (" OFFLINE ", f"reverse {_BAD}"), ("  waiting for the room", _FAINT)]
    if status.paused:
        return [("   ", ""), (" PAUSED ", f"bold reverse {_WARNING}"), ("  nothing is heard or recorded", _FAINT)]
    line = [("   ", "")]
    for speaker in speaking:
        label = _label(board, speaker)
        line += [(f"  {fit(label, min(cell_len(label), 30))}  ", f"bold reverse {_colour(speaker)}"), ("  ", "")]
    quiet = "Nobody is speaking" if board.timeline.speakers else "Listening for the first speaker"
    return [*line, (("speaks", "speak")[len(speaking) > 1] if speaking else quiet, _FAINT)]


def _inputs(board: Board, status: Status) -> list[Line]:
    line = []
    if status.block is not None and len(status.block):
        levels = np.nan_to_num(20 * np.log10(status.block[-2048:].std(axis=0) + 1e-9), nan=-200)
        steps = np.clip((levels - _METER_FLOOR_DB) // _METER_STEP_DB, 0, len(_METER) - 1).astype(int).tolist()
        space = " " * (len(steps) <= 16)
        for faulty, channels in groupby(enumerate(steps), lambda item: item[0] in board.verdicts):
            line.append(("".join(_METER[step] + space for _, step in channels), _BAD if faulty else _GOOD))
        line.append((f" {max(-99.0, levels.max()):3.0f} dB  ", _FAINT))
    for verdict in sorted(set(board.verdicts.values())):
        numbers = ",".join(str(channel) for channel in sorted(board.verdicts) if board.verdicts[channel] == verdict)
        line.append((f"channel {numbers} {printable(verdict)}  ", _BAD))
    if start := board.timeline.start:
        line = line or [(f"{start.channels} channel{'s' * (start.channels > 1)}", _FAINT)]
    return [[(" input ", _FAINT), *line]] if line else []


def _health(board: Board, status: Status) -> Line:
    rtf = board.stats.rtf if board.stats else None
    line = [(" rtf ", _FAINT), ("-", "") if rtf is None else (f"{rtf:.3f}", _BAD if rtf > 0.8 else "")]
    line += [("  lag ", _FAINT), (f"{status.lag:.1f} s", _BAD if status.lag > 1 else ""), ("  ", "")]
    if not status.broker:
        line.append(("MQTT off", _FAINT))
    elif status.broker_fault:
        line.append((f"○ {status.broker} {printable(status.broker_fault)}", _BAD))
    else:
        line += [("● ", _GOOD), (status.broker, "")]
    if status.folder:
        line.append((f"  {printable(str(status.folder))}", _FAINT))
    return line


def _most_recent(board: Board, rows: int) -> list[str]:
    """As many speakers as fit, in their usual order."""
    speakers = board.timeline.speakers
    if len(speakers) <= rows:
        return speakers
    latest = sorted(speakers, key=lambda speaker: -board.last_spoke.get(speaker, 0.0))[: max(1, rows - 1)]
    return [speaker for speaker in speakers if speaker in latest]


def _label(board: Board, speaker: str) -> str:
    return printable(board.timeline.label(speaker)[:100])


def _number(speaker: str) -> int:
    return int("".join(re.findall("[0-9]", speaker)[:9]) or 0)


def _colour(speaker: str) -> str:
    """From the id, so that it stays when others are merged away."""
    return f"color({_COLOURS[(_number(speaker) - 1) % len(_COLOURS)]})"


def _bearing(degrees: float | None) -> str:
    return " " * 7 if degrees is None else f"{_ARROWS[round(degrees / 45) % 8]} {round(degrees) % 360:3}° "


def _crop(line: Line, width: int) -> Line:
    if cell_len("".join([text for text, _ in line])) <= width:
        return line
    cropped = []
    for text, style in line:
        cropped.append((fit(text, min(width, cell_len(text))), style))
        width -= cell_len(cropped[-1][0])
    return cropped
