import resource
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from live_aib.engine.diarizer import Diarizer
from live_aib.errors import LiveAibError
from live_aib.events import SessionEnd, SessionStart, Speaker, Turn
from live_aib.room.meeting import Meeting
from live_aib.session.folder import load_timeline, new_folder
from live_aib.session.log import LogReader, SessionBusyError, SessionExistsError, SessionLog, read_events
from live_aib.session.naming import name_speaker
from live_aib.session.rttm import rttm_text
from live_aib.timeline import Timeline

START = SessionStart(at=0, format=1, utc="", room="lab", channels=1, latency=1)


def turns(count):
    return [Turn(at=n + 1, id=n, speaker=f"S{n + 1}", start=n, end=n + 1, open=False) for n in range(count)]


@pytest.fixture
def finished(tmp_path):
    with SessionLog(tmp_path / "a meeting") as log:
        for event in (START, *turns(2), SessionEnd(at=2)):
            log.append(event)
    return log.folder


@contextmanager
def disk_full_at(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_finished_session_has_its_rttm_and_is_never_overwritten(finished):
    assert (finished / "turns.rttm").read_text().splitlines()[
        1
    ] == "SPEAKER a_meeting 1 1.000 1.000 <NA> <NA> S2 <NA> <NA>"
    with pytest.raises(SessionExistsError):
        SessionLog(finished)
    with SessionLog(finished, reopen=True), pytest.raises(SessionBusyError):
        SessionLog(finished, reopen=True)
    assert load_timeline(finished).finished


def test_a_log_cut_at_any_byte_is_usable_and_can_be_followed(finished):
    path = finished / "events.jsonl"
    whole, events = path.read_bytes(), list(read_events(finished))
    reader, followed = LogReader(finished), []
    for size in range(len(whole) + 1):
        path.write_bytes(whole[:size])
        followed += reader.read_new()
        assert followed == list(read_events(finished)) == events[: whole[: size + 1].count(b"\n")]


@pytest.mark.parametrize("tail", [b'{"type":"tu', b"\0" * 500, b"\n\n"])
def test_naming_continues_a_torn_log_without_a_hole(finished, tail):
    with (finished / "events.jsonl").open("ab") as file:
        file.write(tail)
    name_speaker(finished, "S2", "Ada")
    events = list(read_events(finished))
    assert [event.seq for event in events] == [0, 1, 2, 3, 4]
    assert len({event.session for event in events}) == 1
    assert " Ada " in (finished / "turns.rttm").read_text()


@pytest.mark.parametrize(
    "save", [lambda data: b"\xef\xbb\xbf" + data, lambda data: data.replace(b"\n", b"\r\n"), bytes.rstrip]
)
def test_a_log_saved_by_an_editor_loses_nothing(finished, save):
    path, events = finished / "events.jsonl", list(read_events(finished))
    path.write_bytes(save(path.read_bytes()))
    assert list(read_events(finished)) == events
    name_speaker(finished, "S2", "Ada")
    assert list(read_events(finished))[:-1] == events


def test_damage_is_named(finished, tmp_path):
    path = finished / "events.jsonl"
    path.write_bytes(path.read_bytes().replace(b'"id":1', b'"id":x'))
    with pytest.raises(LiveAibError, match="line 3"):
        load_timeline(finished)
    with pytest.raises(LiveAibError, match="not a session"):
        name_speaker(tmp_path / "nowhere", "S1", "Ada")


def test_events_wait_for_a_full_disk(tmp_path):
    with SessionLog(tmp_path) as log:
        with disk_full_at(500):
            events = [log.append(event) for event in (START, *turns(10))]
            readable, waiting = list(read_events(tmp_path)), log.journal.read(1, 99)
        events.append(log.append(SessionEnd(at=10)))
    assert 0 < len(readable) < 10
    assert list(read_events(tmp_path)) == events
    assert waiting == (tmp_path / "events.jsonl").read_bytes().splitlines()[1:-1]


def test_a_session_that_its_disk_never_takes_is_saved_elsewhere(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    meeting = Meeting(Diarizer(1, 16_000), SessionLog(tmp_path / "full"), None, 16_000)
    meeting.log.append(START)
    with open("/dev/full", "wb", buffering=0) as full:  # noqa: PTH123
        monkeypatch.setattr(meeting.log.journal._file, "write", full.write)
        for event in (*turns(3), SessionEnd(at=3)):
            meeting.log.append(event)
        with pytest.raises(LiveAibError, match=r"No space left.*saved in"):
            meeting.close()
    [saved] = tmp_path.glob("live-aib-*")
    assert load_timeline(saved).finished and len((saved / "turns.rttm").read_text().splitlines()) == 3


def test_speaker_events_carry_the_current_name(tmp_path):
    with SessionLog(tmp_path) as log:
        log.append(Speaker(at=0, speaker="S1", name="Ada"))
        assert log.append(Speaker(at=1, speaker="S1", name=None, bearing=90)).name == "Ada"


def test_names_can_be_changed_and_removed_and_need_a_speaker(finished):
    name_speaker(finished, "S1", "Ada")
    name_speaker(finished, "Ada", "Bea\udcff")
    assert load_timeline(finished).names == {"S1": "Bea?"}
    name_speaker(finished, "S1", "")
    assert load_timeline(finished).names == {}
    with pytest.raises(LiveAibError, match="S1, S2"):
        name_speaker(finished, "S3", "Cy")


def test_names_given_at_once_all_arrive(finished):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: name_speaker(finished, "S1", f"N{number}"), range(8)))
    events = list(read_events(finished))
    assert [event.seq for event in events] == list(range(12))
    assert {event.name for event in events[4:]} == {f"N{number}" for number in range(8)}


def test_rttm_labels_are_single_fields_and_never_collapse():
    names = ["A B", "A_B", "A\nB", "S7", '"Q', "<NA>"]
    timeline = Timeline([*turns(7), *(Speaker(at=0, speaker=f"S{n + 1}", name=name) for n, name in enumerate(names))])
    rows = [line.split() for line in rttm_text(timeline, "my\tfile").splitlines()]
    assert {len(row) for row in rows} == {10}
    assert [row[7] for row in rows] == ["A_B", "A_B_S2", "A_B_S3", "S7_S4", "'Q", "<NA>_", "S7"]


def test_new_folders_within_one_second_differ(tmp_path):
    assert len({new_folder(tmp_path / "sessions") for _ in range(5)}) == 5
