import json
import random
import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from live_aib.archive.labels import Label
from live_aib.archive.metric import believed_live, count_errors
from live_aib.events import Retract, SessionEnd, Turn
from live_aib.session.log import SessionLog

ONE = [Label(0, 10, "A"), Label(10, 20, "B")]
HALF = [Label(0, 10, "x")]


def write_rttm(path, recordings):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = ((name, *turn) for name, turns in recordings.items() for turn in turns)
    path.write_text("".join(f"SPEAKER {n} 1 {s:.3f} {e - s:.3f} <NA> <NA> {w} <NA> <NA>\n" for n, s, e, w in rows))
    return path


def write_session(folder, events):
    with SessionLog(folder) as log:
        for event in events:
            log.append(event)


def turn(at, id, speaker, start, end):
    return Turn(at=at, id=id, speaker=speaker, start=start, end=end, open=False)


@pytest.fixture
def score(run):
    return lambda *arguments: json.loads(run("score", *arguments, "--json").out)


def labels(speakers):
    spans = st.tuples(st.integers(0, 200), st.integers(1, 40), st.sampled_from(speakers))
    return st.lists(spans.map(lambda span: Label(span[0] / 4, (span[0] + span[1]) / 4, span[2])), max_size=25)


@settings(deadline=None, derandomize=True, max_examples=60)
@given(labels("ABCD"), labels("ABxyz"), st.none() | labels([""]))
def test_equals_pyannote_on_the_turns_themselves(reference, output, regions):
    def annotation(turns):
        return Annotation.from_records((Segment(s, e), n, who) for n, (s, e, who) in enumerate(turns)).support()

    uem = Timeline([Segment(s, e) for s, e, _ in ([(0, 100, "")] if regions is None else regions)]).support()
    parts = DiarizationErrorRate().compute_components(annotation(reference), annotation(output), uem=uem)
    expected = [parts[key] for key in ("total", "missed detection", "false alarm", "confusion")]
    assert count_errors(reference, output, regions) == pytest.approx(expected)


@pytest.mark.parametrize("collar", [0, 0.25])
def test_total_equals_md_eval(tmp_path, program, score, collar):
    draw = random.Random(1)

    def meeting(seconds, speakers):
        edges = {who: sorted(draw.sample(range(seconds * 100), seconds // 10 * 2)) for who in speakers}
        return [
            Label(a / 100, b / 100, who) for who, at in edges.items() for a, b in zip(at[::2], at[1::2], strict=True)
        ]

    lengths = {"short": 40, "long": 400, "lost": 60}
    reference = write_rttm(tmp_path / "ref.rttm", {name: meeting(n, "ABCD") for name, n in lengths.items()})
    output = write_rttm(tmp_path / "out.rttm", {name: meeting(lengths[name], "vwxyz") for name in ("short", "long")})
    (uem := tmp_path / "all.uem").write_text("short 1 2 35\nlong 1 0 100\nlong 1 150 390\nlost 1 0 60\n")
    command = [program("sctk"), "md-eval", "-r", reference, "-s", output, "-u", uem, "-c", str(collar)]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    total = score(reference, output, "--uem", uem, "--collar", collar)["total"]
    assert total["final"]["der"] == pytest.approx(float(re.search(r"DIARIZATION ERROR = +([\d.]+)", text)[1]), abs=0.01)
    assert total["speech_seconds"] == pytest.approx(float(re.search(r"SCORED SPEAKER TIME = +([\d.]+)", text)[1]))


def test_late_corrections_count_only_for_what_is_not_yet_settled():
    events = [turn(1, 1, "S1", 0, 1), turn(4, 1, "S1", 0, 4), turn(4.5, 1, "S2", 0, 4), Retract(at=9, id=1)]
    assert believed_live(events, 1.0) == [Label(0, 1, "S1"), Label(3, 3.5, "S1"), Label(3.5, 4, "S2")]


def test_final_and_live_error_of_a_session(tmp_path, run, score):
    reference = write_rttm(tmp_path / "labels.rttm", {"any": ONE})
    growing = [turn(second, 1, "S1", 0, second) for second in range(1, 21)]
    corrected = [turn(25, 1, "S1", 0, 10), turn(25, 2, "S2", 10, 20), SessionEnd(at=25)]
    write_session(tmp_path / "session", growing + corrected)
    total = score(reference, tmp_path / "session")["total"]
    assert total["final"]["der"] == 0
    assert total["live"] == {"der": 50, "missed": 0, "false_alarm": 0, "confusion": 50}
    assert score(reference, tmp_path / "session", "--latency", 30)["total"]["live"]["der"] == 0
    row = run("score", reference, tmp_path / "session").out.splitlines()[1]
    assert " ".join(row.split()) == "labels 0:20 2/2 0.0 0.0 0.0 0.0 50.0 0.0 0.0 50.0"


def test_labels_without_output_are_missed_and_named(tmp_path, run, score):
    for name in ("here", "lost", "crashed"):
        write_rttm(tmp_path / "ref" / f"{name}.rttm", {"audio": ONE})
    write_rttm(tmp_path / "out/here.rttm", {"audio": ONE})
    write_rttm(tmp_path / "out/stranger.rttm", {"audio": ONE})
    write_session(tmp_path / "out/crashed", [turn(10, 1, "S1", 0, 10)])
    report = score(tmp_path / "ref", tmp_path / "out")
    assert {name: row["final"]["missed"] for name, row in report["recordings"].items()} == {
        "crashed": 50,
        "here": 0,
        "lost": 100,
    }
    assert (report["missing"], report["total"]["final"]["der"]) == (["lost"], 50)
    assert sorted(report["notes"].values()) == [["crashed"], ["stranger"]]
    assert "counted as missed: lost" in run("score", tmp_path / "ref", tmp_path / "out").out


def test_namesakes_are_told_apart_by_their_folders(tmp_path, run, score):
    write_rttm(tmp_path / "ref/mon/m.rttm", {"m": ONE})
    write_rttm(tmp_path / "ref/tue/m.rttm", {"m": HALF})
    write_rttm(tmp_path / "out/mon-m/turns.rttm", {"mon-m": ONE})
    write_rttm(tmp_path / "out/tue-m/turns.rttm", {"tue-m": HALF})
    report = score(tmp_path / "ref", tmp_path / "out")
    assert (len(report["recordings"]), report["total"]["final"]["der"]) == (2, 0)
    write_rttm(tmp_path / "one/m.rttm", {"m": ONE})
    result = run("score", tmp_path / "ref", tmp_path / "one")
    assert result.status == 1
    assert "several recordings are called 'm'" in result.err


def test_a_recording_without_speech_adds_its_false_alarm_to_the_total(tmp_path, score):
    write_rttm(tmp_path / "ref/a.rttm", {"a": ONE})
    write_rttm(tmp_path / "ref/silent.rttm", {})
    report = score(tmp_path / "ref", write_rttm(tmp_path / "out.rttm", {"a": ONE, "silent": HALF}))
    assert report["recordings"]["silent"]["final"]["der"] is None
    assert report["total"]["final"]["false_alarm"] == 50


def test_mistakes_get_one_line(tmp_path, run):
    reference = write_rttm(tmp_path / "ref.rttm", {"a": ONE, "b": ONE})
    (tmp_path / "other.uem").write_text("c 1 0 5\n")
    (tmp_path / "empty").mkdir()
    for arguments in (
        [tmp_path / "nowhere", reference],
        [reference, tmp_path / "nowhere"],
        [tmp_path / "empty", reference],
        [reference, reference, "--uem", tmp_path / "other.uem"],
    ):
        result = run("score", *arguments)
        assert (result.status, result.out, result.err.count("\n")) == (1, "", 1)
