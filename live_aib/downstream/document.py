"""The page as one document, whether it is served or exported."""

import base64
import hashlib
import json
from importlib.resources import files
from string import Template

from live_aib.downstream.updates import Update, snapshot
from live_aib.timeline import Timeline

_SCRIPTS = ("meeting.js", "lanes.js", "panels.js", "player.js", "main.js")


def served_page() -> str:
    """The page that asks its server for the meeting."""
    return _document(None)


def standalone_page(timeline: Timeline, title: str) -> str:
    """The page with the meeting inside it, and no audio."""
    return _document(snapshot(timeline, title))


def _document(meeting: Update | None) -> str:
    style, script = _part("page.css"), "\n".join(_part(name) for name in _SCRIPTS)
    # The browser runs this script and no other, and lets it reach no address but its own server.
    policy = f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; base-uri 'none'"
    return Template(_part("index.html")).substitute(
        policy=policy if meeting else f"{policy}; connect-src 'self'",
        style=style,
        script=script,
        snapshot=json.dumps(meeting, separators=(",", ":")).replace("<", "\\u003c"),  # no name can end the element
    )


def _part(name: str) -> str:
    return (files("live_aib.downstream") / "page" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
