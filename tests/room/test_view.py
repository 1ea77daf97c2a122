import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from live_aib.events import Channel, Gap, Merge, Retract, SessionStart, Speaker, Stats, Turn
from live_aib.room.status import Status
from live_aib.room.view.board import MEMORY_SECONDS, Board
from live_aib.room.view.drawing import draw_live, draw_summary
from live_aib.room.view.plain import PlainView

START = SessionStart(at=0, format=1, utc="", room="lab", channels=4, latency=1)
HOSTILE = "[red]x\x1b[2J\r\n\x9b\u202e"


def meeting(speakers, seconds, name=None):
    """Everybody in turn, for five seconds each."""
    yield START
    for number in range(speakers):
        yield Speaker(at=0, speaker=f"S{number + 1}", name=name, bearing=number * 30.0)
    for index, start in enumerate(range(0, seconds, 5)):
        speaker, end = f"S{index % speakers + 1}", start + 5
        yield Turn(at=end, id=index, speaker=speaker, start=start, end=end, open=end == seconds)
        yield Stats(at=end, rtf=0.012, lag=0, utc="", stages={})


def board_of(*events):
    board = Board()
    for event in events:
        board.apply(event)
    return board


def text(lines):
    return ["".join(piece for piece, _ in line) for line in lines]


def test_the_screen_shows_speakers_lanes_inputs_and_health():
    board = board_of(*meeting(2, 15), Channel(at=15, channel=2, verdict="silent"))
    block = np.tile(np.float32([[0.9, 0.01, 0, 0.01], [-0.9, -0.01, 0, -0.01]]), (100, 1))
    status = Status("lab", progress=0.5, block=block, lag=2.5, broker="mqtt://localhost:1", broker_fault="no answer")
    screen = "\n".join(text(draw_live(board, status, ["A notice"], 80, 24)))
    for expected in ("50%", "S1    speaks", "● S1 →   0°", "·█████·····█████  0:10  67%", "·█████·····  0:05  33%"):
        assert expected in screen
    for expected in ("█ ▄ ▁ ▄", "channel 2 silent", "rtf 0.012", "lag 2.5 s", "no answer", "A notice"):
        assert expected in screen


def test_corrections_and_gaps_appear_in_place():
    corrected = Turn(at=20, id=0, speaker="S2", start=0, end=5, open=False)
    board = board_of(*meeting(2, 15), corrected, Retract(at=20, id=2), Merge(at=20, speaker="S1", into="S2"))
    board.apply(Gap(at=20, start=17, end=20, reason="lost"))
    screen = "\n".join(text(draw_live(board, Status("lab"), [], 80, 24)))
    assert "·██████████·······░░░  0:10 100%" in screen and "S1" not in screen


def test_when_lanes_do_not_fit_the_latest_speakers_are_shown():
    screen = "\n".join(text(draw_live(board_of(*meeting(30, 150)), Status("lab"), [], 80, 24)))
    assert "● S30" in screen and "S1 " not in screen and "and 13 more" in screen


@settings(deadline=None, derandomize=True, max_examples=60)
@given(st.integers(1, 40), st.integers(1, 700), st.integers(1, 70), st.text() | st.just(HOSTILE) | st.just("会議" * 99))
def test_any_name_fits_any_screen_and_stays_text(speakers, width, height, name):
    board = board_of(*meeting(speakers, 100, name))
    live = text(draw_live(board, Status(name), [name], width, height))
    assert len(live) == height
    for line in live + text(draw_summary(board, width)):
        assert cell_len(line) <= width
        assert not set(line) & set("\x1b\r\n\t\x9b\u202e")


@pytest.mark.parametrize("status", [Status("lab", paused=True), Status("lab", offline=True)])
def test_nobody_speaks_in_a_room_that_is_paused_or_offline(status):
    screen = "\n".join(text(draw_live(board_of(*meeting(2, 15)), status, [], 80, 24)))
    assert ("PAUSED" if status.paused else "OFFLINE") in screen and "●" not in screen


def test_after_eight_hours_a_frame_has_only_minutes_to_go_through_and_the_record_is_whole():
    board = board_of(*meeting(4, 8 * 3600))
    assert len(board.recent_turns) <= MEMORY_SECONDS / 5
    assert board.timeline.turns[0].start == 0
    assert "2:00:00  25%" in text(draw_summary(board, 80))[0]


def test_plain_lines():
    lines = []
    view = PlainView(Status("lab"), lines.append)
    for event in (*meeting(1, 5), Speaker(at=5, speaker="S1", name=HOSTILE), Gap(at=9, start=5, end=9, reason="lost")):
        view.take(event)
    assert [line.strip() for line in lines[1:]] == [
        "0:00  New speaker S1 at 0 deg",
        "0:05  S1 speaks",
        r"0:05  S1 is [red]x\x1b[2J\r\n\x9b\u202e",
        "0:09  No audio for 4.00 s from 0:05: lost",
    ]
