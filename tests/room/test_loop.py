import asyncio
from datetime import UTC, datetime

import numpy as np
import pytest
import soundfile

from live_aib.audio.source import Lost
from live_aib.engine.diarizer import Diarizer
from live_aib.errors import LiveAibError
from live_aib.events import Merge, Speaker
from live_aib.room.mqtt.messages import Name, NewSession, Pause, Resume
from live_aib.session.folder import load_timeline
from live_aib.session.naming import name_speaker
from live_aib.timeline import Timeline
from tests.room.rig import RATE, events_of, running_room, until


def silence(seconds):
    return np.zeros((round(seconds * RATE), 4), np.float32)


def spans(timeline):
    return [(turn.speaker, turn.start, turn.end, turn.open) for turn in timeline.turns]


async def test_the_end_of_input_flushes_the_engines_own_turns(folder, speech):
    async with running_room(folder) as rig:
        await rig.play(*np.split(speech, [1, 777, 50_000]))
    diarizer = Diarizer(4, RATE)
    timeline = load_timeline(folder)
    assert spans(timeline) == spans(Timeline(diarizer.push(speech) + diarizer.flush()))
    assert timeline.turns[-1].end > 5.5  # inside the latency window
    events = events_of(folder)
    assert [event["seq"] for event in events] == list(range(len(events)))
    assert (events[0]["type"], events[-1]["type"], events[-1]["at"]) == ("session_start", "session_end", 6)
    assert len((folder / "turns.rttm").read_text().splitlines()) == len(timeline.turns)


async def test_stats_tie_the_sample_clock_to_the_wall_clock_whatever_the_blocks(folder):
    before = datetime.now(UTC).timestamp()
    async with running_room(folder) as rig:
        rig.source.lag = 100.0
        await rig.play(silence(12))
    stats = events_of(folder, "stats")
    assert [event["at"] for event in stats] == [5, 10, 12]
    assert all(event["lag"] == 100 and event["stages"] for event in stats)
    assert before - 0.001 <= datetime.fromisoformat(stats[0]["utc"]).timestamp() + 100 <= datetime.now(UTC).timestamp()
    assert (folder / "turns.rttm").read_text() == ""


async def test_times_stay_true_after_lost_audio_and_the_sources_notes_are_told(folder, speech):
    async with running_room(folder) as rig:
        rig.source.notes.append("unplugged")
        await rig.play(speech, Lost(1200 * RATE, "unplugged"), speech)
    assert [(gap["start"], gap["end"]) for gap in events_of(folder, "gap")] == [(6, 1206)]
    assert load_timeline(folder).turns[-1].end == pytest.approx(1212, abs=0.5)
    assert rig.notices == ["unplugged"]


@pytest.mark.parametrize("fault", [LiveAibError("the file broke"), np.full((RATE, 4), np.nan, np.float32)])
async def test_an_error_midway_still_finishes_the_session(folder, speech, fault):
    with pytest.raises(LiveAibError):
        async with running_room(folder) as rig:
            await rig.play(speech, fault)
    timeline = load_timeline(folder)
    assert timeline.finished and timeline.turns and not timeline.speaking
    assert (folder / "turns.rttm").read_text()


async def test_nothing_is_heard_or_recorded_in_a_pause(folder, speech):
    async with running_room(folder, record=True) as rig:
        await rig.play(speech)
        rig.room.submit(Pause(session=rig.session))
        await until(lambda: rig.status.paused)
        await rig.play(*np.split(speech, 12))
        assert not load_timeline(folder).speaking
        rig.source.lag = 0.7  # captured before the resume, delivered after it
        rig.room.submit(Resume(session=rig.session))
        await until(lambda: not rig.status.paused)
        await rig.play(*np.split(speech, 12))
    timeline = load_timeline(folder)
    assert [(gap.start, gap.end, gap.reason) for gap in timeline.gaps] == [(6, 6.5, "paused"), (6.5, 13, "paused")]
    assert all(turn.end <= 6.01 or turn.start >= 12.99 for turn in timeline.turns)
    assert timeline.turns[-1].end > 17
    recorded, _ = soundfile.read(folder / timeline.start.audio[0], dtype="float32")
    assert np.array_equal(recorded, np.concatenate([speech, silence(7), speech[RATE:]]))


async def test_new_session_needs_no_audio_and_starts_afresh(folder, speech):
    async with running_room(folder) as rig:
        await rig.play(speech)
        first = rig.session
        rig.room.submit(Name(session=first, speaker="S1", name="Ada"))
        rig.room.submit(NewSession(session=first))
        rig.room.submit(NewSession(session=first))  # a repeat is for another session by now
        await until(lambda: rig.session != first)
        await rig.play(speech)
    [later] = [path for path in folder.iterdir() if path.is_dir()]
    old, new = load_timeline(folder), load_timeline(later)
    assert old.finished and new.finished
    assert (old.names, new.names) == ({"S1": "Ada"}, {})
    assert spans(old) == spans(new)


async def test_idle_time_ends_a_meeting_and_silent_ones_leave_no_folder(folder, speech):
    async with running_room(folder, out=False, idle_seconds=10) as rig:
        await rig.play(speech, silence(44), speech, silence(16))
    assert [event.at for event in rig.events if event.type == "session_end"] == [20, 10, 10, 10, 20, 2]
    kept = [load_timeline(path) for path in folder.iterdir()]
    assert len(kept) == 2
    assert all(timeline.finished and timeline.turns for timeline in kept)


async def test_a_silent_meeting_keeps_its_recording(folder):
    async with running_room(folder, out=False, record=True, idle_seconds=5) as rig:
        await rig.play(silence(12))
    assert sorted(soundfile.info(path).duration for path in folder.glob("*/audio.wav")) == [2, 5, 5]


async def test_a_meeting_goes_on_when_no_new_one_can_begin(folder, speech):
    async with running_room(folder, out=False) as rig:
        moved = folder.rename(folder.with_name("moved"))
        folder.write_text("in the way")
        rig.room.submit(NewSession(session=rig.session))
        await until(lambda: rig.notices)
        folder.unlink()
        moved.rename(folder)
        await rig.play(speech)
    [only] = folder.iterdir()
    assert load_timeline(only).turns


async def test_a_running_session_takes_names_from_other_processes(folder, speech):
    async with running_room(folder) as rig:
        await rig.play(speech)
        await asyncio.to_thread(name_speaker, folder, "S1", "Ada Lovelace")
        assert load_timeline(folder).names == {"S1": "Ada Lovelace"}
        assert rig.events[-1].name == "Ada Lovelace"
    assert " Ada_Lovelace " in (folder / "turns.rttm").read_text()


async def test_a_name_that_moves_in_a_merge_is_announced(folder, monkeypatch):
    script = [
        [Speaker(at=1, speaker="S1", name=None), Speaker(at=1, speaker="S2", name="Ada")],
        [Merge(at=2, speaker="S2", into="S1")],
    ]
    monkeypatch.setattr(Diarizer, "push", lambda self, block: script.pop(0))
    async with running_room(folder) as rig:
        await rig.play(silence(1), silence(1))
    assert [(event["speaker"], event["name"]) for event in events_of(folder, "speaker")][-1] == ("S1", "Ada")
