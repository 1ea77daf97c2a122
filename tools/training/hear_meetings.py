"""Run the costly, unfitted part of the engine over meetings once, so that fitting can replay them many times."""

import argparse
from pathlib import Path

import numpy as np

from live_aib.engine.diarizer import FILE_LATENCY
from live_aib.engine.hearing.front_end import FrontEnd
from live_aib.engine.rolling import Rolling
from live_aib.engine.segmentation.local_speakers import LocalSpeakers, no_votes
from live_aib.engine.segmentation.segmenter import Segmenter
from live_aib.engine.ticks import TICK
from live_aib.engine.tracker import stride_ticks
from live_aib.kernels.jit import Floats
from tools.bench.simulate import Turn
from tools.training.meetings import MeetingMaker


def store(audio: Floats, turns: list[Turn], latency: float, path: Path) -> None:
    """Write the `turns`, and what the front end and the segmenter make of `audio` (samples, channels)."""
    stride, channels = stride_ticks(latency), audio.shape[1]
    heard = FrontEnd(channels).process(audio[: len(audio) // TICK * TICK], np.ones(channels, np.float32))
    beam, ticks, windows = Rolling(), Rolling(), []
    beam.append(samples=heard.beam.reshape(-1, TICK))
    segmenter = Segmenter(beam)
    local_speakers = LocalSpeakers(ticks, lambda *window: windows.append(segmenter(*window)) or windows[-1])
    for audible in np.split(heard.audible, range(stride, len(beam), stride)):
        ticks.append(audible=audible, local=no_votes(len(audible)))
        local_speakers.update(channels > 1, last=ticks.end == len(beam))
    answers = {"windows": np.concatenate(windows), "window_ends": np.cumsum([len(window) for window in windows])}
    np.savez(path, channels=channels, turns=turns, latency=latency, **answers, **vars(heard) | {"beam": heard.beam[:0]})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with speech/long, turns/train, rooms and noise")
    parser.add_argument("out", type=Path)
    parser.add_argument("--meetings", type=int, default=160)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    maker = MeetingMaker(args.data)
    for seed in range(2 * args.meetings):
        if not (path := args.out / f"{seed:03}.npz").exists():
            # As many openings: a minute of noises in an empty room, and then the first words.
            meeting = maker.render(seed, minutes=5) if seed < args.meetings else maker.render(seed, 1.25, empty=60)
            store(*meeting, 1 if seed % 4 else FILE_LATENCY, path)


if __name__ == "__main__":
    main()
