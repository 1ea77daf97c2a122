"""Before a meeting: which input to pick, and whether its microphones are alive."""

import asyncio
from collections.abc import Sequence

import numpy as np
import soxr
from rich.console import Console
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from live_aib.audio.arrays import known_array
from live_aib.audio.capture import Microphone
from live_aib.audio.portaudio import Device, choose_device, input_devices
from live_aib.audio.source import Block, Lost
from live_aib.engine.hearing.channel_guard import REMEDIES, ChannelGuard
from live_aib.errors import LiveAibError
from live_aib.room.view.text import printable
from live_aib.settings.input import InputSettings

_RATE, _GUARD_BLOCK = 16_000, 8000
_METER_CELLS, _METER_FLOOR = 18, -90  # dB below full scale


class _Levels:
    """What has been heard on each channel, judged as the engine would judge it."""

    def __init__(self, microphone: Microphone) -> None:
        self._numbers = microphone.picked
        self._resampler = soxr.ResampleStream(microphone.rate, _RATE, microphone.channels)
        self._guard = ChannelGuard(microphone.channels)
        self._waiting: Block = np.zeros((0, microphone.channels), np.float32)
        self._now = self._loudest = np.zeros(microphone.channels)

    def hear(self, block: Block) -> None:
        self._now = block.std(axis=0, dtype=np.float64)
        self._loudest = np.maximum(self._loudest, self._now)
        self._waiting = np.concatenate([self._waiting, self._resampler.resample_chunk(block)])
        while len(self._waiting) >= _GUARD_BLOCK:
            self._guard.inspect(self._waiting[:_GUARD_BLOCK])
            self._waiting = self._waiting[_GUARD_BLOCK:]

    def table(self, final: bool = False) -> Table:
        level = Column("loudest" if final else "level", min_width=_METER_CELLS + 8, no_wrap=True)
        table = Table(Column("channel", justify="right"), level, "verdict", box=None)
        decibels = 20 * np.log10((self._loudest if final else self._now) + 1e-10)
        for channel, number in enumerate(self._numbers):
            verdict = self._guard.verdicts[channel] if self._loudest[channel] else "silent"
            cells = round(_METER_CELLS * np.clip(1 - decibels[channel] / _METER_FLOOR, 0, 1))
            meter = ("|" * cells).ljust(_METER_CELLS, ".") + (f" {decibels[channel]:4.0f} dB" if cells else "")
            words = f"{verdict}: {REMEDIES[verdict]}" if verdict in REMEDIES else verdict
            table.add_row(str(number), meter, words, style="green" if verdict == "ok" else "red")
        return table


async def sound_check(settings: InputSettings, seconds: int) -> None:
    """Print the inputs, then listen for `seconds` to the one that `listen` would take with these settings."""
    console = Console(markup=False, emoji=False, highlight=False)
    devices = input_devices()
    if devices:
        console.print(_inputs(devices, choose_device(devices, "")))
    choose_device(devices, settings.device)
    if seconds <= 0:
        return
    async with Microphone(settings) as microphone:
        name = printable(microphone.device.name)
        console.print(f"\nListening to {name} at {microphone.rate} Hz for {seconds} s. Please talk.", soft_wrap=True)
        levels, samples = _Levels(microphone), 0
        asyncio.get_running_loop().call_later(seconds + 5, microphone.stop)  # in case nothing arrives
        with Live(console=console, get_renderable=levels.table, transient=True, refresh_per_second=10):
            async for audio in microphone:
                if not isinstance(audio, Lost):
                    levels.hear(audio)
                    samples += len(audio)
                if samples >= seconds * microphone.rate:
                    break
    if not samples:
        raise LiveAibError(f"{name} opens but gives no audio: plug it in again, or pick another with --device")
    console.print(levels.table(final=True))
    for note in microphone.notes:
        console.print(printable(note), style="yellow")


def _inputs(devices: Sequence[Device], default: Device) -> Table:
    caption = "`listen` takes the input marked *. For another, give its number or part of its name to --device."
    table = Table("", "input", "channels", "Hz", "about", box=None, caption=caption, caption_justify="left")
    for device in devices:
        about = "the system picks the microphone" if device.is_virtual else device.system
        if array := known_array(device.name):
            raw = f"raw channels {array.raw[0]}-{array.raw[-1]}"
            about = f"{array.title}: {raw if device.channels >= array.channels else array.raw_mode}"
        number = f"{'*' if device == default else ' '} {device.number}"
        channels = "any" if device.is_virtual else str(device.channels)
        row = number, Text(printable(device.name)), channels, str(device.rate), about
        table.add_row(*row, style="bold" if device == default else "")
    return table
