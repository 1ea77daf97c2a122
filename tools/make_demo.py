"""Render the demo meeting into the package: three Piper voices in a simulated room.

    python -m tools.make_demo

It needs the `tools` extra and downloads the voices from the Hugging Face hub. Piper draws its own random numbers,
so each run gives the same dialogue with slightly different timing.
"""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice
from scipy.signal import lfilter, oaconvolve

from live_aib import demo
from tools.bench.simulate import POSES, RATE, Responses, Turn, room_responses, unit_power, without_pauses, write_meeting

VOICES = (
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "en/en_US/john/medium/en_US-john-medium",
    "en/en_GB/cori/high/en_GB-cori-high",
)
# The talker, seconds since the last voice fell silent (negative: cuts in), and the words.
DIALOGUE = (
    (0, 0.8, "Good morning, both of you. Today we must settle where the new weather station goes, and who orders it."),
    (
        1,
        0.5,
        "I walked round the site on Monday. The roof is easiest, because we already have power and a cable there.",
    ),
    (2, 0.4, "The trouble with the roof is the heat. On a sunny afternoon it reads three or four degrees too high."),
    (1, -0.9, "Not if we put it on a proper mast, well away from the vents."),
    (0, 0.5, "How tall would that mast have to be?"),
    (1, 0.3, "About four metres, I think, and we would have to ask the landlord."),
    (2, -1.3, "Which took half a year last time. The field behind the car park is ours already."),
    (0, 0.8, "I like the field. It is open on every side, so the wind readings would be worth something."),
    (1, 0.5, "True, but somebody has to mow round it all summer, and we would need a fence against the sheep."),
    (2, 0.3, "There is a roll of fencing left over in the shed, behind the old ladders."),
    (0, 0.9, "Could it run on a solar panel out there, even in the middle of winter?"),
    (2, -0.7, "Yes, with a bigger battery. I can have the prices by Friday."),
    (1, 0.4, "Then I will check whether the radio reaches that far."),
    (0, -0.8, "Good, the field it is. Thank you both, and see you on Friday."),
)
ROOM, TABLE, FAN = np.array([6.2, 4.9, 2.8]), np.array([3.0, 2.4, 0.75]), np.array([0.4, 4.5, 2.5])  # metres
RT60, SNR_DB = 0.4, 25.0
STEPS = 2048  # twelve bits keep the file under 3 MB; their noise stands in for the microphones' hiss


def load_voice(name: str) -> PiperVoice:
    model, config = (hf_hub_download("rhasspy/piper-voices", name + suffix) for suffix in (".onnx", ".onnx.json"))
    return PiperVoice.load(model, config)


def speak(voice: PiperVoice, text: str) -> np.ndarray:
    """The words at unit power and without long pauses, so that the reference turn is speech throughout."""
    audio = np.concatenate([sentence.audio_float_array for sentence in voice.synthesize(text)])
    return without_pauses(soxr.resample(audio, voice.config.sample_rate, RATE))


def responses(rng: np.random.Generator) -> Responses:
    """From each talker's seat, then from a fan under the ceiling."""
    seats = [TABLE + np.array([1.3 * np.cos(angle), 1.3 * np.sin(angle), 0.4]) for angle in np.radians(demo.BEARINGS)]
    heads = [[seat + rng.uniform(-0.05, 0.05, 3) for _ in range(POSES)] for seat in seats]
    microphones = TABLE + np.pad(demo.GEOMETRY, ((0, 0), (0, 1)))
    return room_responses(ROOM, RT60, microphones.T, [*heads, [FAN]])


def render(rng: np.random.Generator) -> tuple[np.ndarray, list[Turn]]:
    voices = [load_voice(name) for name in VOICES]
    *seats, (fan,) = responses(rng)
    turns: list[Turn] = []
    heard, end = [], 0.0
    for who, pause, text in DIALOGUE:
        dry = speak(voices[who], text)
        start = round(end + pause, 2)
        end = start + len(dry) / RATE
        turns.append((start, end, who))
        heard.append(oaconvolve(dry[None], seats[who][rng.integers(POSES)], axes=1))

    length = round(end + 1.5) * RATE
    mix = np.zeros((len(demo.GEOMETRY), length))
    for (start, _, _), wet in zip(turns, heard, strict=True):
        first = round(start * RATE)
        mix[:, first : first + wet.shape[1]] += wet[:, : length - first]
    rumble = lfilter([1.0], [1.0, -0.95], rng.standard_normal(length))
    noise = oaconvolve(rumble[None], fan, axes=1)[:, :length]
    mix = unit_power(mix) + unit_power(noise) * 10 ** (-SNR_DB / 20)
    return np.round(0.5 * STEPS * mix.T / np.abs(mix).max()) / STEPS, turns


def main() -> None:
    audio, turns = render(np.random.default_rng(0))
    write_meeting(demo.MEETING.with_suffix(""), audio, turns)
    print(f"{demo.MEETING}: {len(audio) / RATE:.0f} s, {demo.MEETING.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
