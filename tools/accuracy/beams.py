"""How much cleaner each speaker's exported audio is than one microphone, on simulated meetings with their true turns.

Usage: python -m tools.accuracy.beams DATA_DIR MEETING.flac...   (as tools.bench.simulate writes them, with seed 0)
"""

import sys
import tempfile
import tomllib
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from scipy.linalg import solve_toeplitz
from scipy.signal import correlate

from live_aib import SessionStart, Timeline, Turn
from live_aib.events import FORMAT
from tools.bench import simulate
from tools.bench.simulate import RATE

SECONDS = 180  # of each meeting
SHORTEST_TURN = 2.0  # a filter fits anything shorter too easily
TAPS = 512


def spoken(data: Path, name: str) -> Iterator[tuple[Turn, np.ndarray]]:
    """Each turn of the scene, with the dry speech that the simulator played in it."""
    scene = simulate.Scene(name, **tomllib.loads(Path(simulate.__file__).with_name("scenes.toml").read_text())[name])
    turns, files = simulate.read_turns(scene, data), sorted((data / scene.speech).iterdir())
    rng = np.random.default_rng([0, zlib.crc32(name.encode())])
    cast = rng.choice(len(files), 1 + max(who for *_, who in turns), replace=False)
    voices = [simulate.without_pauses(simulate.read_mono(files[index])) for index in cast]
    for number, (start, end, who) in enumerate(turns):
        if end < SECONDS:
            dry = np.resize(voices[who], int((end - start) * RATE))
            yield Turn(at=end, id=number, speaker=f"S{who}", start=start, end=end, open=False), dry
        voices[who] = np.roll(voices[who], -int((end - start) * RATE))


def decibels(heard: np.ndarray, dry: np.ndarray) -> float:
    """BSS Eval's signal-to-distortion ratio: what a 32 ms filter makes of `dry`, over echo, noise and other voices."""
    own, shared = (correlate(signal, dry.astype(float))[len(dry) - 1 :][:TAPS] for signal in (dry.astype(float), heard))
    own[0] *= 1 + 1e-9  # speech from a codec has empty bands
    explained = solve_toeplitz(own, shared) @ shared
    return float(10 * np.log10(explained / (heard @ heard - explained)))


def compare(data: Path, meeting: Path) -> str:
    """A row of means over the turns, weighted by their length."""
    said = list(spoken(data, meeting.stem))
    microphones, _ = soundfile.read(meeting, SECONDS * RATE, dtype="float32")
    start = SessionStart(
        at=0, format=FORMAT, utc="", room="", channels=microphones.shape[1], latency=1, audio=(str(meeting.resolve()),)
    )
    with tempfile.TemporaryDirectory() as folder:
        paths = Timeline([start, *(turn for turn, _ in said)]).export_audio(folder)
        tracks = {path.stem: soundfile.read(path)[0] for path in paths}
    long = [(turn, dry) for turn, dry in said if turn.end - turn.start >= SHORTEST_TURN]
    rows = []
    for turn, dry in long:
        span = slice(int(turn.start * RATE), int(turn.start * RATE) + len(dry))
        rows.append([decibels(audio[span].astype(float), dry) for audio in (microphones[:, 0], tracks[turn.speaker])])
    scores, weights = np.array(rows), np.array([len(dry) for _, dry in long])
    one, beam = np.average(scores, axis=0, weights=weights)
    speakers = np.array([turn.speaker for turn, _ in long])
    least = min(np.average(scores[:, 1] - scores[:, 0], weights=weights * (speakers == who)) for who in set(speakers))
    return f"| `{meeting.stem}` | {start.channels} | {one:.1f} | {beam:.1f} | {least:+.1f} |"


if __name__ == "__main__":
    print("| meeting | microphones | the first microphone | exported | least gain of a speaker |\n|" + " --- |" * 5)
    for path in sys.argv[2:]:
        print(compare(Path(sys.argv[1]), Path(path)), flush=True)
