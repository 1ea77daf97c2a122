"""A private PulseAudio server that stands in for a microphone array, behind real PortAudio."""

import ctypes.util
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pytest
import soundfile

CHANNEL_MAP = ["front-left", "front-right", "rear-left", "rear-right", "front-center", "lfe", "side-left", "side-right"]


class SoundCard:
    """What `play` plays is what a program with `environment` captures. Stopping the server pulls the plug."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._processes: list[subprocess.Popen[bytes]] = []
        self.clients: list[subprocess.Popen[str]] = []
        self.environment = os.environ | {
            "PULSE_SERVER": f"unix:{folder}/socket",
            "PULSE_RUNTIME_PATH": str(folder),
            "PULSE_STATE_PATH": str(folder),
            "PULSE_COOKIE": f"{folder}/cookie",
            "PULSE_CLIENTCONFIG": f"{folder}/client.conf",
            "ALSA_CONFIG_PATH": f"{folder}/alsa.conf",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "JACK_NO_START_SERVER": "1",
        }
        (folder / "client.conf").write_text("autospawn = no\n")

    def plug_in(self, channels: int = 8, name: str = "array") -> None:
        self._map = ",".join(CHANNEL_MAP[:channels]) if channels > 1 else "mono"
        (self._folder / "alsa.conf").write_text(f'pcm.default {{ type pulse }}\npcm."{name}" {{ type pulse }}\n')
        sink = f"module-null-sink rate=16000 format=float32le channels={channels} channel_map={self._map} norewinds=1"
        socket = f"module-native-protocol-unix auth-anonymous=1 socket={self._folder}/socket"
        options = ["-n", "--exit-idle-time=-1", "--use-pid-file=no", "--realtime=no", "--high-priority=no"]
        self.server = self._start(["pulseaudio", *options, "--disable-shm", "-L", sink, "-L", socket])
        deadline = time.monotonic() + 30
        while subprocess.run(["pactl", "info"], env=self.environment, capture_output=True, check=False).returncode:
            assert time.monotonic() < deadline, "PulseAudio did not start"
            time.sleep(0.05)

    def play(self, audio: np.ndarray) -> None:
        path = self._folder / f"{len(self._processes)}.wav"
        soundfile.write(path, audio, 16_000, subtype="FLOAT")
        self._start(["paplay", f"--channel-map={self._map}", str(path)])

    def unplug(self) -> None:
        while self._processes:
            process = self._processes.pop(0)
            process.kill()
            process.wait()

    def python(self, *arguments: str) -> subprocess.Popen[str]:
        """Start Python with this card. ALSA reads its configuration once in a process, hence one of its own."""
        command = [sys.executable, *arguments]
        process = subprocess.Popen(
            command, env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        self.clients.append(process)
        return process

    def _start(self, command: list[str]) -> subprocess.Popen[bytes]:
        self._processes.append(subprocess.Popen(command, env=self.environment, stderr=subprocess.DEVNULL))
        return self._processes[-1]


@pytest.fixture
def card(program: Callable[[str], str]) -> Iterator[SoundCard]:
    for name in "pulseaudio", "pactl", "paplay":
        program(name)
    if not ctypes.util.find_library("portaudio") or not Path("/usr/share/alsa/alsa.conf.d/50-pulseaudio.conf").exists():
        pytest.skip("needs PortAudio and ALSA's pulse plugin (libportaudio2, libasound2-plugins)")
    with tempfile.TemporaryDirectory() as folder:  # pytest's own paths are too long for a socket
        card = SoundCard(Path(folder))
        yield card
        card.unplug()
        for client in card.clients:
            client.kill()
            client.communicate()
