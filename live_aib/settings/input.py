"""Settings of the microphones, and the limits on any audio."""

import re
from typing import Annotated

from msgspec import Meta, Struct

from live_aib.errors import LiveAibError

MAX_CHANNELS, MIN_RATE, MAX_RATE = 64, 4000, 768_000


class InputSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Where the audio comes from."""

    device: Annotated[
        str,
        Meta(description="Part of a name, or a number, from `live-aib devices`. Empty: a known array or the default."),
    ] = ""
    channels: Annotated[
        str,
        Meta(description='Channels from 0, as "1-4", "0,2,5" or "all". "auto": all, or a known array\'s raw ones.'),
    ] = "auto"
    record: Annotated[
        bool,
        Meta(description="Keep the microphones' audio in the session folder, as audio.wav."),
    ] = False

    def __post_init__(self) -> None:
        _parse_channels(self.channels)


def pick_channels(choice: str, available: int, of: str) -> tuple[int, ...]:
    """The channels that `choice` names among those that the file or device called `of` has."""
    try:
        picked = _parse_channels(choice) or tuple(range(available))
    except ValueError as error:
        raise LiveAibError(str(error)) from None
    if max(picked) >= available:
        raise LiveAibError(f"{of} has no channel {max(picked)}: set --channels within 0-{available - 1}")
    if len(picked) > MAX_CHANNELS:
        raise LiveAibError(f"{of} has {len(picked)} channels: pick at most {MAX_CHANNELS} with --channels")
    return picked


def _parse_channels(choice: str) -> tuple[int, ...]:
    """The numbers in a list such as "0,2,4-7"; none for "auto" and "all"."""
    if choice in ("auto", "all"):
        return ()
    picked: list[int] = []
    for part in choice.split(","):
        match = re.fullmatch(r"\s*(\d{1,3})(?:-(\d{1,3}))?\s*", part)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else ()
        if not span or set(span) & set(picked):
            raise ValueError(f'channels must be "auto" or distinct numbers from 0, as in 1-4 or 0,2,5, not {choice!r}')
        picked += span
    return tuple(picked)
