"""Run the costly, unfitted part of the engine over meetings once, so that fitting can replay them many times."""

import argparse
from pathlib import Path

import numpy as np

from live_aib.engine.front_end import TICK, FrontEnd
from live_aib.engine.segmenter import LONG_WINDOW, SHORT_WINDOW, Segmenter
from live_aib.kernels.jit import Floats
from tools.bench.simulate import Turn
from tools.training.meetings import MeetingMaker

STRIDE = 5  # ticks, as at the default latency
WINDOW_STEPS = {SHORT_WINDOW: STRIDE, LONG_WINDOW: 25}


def store(audio: Floats, turns: list[Turn], path: Path) -> None:
    """Write what the front end and the segmentation model make of `audio` (samples, channels), and the `turns`."""
    ticks, channels = len(audio) // (STRIDE * TICK) * STRIDE, audio.shape[1]
    heard, segmenter = FrontEnd(channels).process(audio[: ticks * TICK], np.ones(channels, np.float32)), Segmenter()
    windows = {}
    for length, step in WINDOW_STEPS.items():
        outputs = [
            segmenter(heard.beam[max(0, end - length) * TICK : end * TICK]) for end in range(step, ticks + 1, step)
        ]
        windows[f"windows{length}"] = np.array([np.pad(out, ((length - len(out), 0), (0, 0))) for out in outputs])
    np.savez(path, channels=channels, turns=turns, **windows, **(vars(heard) | {"beam": heard.beam[:0]}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with speech/long, turns/train, rooms and noise")
    parser.add_argument("out", type=Path)
    parser.add_argument("--meetings", type=int, default=160)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    maker = MeetingMaker(args.data)
    for seed in range(args.meetings):
        if not (path := args.out / f"{seed:03}.npz").exists():
            store(*maker.render(seed, minutes=5), path)


if __name__ == "__main__":
    main()
