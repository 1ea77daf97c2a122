"""All settings together, and loading them from a file and from flags."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from live_aib.errors import LiveAibError
from live_aib.settings.engine import EngineSettings
from live_aib.settings.input import InputSettings
from live_aib.settings.papers import PaperSettings
from live_aib.settings.room import RoomSettings

MAX_CONFIG_BYTES = 1 << 20


class Config(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The tables of `config.toml`."""

    engine: EngineSettings = field(default_factory=EngineSettings)
    input: InputSettings = field(default_factory=InputSettings)
    room: RoomSettings = field(default_factory=RoomSettings)
    papers: PaperSettings = field(default_factory=PaperSettings)


def load_config(path: Path | str | None = None, overrides: Mapping[str, Mapping[str, object]] | None = None) -> Config:
    """The defaults, then the file's settings, then `overrides`, such as `{"engine": {"latency": 2}}`."""
    tables = _read_toml(Path(path)) if path else {}
    _validate(tables, f" in {path}")
    for table, settings in (overrides or {}).items():
        tables[table] = {**tables.get(table, {}), **msgspec.to_builtins(dict(settings), enc_hook=_plain)}
    return _validate(tables, "")


def engine_settings(settings: EngineSettings, changes: Mapping[str, object]) -> EngineSettings:
    """`settings` with `changes` on top, checked as a file's would be."""
    return load_config(None, {"engine": {**msgspec.structs.asdict(settings), **changes}}).engine


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CONFIG_BYTES + 1)
        if len(data) > MAX_CONFIG_BYTES:
            raise LiveAibError(f"{path} is over 1 MB, too large for settings; give a file like config.toml")
        return tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise LiveAibError(f"cannot read the settings in {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise LiveAibError(f"{path} is not UTF-8 text, which TOML must be; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise LiveAibError(f"{path} is not valid TOML: {error}") from None


def _plain(value: object) -> object:
    """Paths and numpy's values, as a file of settings would give them."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _validate(tables: Mapping[str, object], source: str) -> Config:
    try:
        return msgspec.convert(tables, Config)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        problem = re.sub(r"^Object contains unknown field", "there is no setting", problem)
        setting = f" {place.rstrip('`')}" if place else ""
        raise LiveAibError(f"bad setting{setting}{source}: {problem}; config.toml describes each setting") from None
