"""The commands as processes."""

import fcntl
import os
import pty
import resource
import signal
import struct
import subprocess
import sys
import termios
from pathlib import Path

import pytest
import soundfile

from live_aib.cli.main import main
from live_aib.session.folder import load_timeline
from live_aib.session.naming import name_speaker
from tests.room.rig import COMMAND, PATIENCE, RATE, events_of, lines_of, wait_until


@pytest.fixture
def clip(tmp_path, demo_audio):
    soundfile.write(tmp_path / "clip.wav", demo_audio[: 12 * RATE], RATE)
    return tmp_path / "clip.wav"


@pytest.fixture
def start(tmp_path):
    processes = []

    def start(*arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": tmp_path} | options
        processes.append(subprocess.Popen([*COMMAND, *map(str, arguments)], **options))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


def finish(process):
    out, err = process.communicate(timeout=PATIENCE)
    assert (process.returncode, err) == (0, b"")
    return (out or b"").decode()


def test_the_demo_at_full_speed_reaches_a_subscriber_exactly(start, mosquitto, ears, tmp_path):
    ear = ears(mosquitto.start().port)
    wait_until(lambda: ear.ready)
    out = finish(start("demo", "--speed", "max", "--mqtt", mosquitto.url, "--room", "lab"))
    [folder] = (tmp_path / "sessions").iterdir()
    wait_until(lambda: ear.status == b"offline")
    assert ear.payloads("events") == lines_of(folder)
    assert "S2 speaks" in out and folder.name in out and "\x1b" not in out
    assert all(Path(path).is_file() for path in load_timeline(folder).start.audio)


def test_replaying_a_recording_gives_the_same_turns(start, clip, folder, tmp_path):
    finish(start("replay", clip, "--speed", 30, "--mqtt", "off", "--channels", "1-3", "--record", "--out", folder))
    finish(start("replay", folder / "audio.wav", "--speed", "max", "--mqtt", "off", "--out", tmp_path / "again"))
    first, again = ([(t.speaker, t.start, t.end) for t in load_timeline(f).turns] for f in (folder, tmp_path / "again"))
    assert first and first == again
    assert events_of(folder)[0]["audio"] == ["audio.wav"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_finishes_the_session_even_with_a_stalled_pipe_and_no_reader(start, clip, folder, number):
    process = start("replay", "-", "--speed", "max", "--mqtt", "off", "--out", folder, stdin=subprocess.PIPE)
    process.stdout.close()
    process.stdin.write(clip.read_bytes())
    process.stdin.flush()
    wait_until(lambda: events_of(folder, "turn"))
    process.send_signal(number)
    assert (process.wait(PATIENCE), process.stderr.read()) == (0, b"")
    timeline = load_timeline(folder)
    assert timeline.finished and not timeline.speaking and not timeline.start.audio
    assert (folder / "turns.rttm").read_text()


def test_kill_9_leaves_a_usable_session_and_the_will(start, mosquitto, ears, folder):
    ear = ears(mosquitto.start().port)
    process = start("demo", "--speed", 2, "--mqtt", mosquitto.url, "--room", "lab", "--out", folder)
    watcher = start("watch", "--mqtt", mosquitto.url, "--room", "lab")
    next(line for line in watcher.stdout if b"S1 speaks" in line)
    process.kill()
    wait_until(lambda: ear.status == b"offline")
    process.wait()
    name_speaker(folder, "S1", "Ada")
    timeline = load_timeline(folder)
    assert timeline.turns and timeline.names == {"S1": "Ada"}
    watcher.send_signal(signal.SIGINT)
    finish(watcher)


def test_a_full_disk_costs_no_event_at_the_broker(start, clip, folder, mosquitto, ears):
    ear = ears(mosquitto.start().port)
    wait_until(lambda: ear.ready)
    arguments = ["replay", "-", "--speed", "max", "--mqtt", mosquitto.url, "--room", "lab", "--out", folder, "--record"]
    process = start(*arguments, stdin=subprocess.PIPE, env=os.environ | {"TMPDIR": str(folder.parent)})
    audio = clip.read_bytes()
    process.stdin.write(audio[: len(audio) // 2])
    wait_until(lambda: events_of(folder, "turn"))
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, [(folder / "events.jsonl").stat().st_size + 30] * 2)
    out, err = process.communicate(audio[len(audio) // 2 :], timeout=PATIENCE)
    assert process.returncode == 1 and err.count(b"\n") == 1 and b"usable" in err
    assert b"wait in memory" in out and b"Recording stopped" in out
    assert load_timeline(folder).turns
    wait_until(lambda: ear.status == b"offline")
    assert b"session_end" in ear.payloads("events")[-1]
    assert ear.payloads("events")[: len(lines_of(folder))] == lines_of(folder)


def test_on_a_terminal_the_view_draws_and_restores_the_screen(start, clip, folder):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    environment = os.environ | {"TERM": "xterm-256color", "PYTHONIOENCODING": "utf-8"}
    process = start("replay", clip, "--speed", 20, "--mqtt", "off", "--out", folder, stdout=theirs, env=environment)
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:  # a terminal's end is an error
        while shown := shown + terminal.read(4096):
            pass
    finish(process)
    live, _, left = shown.decode().partition("\x1b[?1049l")
    assert "\x1b[?1049h" in live and "rtf" in live
    assert "\x1b[?25h" in left and "█" in left and "The session ended" in left


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["replay", "missing.wav"], "missing.wav"),
        (["demo", "--speed", "0"], "--speed"),
        (["demo", "--latency", "nan"], "latency"),
        (["demo", "--speakers", "5-2"], "speakers"),
        (["demo", "--channels", "9"], "channel 9"),
        (["demo", "--config", "missing.toml"], "missing.toml"),
        (["demo", "--out", "used"], "already holds a session"),
        (["demo", "--out", "used/events.jsonl"], "cannot write"),
        (["demo", "--mqtt", "mqtt://ada:s3cret@localhost:port"], "--mqtt"),
        (["demo", "--broker", "mqtt://ada:s3cret@localhost"], "unrecognized"),
        (["demo", "--broker=ada:s3cret@localhost"], "unrecognized"),
        (["watch", "--mqtt", "off"], "needs a broker"),
        (["dance"], "invalid choice"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(arguments, expected, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "used").mkdir()
    (tmp_path / "used/events.jsonl").write_text("precious")
    with pytest.raises(SystemExit) as ended:
        sys.exit(main(arguments))
    err = capfd.readouterr().err
    assert ended.value.code != 0
    assert err.count("\n") == 1 and expected in err and "s3cret" not in err
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["events.jsonl", "used"]
    assert (tmp_path / "used/events.jsonl").read_text() == "precious"


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "live_aib", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "listen" in result.stdout and "argparse" in imported
    assert not imported & {"numpy", "numba", "rich", "aiomqtt", "av"}
