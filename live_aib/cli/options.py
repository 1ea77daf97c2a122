"""The flags that commands share. A flag whose `dest` is "table.setting" overrides that setting of `config.toml`."""

from __future__ import annotations

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from live_aib.settings.config import Config


def add_config_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="settings, as in config.toml; flags win over it")


def add_engine_options(parser: argparse.ArgumentParser) -> None:
    """For every command that diarizes; includes --config."""
    add_config_option(parser)
    add = parser.add_argument_group("diarization").add_argument
    add("--channels", dest="input.channels", metavar="LIST", help="which to hear, from 0, as in 1-4 (default: found)")
    add("--speakers", dest="engine.speakers", metavar="N|MIN-MAX", help="the head count (default: found, no cap)")
    add("--voice-model", dest="engine.voice_model", metavar="PATH|HUB_ID", help="a speaker-embedding model in ONNX")
    add("--model-dir", dest="engine.model_dir", metavar="DIR", help="take the segmentation model from this folder")


def add_broker_options(parser: argparse.ArgumentParser, mqtt_help: str) -> None:
    add = parser.add_argument_group("MQTT").add_argument
    add("--mqtt", dest="room.mqtt", metavar="ADDRESS", help=mqtt_help)
    add("--room", dest="room.name", metavar="NAME", help="the room's name in topics (default: the host's name)")


def add_room_options(parser: argparse.ArgumentParser) -> None:
    """For the commands that run the live loop; includes the engine's options."""
    add = parser.add_argument
    add("--out", type=Path, metavar="DIR", help="the session folder (default: sessions/ and the time)")
    add("--latency", dest="engine.latency", type=float, metavar="SECONDS", help="delay of a label (default: 1)")
    add("--record", dest="input.record", action="store_true", default=None, help="keep the audio in the session folder")
    add_engine_options(parser)
    add_broker_options(parser, "mqtt://HOST:PORT, mqtts://HOST:PORT, embedded (the default, on loopback) or off")


def add_device_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", dest="input.device", metavar="NAME", help="an input that `live-aib devices` lists")


def add_speed_option(parser: argparse.ArgumentParser) -> None:
    """`args.speed` is None for as fast as possible."""
    parser.add_argument("--speed", type=_speed, default=1.0, metavar="N|max", help="times real speed (default: 1)")


def config_from(args: argparse.Namespace) -> Config:
    """The settings of --config, with the flags that were given on top."""
    from live_aib.settings.config import load_config

    overrides: dict[str, dict[str, object]] = {}
    for dest, value in vars(args).items():
        table, dot, setting = dest.partition(".")
        if dot and value is not None:
            overrides.setdefault(table, {})[setting] = value
    return load_config(getattr(args, "config", None), overrides)


def _speed(text: str) -> float | None:
    if text == "max":
        return None
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"give a number above 0 or max, not {text!r}")
