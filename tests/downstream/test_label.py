"""Speakers on transcripts."""

import json

import pysubs2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from live_aib import Timeline, Turn
from live_aib.cli.main import main
from live_aib.downstream.attribution import REACH_SECONDS, attribute
from live_aib.downstream.transcript import Stretch
from tests.downstream.sessions import AWKWARD_NAMES, write_session

# "we" falls in the overlap, where S1 has the floor, and "not" in S3's interjection, where S2 has.
WORDS = [(" Shall", 1.0, 2.0), (" we,", 3.1, 3.9), (" Zoë,", 4.1, 4.9), (" not", 5.1, 5.4), (" go?", 6.0, 8.0)]
TEXT = "".join(word for word, _, _ in WORDS)
SEGMENT = {"start": 1.0, "end": 8.0, "text": TEXT}
TIMED = [{"word": word, "start": start, "end": end} for word, start, end in WORDS]
TRIMMED = [word | {"word": word["word"].strip(" ,?")} for word in TIMED]
TOKENS = [("[_BEG_]", 1.0, 1.0), *WORDS[:2], (" Zo", 4.1, 4.5), ("ë", 4.5, 4.9), (",", 4.9, 5.0), *WORDS[3:]]


def cpp(text, start, end):
    return {"text": text, "offsets": {"from": round(start * 1000), "to": round(end * 1000)}}


WORD_TIMED = {
    "whisper": json.dumps({"segments": [SEGMENT | {"tokens": [1, 2], "words": TIMED}]}),
    "an untimed word": json.dumps([SEGMENT | {"words": [*TRIMMED[:3], {"word": "not"}, TRIMMED[4]]}]),
    "words apart": json.dumps({"segments": [SEGMENT], "words": TRIMMED}),
    "only words": json.dumps({"words": TIMED}),
    "whisper.cpp": json.dumps({"transcription": [cpp(TEXT, 1, 8) | {"tokens": [cpp(*token) for token in TOKENS]}]}),
    "transformers": json.dumps({"chunks": [{"text": word, "timestamp": times} for word, *times in WORDS]}),
    "vtt": "WEBVTT\n\n00:01.000 --> 00:08.000\nShall <00:03.100>we, <00:00:04.000><c>Zoë,</c> not go?\n",
}
SRT = "1\n00:00:01,000 --> 00:00:02,500\nZoë: x < 5 & y > 3\n\n2\n00:00:06,000 --> 00:00:08,000\n<i>Two</i>\nlines\n"
VTT = "WEBVTT\n\nNOTE by hand\n\n00:01.000 --> 00:02.500\n<v Old>Fish &amp; <b>chips</b></v>\n"


@pytest.fixture
def label(tmp_path):
    def run(content, ending=".txt", names=None):
        session = write_session(tmp_path / "s", names=names)
        (tmp_path / "in").write_bytes(content if isinstance(content, bytes) else content.encode())
        out = tmp_path / f"out{ending}"
        status = main(["label", str(session), str(tmp_path / "in"), "--out", str(out)])
        return out.read_text(encoding="utf-8") if status == 0 else None

    return run


@pytest.mark.parametrize("kind", WORD_TIMED)
def test_a_segment_is_cut_where_the_speaker_changes(label, kind):
    assert label(WORD_TIMED[kind], names={"S1": "Ada"}) == "[00:00:01] Ada: Shall we,\n\n[00:00:04] S2: Zoë, not go?\n"


def test_bare_words_become_cues_of_several(label):
    cues = pysubs2.SSAFile.from_string(label(json.dumps({"words": TRIMMED}), ".srt"))
    assert [cue.text for cue in cues] == ["S1: Shall we", "S2: Zoë not go"]


def test_json_keeps_everything_and_gains_speakers(label):
    labelled = json.loads(label(WORD_TIMED["whisper"], ".json", {"S1": "Ada"}))
    (segment,) = labelled["segments"]
    speakers = [(node.pop("speaker"), node.pop("speaker_id")) for node in [segment, *segment["words"]]]
    assert speakers == [("S2", "S2")] + 2 * [("Ada", "S1")] + 3 * [("S2", "S2")]
    assert labelled == json.loads(WORD_TIMED["whisper"])


@pytest.mark.parametrize("ending", [".srt", ".vtt"])
@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_subtitles_are_read_back_whatever_the_name(label, ending, name):
    cues = pysubs2.SSAFile.from_string(label(WORD_TIMED["whisper"], ending, {"S1": name}))
    assert [(cue.start, cue.end) for cue in cues] == [(1000, 3900), (4100, 8000)]
    assert cues[0].plaintext.endswith("Shall we,")
    assert cues[0].plaintext == cues[0].text  # nothing in it was taken for styling


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", " \n"])
def test_srt_keeps_its_text_however_it_was_saved(label, encoding, newline):
    labelled = label(("\n" + SRT).replace("\n", newline).encode(encoding), ".srt")
    assert labelled == SRT.replace("Zoë", "S1: Zoë").replace("<i>", "S2: <i>") + "\n"


def test_srt_as_webvtt_is_escaped(label):
    assert "<v S1>Zoë: x &lt; 5 &amp; y &gt; 3\n" in label(SRT, ".vtt")


def test_webvtt_keeps_its_markup_and_gets_a_new_voice(label):
    assert label(VTT, ".vtt").endswith("\n<v S1>Fish &amp; <b>chips</b>\n")


def test_subtitles_as_seglst(label):
    (entry,) = json.loads(label(VTT, ".seglst.json"))
    assert entry == {"session_id": "s", "speaker": "S1", "start_time": 1, "end_time": 2.5, "words": "Fish & chips"}


def test_an_empty_cue_is_no_mistake(label):
    assert label("1\n00:00:00,000 --> 00:00:01,000\n\n\n" + SRT).count("\n\n") == 1


def test_text_far_from_any_turn_is_kept_and_reported(label, capsys):
    assert label(json.dumps([{"start": 60, "end": 61, "text": "Thanks"}])) == "[00:01:00] unknown: Thanks\n"
    assert "1 of 1 segments have no speaker" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SRT.encode("cp1252"), "save it as UTF-8"),
        (SRT.replace("00:00:06,000", "six"), "1 of its lines with -->"),
        ("\n", "is empty"),
        ("Just some words.", "neither"),
        ('{"text": "no times"}', "ask the recogniser for times"),
        ('{"segments": [{"start": 1, "text": "x"}]}', "entry 1 of segments"),
        ('{"segments": [{"start": NaN, "end": 1, "text": "x"}]}', "entry 1 of segments"),
        ('{"segments": [1]}', "lists of objects"),
        ('{"segments": [', "line 1"),
    ],
)
def test_a_bad_transcript_gets_one_line(label, capsys, content, cause):
    assert label(content) is None
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_the_transcript_is_never_written_over(tmp_path):
    (transcript := tmp_path / "t.srt").write_text(SRT, encoding="utf-8")
    assert main(["label", str(write_session(tmp_path / "s")), str(transcript), "--out", str(transcript)]) == 1
    assert transcript.read_text(encoding="utf-8") == SRT


edges = st.lists(st.integers(0, 60), max_size=8, unique=True).map(sorted)


@settings(deadline=None, derandomize=True)
@given(st.lists(edges, max_size=3), st.integers(0, 60), st.integers(0, 20))
def test_attribution_against_brute_force(edges_by_speaker, start, length):
    spans = [
        (str(who), a, b) for who, at in enumerate(edges_by_speaker) for a, b in zip(at[::2], at[1::2], strict=False)
    ]
    turns = [Turn(at=0, id=n, speaker=who, start=a, end=b, open=False) for n, (who, a, b) in enumerate(spans)]
    segment = Stretch(start, start + length, "x")
    attribute([segment], Timeline(turns))

    def claim(speaker):
        shared = [min(b, segment.end) - max(a, start) for who, a, b in spans if who == speaker]
        return sum(max(0, seconds) for seconds in shared) or max(shared)

    best = max((claim(who) for who, _, _ in spans), default=-99)
    assert claim(segment.speaker) == best if best >= -REACH_SECONDS else segment.speaker is None
