"""Try the engine on a bad day: faulty microphones, office sounds, a break, a latecomer, and real bearings.

DATA is the folder with `events`, `noise` and `respeaker`. MEETINGS are labelled recordings at 16 kHz.
"""

import argparse
import re
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import oaconvolve

from live_aib import Channel, Speaker, Timeline
from live_aib.archive.labels import Label
from tools.accuracy.figures import Figures, percent
from tools.accuracy.measure import events_of, labelled_meetings
from tools.bench.simulate import RATE, Scene, background, read_mono, simulated_responses, unit_power
from tools.faulty_channels import FAULTS
from tools.tables import print_header, print_row

_EXCERPT = 180  # seconds of each meeting, for the faults
_RESPEAKER = [(0.02285 * x, 0.02285 * y) for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))]

Meetings = list[tuple[Path, list[Label]]]


def faults(data: Path, meetings: Meetings) -> None:
    print_header("channel 1 is", *(f"`{path.stem}`" for path, _ in meetings), "verdict")
    clean = [soundfile.read(path, _EXCERPT * RATE, dtype="float32")[0] for path, _ in meetings]
    for name, fault in {"sound": None, **FAULTS}.items():
        cells, verdicts = [], set()
        for audio, (_, reference) in zip(clean, meetings, strict=True):
            events = events_of([fault.spoil(audio, 1) if fault else audio], audio.shape[1])
            figures = Figures.of(_within(reference, _EXCERPT), events)
            cells.append(f"{percent([figures.live])} / {percent([figures.final])}")
            verdicts.add(["ok", *(event.verdict for event in events if isinstance(event, Channel))][-1])
        print_row(name, *cells, ", ".join(sorted(verdicts)))


def sounds(data: Path, meetings: Meetings) -> None:
    """Each recording from one seat of an empty room."""
    print_header("sound", "seconds", "speakers, 8 microphones", "speakers, 1 microphone")
    rng = np.random.default_rng(0)
    seats = simulated_responses(Scene("", "", []), 4, rng)
    for path in [*sorted((data / "events").iterdir()), *sorted((data / "noise").iterdir())]:
        dry = np.pad(read_mono(path), (5 * RATE, RATE))
        wet = unit_power(oaconvolve(dry[None], seats[rng.integers(len(seats))][0], axes=1))
        audio = 0.01 * (wet + 0.05 * rng.standard_normal(wet.shape, np.float32)).T
        found = (sum(isinstance(event, Speaker) for event in events_of([audio[:, :n]], n)) for n in (8, 1))
        print_row(path.stem, round(len(dry) / RATE), *found)


def pause(data: Path, meetings: Meetings) -> None:
    """Twenty minutes of fans and office sounds halfway through."""
    print_header("meeting", "without a break", "with one", "speakers announced in it")
    rng, minute = np.random.default_rng(0), 60 * RATE
    for path, reference in meetings:
        audio = soundfile.read(path, dtype="float32", always_2d=True)[0]
        half, channels = len(audio) // 2, audio.shape[1]
        seat, fan = ([pose[:channels] for pose in poses] for poses in simulated_responses(Scene("", "", []), 2, rng))
        hum = 0.1 * audio.std() * background(sorted((data / "noise").iterdir()), minute, fan[:2], rng).T
        office = [np.resize(np.pad(read_mono(file), (0, minute)), minute) for file in (data / "events").iterdir()]
        wet = (
            unit_power(oaconvolve(dry[None], seat[0], axes=1)[:, :minute]).T for dry in sorted(office, key=np.std) * 2
        )
        blocks = [audio[:half], *(hum + 0.3 * audio.std() * one for one in wet), audio[half:]]
        start, length = half / RATE, sum(map(len, blocks[1:-1])) / RATE
        later = [Label(max(s, start) + length, e + length, who) for s, e, who in reference if e > start]
        events = events_of(blocks, channels)
        runs = (
            Figures.of(reference, events_of([audio], channels)),
            Figures.of(_within(reference, start) + later, events),
        )
        new = sum(isinstance(event, Speaker) and start + 5 < event.at < start + length for event in events)
        print_row(f"`{path.stem}`", *(f"{percent([one.final])}, {one.found} speakers" for one in runs), new)


def latecomer(data: Path, meetings: Meetings) -> None:
    """Half an hour of the meeting's stretches without its second busiest talker, and then the meeting itself."""
    print_header("meeting", "live", "final", "speakers", "their speech before they were announced")
    for path, reference in meetings:
        audio = soundfile.read(path, dtype="float32", always_2d=True)[0]
        edges = [0, *(time for turn in reference if turn.speaker == "talker1" for time in (turn.start, turn.end + 0.7))]
        stretches = [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=False) if end - start > 3]
        blocks, labels, now, rng = [], [], 0.0, np.random.default_rng(0)
        while blocks[-1:] == [] or len(blocks[-1]) < len(audio):
            start, end = stretches[rng.integers(len(stretches))] if now < 1800 else (0, len(audio) / RATE)
            blocks.append(audio[round(start * RATE) : round(end * RATE)])
            inside = (Label(max(s, start), min(e, end), who) for s, e, who in reference if s < end and e > start)
            labels += [Label(s - start + now, e - start + now, who) for s, e, who in inside]
            now += len(blocks[-1]) / RATE
        one = Figures.of(labels, events_of(blocks, audio.shape[1]))
        errors = percent([one.live]), percent([one.final])
        print_row(f"`{path.stem}`", *errors, f"{one.found} of {one.talkers}", f"{one.waits[1]:.1f} s")


def bearings(data: Path, meetings: Meetings) -> None:
    print_header("sources at", "distance", "bearings found")
    for path in sorted((data / "respeaker").iterdir()):
        audio, rate = soundfile.read(path, dtype="float32")
        timeline = Timeline(events_of([audio], 4, rate, geometry=_RESPEAKER))
        found = sorted({timeline.bearings[turn.speaker] for turn in timeline.turns})
        angles, distance = re.fullmatch(r"(.*)deg_(\d+)cm", path.stem).groups()
        print_row(angles.replace("+", "°, ") + "°", f"{distance} cm", ", ".join(f"{angle:.0f}°" for angle in found))


def _within(reference: list[Label], seconds: float) -> list[Label]:
    return [Label(start, min(end, seconds), who) for start, end, who in reference if start < seconds]


TRIALS = {trial.__name__: trial for trial in (faults, sounds, pause, latecomer, bearings)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("meetings", type=Path, nargs="*", metavar="MEETINGS")
    parser.add_argument("--only", nargs="+", choices=TRIALS, default=TRIALS)
    args = parser.parse_args()
    for name in args.only:
        TRIALS[name](args.data, list(labelled_meetings(args.meetings)))


if __name__ == "__main__":
    main()
