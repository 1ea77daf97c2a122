"""Write config.toml from the settings' classes: python -m tools.write_config"""

import inspect
from pathlib import Path
from typing import get_args

import msgspec

from live_aib.settings.config import Config

PATH = Path(__file__).parent.parent / "config.toml"
HEADER = """\
# Every setting of live-aib, at its default. Copy this file, keep the lines that you change, and pass it with
# --config FILE. Flags win over it. Written by `python -m tools.write_config`.
"""


def config_text() -> str:
    lines = [HEADER.rstrip()]
    for table in msgspec.structs.fields(Config):
        summary = inspect.cleandoc(table.type.__doc__).splitlines()[0]
        lines += ["", f"[{table.name}]  # {summary}"]
        defaults = table.type()
        for setting in msgspec.structs.fields(table.type):
            meta = get_args(setting.type)[1]
            lines += ["", f"# {meta.description}", f"{setting.name} = {toml_value(getattr(defaults, setting.name))}"]
    return "\n".join(lines) + "\n"


def toml_value(value: object) -> str:
    """Strings, numbers and booleans are written alike in JSON and TOML."""
    value = msgspec.to_builtins(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    return msgspec.json.encode(value).decode()


if __name__ == "__main__":
    PATH.write_bytes(config_text().encode())
