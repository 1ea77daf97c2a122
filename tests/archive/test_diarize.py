import os
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from live_aib import demo
from live_aib.archive.finding import find_recordings
from live_aib.session.folder import load_timeline
from live_aib.session.log import read_events


def sessions(out):
    return sorted(path.parent.name for path in out.glob("*/turns.rttm"))


def logs(out):
    return {path: path.read_bytes() for path in out.glob("*/events.jsonl")}


def test_files_and_folders_become_sessions(tmp_path, run, clip):
    clip(tmp_path / "in/a.wav"), clip(tmp_path / "in/deep/[b] é.FLAC"), clip(tmp_path / "c.wav")
    (tmp_path / "in/notes.txt").write_text("no recording")
    (tmp_path / "in/._a.wav").write_text("left by macOS")
    (tmp_path / "in/deep/loop").symlink_to(tmp_path / "in")
    result = run("diarize", tmp_path / "in", tmp_path / "c.wav", tmp_path / "in/a.wav", "--out", tmp_path / "out")
    assert (result.status, result.err) == (0, "")
    assert sessions(tmp_path / "out") == ["[b] é", "a", "c"]
    assert " left)" in result.out.splitlines()[0]
    events = list(read_events(tmp_path / "out/a"))
    assert (events[0].audio, events[0].channels) == ((str(tmp_path / "in/a.wav"),), 4)
    assert (events[-1].type, events[-1].at) == ("session_end", 6)
    assert load_timeline(tmp_path / "out/a").turns


def test_silence_is_no_mistake(tmp_path, run):
    soundfile.write(tmp_path / "quiet.wav", np.zeros(32_000), 16_000)
    assert run("diarize", tmp_path / "quiet.wav", "--out", tmp_path).status == 0
    assert (tmp_path / "quiet/turns.rttm").read_text() == ""


def test_broken_recordings_are_named_and_the_others_finished(tmp_path, run, clip):
    clip(tmp_path / "in/good.wav")
    (tmp_path / "in/text.wav").write_text("not audio" * 100_000)
    (tmp_path / "in/empty.flac").touch()
    result = run("diarize", tmp_path / "in", tmp_path / "absent.wav", "--out", tmp_path / "out")
    assert result.status == 1
    assert all(name in result.err for name in ("text.wav", "empty.flac", "absent.wav", "3 of 4"))
    assert [path.name for path in (tmp_path / "out").iterdir()] == sessions(tmp_path / "out") == ["good"]


def test_namesakes_keep_their_own_folders_from_run_to_run(tmp_path, run, clip):
    files = [clip(tmp_path / name, seconds=1) for name in ("mon/m.wav", "tue/m.wav", "tue/m.flac", "x/tue/m.wav")]
    out = tmp_path / "out"
    assert run("diarize", files[0], "--out", out).status == 0
    first = logs(out)
    assert run("diarize", *files, "--out", out).status == 0
    assert first.items() < logs(out).items()
    assert sorted(load_timeline(out / name).start.audio[0] for name in sessions(out)) == sorted(map(str, files))
    everything = logs(out)
    for file in reversed(files):
        assert "already done" in run("diarize", file, "--out", out).out
    assert logs(out) == everything


def test_an_interrupted_run_goes_on(tmp_path, run, clip):
    clip(tmp_path / "in/a.wav"), clip(tmp_path / "in/b.wav", start=7)
    out = tmp_path / "out"
    run("diarize", tmp_path / "in", "--out", out)
    before, turns = logs(out), (out / "b/turns.rttm").read_text()
    (out / "b/turns.rttm").unlink()
    (out / "b/events.jsonl").write_bytes(before[out / "b/events.jsonl"][:-30])
    assert run("diarize", tmp_path / "in", "--out", out).status == 0
    assert (out / "a/events.jsonl").read_bytes() == before[out / "a/events.jsonl"]
    assert (out / "b/turns.rttm").read_text() == turns != ""
    assert [event.type for event in read_events(out / "b")].count("session_start") == 1


def test_another_commands_session_is_never_touched(tmp_path, run, clip):
    (tmp_path / "out/m").mkdir(parents=True)
    (tmp_path / "out/m/events.jsonl").write_text("left by a crash of listen")
    assert run("diarize", clip(tmp_path / "in/m.wav", seconds=1), "--out", tmp_path / "out").status == 0
    assert (tmp_path / "out/m/events.jsonl").read_text() == "left by a crash of listen"
    assert sessions(tmp_path / "out") == ["in-m"]


def test_a_result_for_other_settings_or_audio_is_neither_reused_nor_replaced(tmp_path, run, clip):
    file, out = clip(tmp_path / "m.wav", seconds=1), tmp_path / "out"
    run("diarize", file, "--out", out)
    before = logs(out)
    other_settings = run("diarize", file, "--out", out, "--speakers", "2")
    other_audio = run("diarize", clip(file, seconds=2), "--out", out)
    assert (other_settings.status, other_audio.status, logs(out)) == (1, 1, before)
    assert "other settings" in other_settings.err
    assert "audio changed" in other_audio.err


def test_a_missing_model_ends_the_run_with_one_line(tmp_path, run, clip):
    clip(tmp_path / "in/a.wav", seconds=1), clip(tmp_path / "in/b.wav", seconds=1)
    result = run("diarize", tmp_path / "in", "--out", tmp_path / "out", "--model-dir", tmp_path)
    assert (result.status, result.err.count("\n")) == (1, 1)


def test_microphones_count_as_people_count_them(tmp_path):
    for name in ("mic10.wav", "mic2.wav", "mic1.wav", "mic1.txt", "mix.wav"):
        (tmp_path / name).touch()
    (found,) = find_recordings([tmp_path], "mic*")
    assert [file.name for file in found.files] == ["mic1.wav", "mic2.wav", "mic10.wav"]


def test_the_documented_ami_command(tmp_path, run, clip, monkeypatch, request):
    manual = (request.config.rootpath / "docs/archives.md").read_text().replace("\\\n", "")
    (command,) = [line for line in manual.splitlines() if line.startswith("live-aib diarize amicorpus")]
    monkeypatch.chdir(tmp_path)
    setup = tmp_path / "AMI-diarization-setup"
    for folder in ("only_words/rttms/test", "uems/test"):
        (setup / folder).mkdir(parents=True)
    for name in ("ES2004a", "IS1009b"):
        for channel in range(4):
            for kind in (f"Array1-0{channel + 1}", f"Array2-0{channel + 1}", f"Headset-{channel}"):
                clip(tmp_path / f"amicorpus/{name}/audio/{name}.{kind}.wav", seconds=17, channel=channel)
        (setup / f"only_words/rttms/test/{name}.rttm").write_text(demo.REFERENCE.read_text().replace("meeting", name))
        (setup / f"uems/test/{name}.uem").write_text(f"{name} 1 0.000 17.000\n")
    result = run(*command.replace("'", "").split()[1:])
    assert (result.status, sessions(tmp_path / "ami-out")) == (0, ["ES2004a", "IS1009b"])
    heard = load_timeline(tmp_path / "ami-out/ES2004a").start.audio
    assert [path[-13:] for path in heard] == [f"Array1-0{n}.wav" for n in (1, 2, 3, 4)]
    (total,) = [line.split() for line in result.out.splitlines() if line.startswith("total")]
    assert float(total[3]) < 40


def test_a_papers_method_on_given_speech(tmp_path, run, clip):
    clip(tmp_path / "in/a.wav", seconds=12), clip(tmp_path / "in/unlabelled.wav", seconds=1)
    (tmp_path / "in/a.rttm").write_text("SPEAKER a 1 2 8 <NA> <NA> somebody <NA> <NA>\n")
    result = run("diarize", tmp_path / "in", "--out", tmp_path / "out", "--method", "aib", "--speech", tmp_path / "in")
    turns = load_timeline(tmp_path / "out/a").turns
    assert (turns[0].start, turns[-1].end) == pytest.approx((2, 10), abs=0.02)
    assert result.status == 1
    assert "unlabelled.wav" in result.err


@pytest.mark.parametrize("options", [["--speech", demo.REFERENCE], ["--collar", "1"], ["--score", "nowhere.rttm"]])
def test_mistakes_show_before_any_work(tmp_path, run, options):
    result = run("diarize", demo.MEETING, "--out", tmp_path / "out", *options)
    assert (result.status, result.err.count("\n"), (tmp_path / "out").exists()) == (1, 1, False)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_text(tmp_path, run, clip):
    file = clip(tmp_path / os.fsdecode(b"caf\xe9\x1b[2J.wav"), seconds=1)
    for _ in range(2):
        result = run("diarize", file, "--out", tmp_path / "out")
        assert (result.status, len(sessions(tmp_path / "out")), "\x1b" in result.out) == (0, 1, False)


def test_one_recording_from_a_pipe_loads_nothing_heavy(tmp_path, clip):
    script = "import sys; from live_aib.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "diarize", "-", "--jobs", "2", "--out", tmp_path / "out"]
    printed = subprocess.run(command, input=clip(tmp_path / "a.wav").read_bytes(), capture_output=True, check=True)
    heavy = {"concurrent.futures.process", "distributed", "pyannote", "scipy.signal", "live_aib.papers", "aiomqtt"}
    assert not heavy & set(printed.stdout.decode().split())
    assert load_timeline(tmp_path / "out/stdin").turns
