"""The events of a session. Every view, topic and export is a fold over these."""

import msgspec

FORMAT = 1


class _Event(msgspec.Struct, tag_field="type", frozen=True, kw_only=True, omit_defaults=True):
    at: float  # seconds on the session's sample clock; the event used no later audio
    session: str | None = None  # this and `seq` are added by the session log
    seq: int | None = None

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)


class SessionStart(_Event, tag="session_start", frozen=True, kw_only=True):
    """The first event. `utc` is the wall-clock time of second 0."""

    format: int
    utc: str
    room: str
    channels: int
    latency: float
    audio: tuple[str, ...] = ()  # the recording's files, absolute or relative to the session folder
    audio_channels: tuple[int, ...] = ()  # which of their channels were heard; empty for all


class Turn(_Event, tag="turn", frozen=True, kw_only=True):
    """Adds a turn, or replaces the one with this `id`. An open turn is sent again as it grows."""

    id: int
    speaker: str
    start: float
    end: float
    open: bool


class Retract(_Event, tag="retract", frozen=True, kw_only=True):
    """That turn did not happen."""

    id: int


class Speaker(_Event, tag="speaker", frozen=True, kw_only=True):
    """A speaker is new, named or has moved. A null `name` leaves the name as it is, and an empty one removes it."""

    speaker: str
    name: str | None
    bearing: float | None = None  # degrees anticlockwise from the geometry's x axis


class Merge(_Event, tag="merge", frozen=True, kw_only=True):
    """Two speakers were one. Their turns are sent again too."""

    speaker: str
    into: str


class Gap(_Event, tag="gap", frozen=True, kw_only=True):
    """Audio was lost. Later times stay true."""

    start: float
    end: float
    reason: str


class Channel(_Event, tag="channel", frozen=True, kw_only=True):
    """The verdict on a microphone has changed. Channels count from 0 among those heard, and start as `ok`."""

    channel: int
    verdict: str


class Stats(_Event, tag="stats", frozen=True, kw_only=True):
    """Computing time over audio time, in all and by stage, and seconds behind the source, at the time `utc`."""

    rtf: float
    lag: float
    utc: str
    stages: dict[str, float]


class SessionEnd(_Event, tag="session_end", frozen=True, kw_only=True):
    """The timeline is final. Only names may follow."""


Event = SessionStart | Turn | Retract | Speaker | Merge | Gap | Channel | Stats | SessionEnd

encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder[Event](Event).decode
