"""Write the JSON Schemas in `schemas/` from the classes that the product encodes and decodes with.

Usage: python -m tools.write_schemas
"""

import json
from pathlib import Path

import msgspec

from live_aib.events import FORMAT, Event
from live_aib.room.mqtt.messages import Command, State

FOLDER = Path(__file__).parent.parent / "schemas"
PAYLOADS = {
    "event": (Event, "A line of events.jsonl, or a message on live-aib/ROOM/events."),
    "state": (State, "The retained message on live-aib/ROOM/state."),
    "command": (Command, "A message to live-aib/ROOM/command."),
}


def schema_files() -> dict[Path, str]:
    """Each schema's path and text."""
    files = {}
    for name, (payload, description) in PAYLOADS.items():
        schema = {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": f"live-aib {name}, format {FORMAT}",
            "description": description,
            **msgspec.json.schema(payload),
        }
        files[FOLDER / f"{name}.schema.json"] = json.dumps(schema, indent=2) + "\n"
    return files


if __name__ == "__main__":
    for path, text in schema_files().items():
        path.write_text(text, encoding="utf-8")
