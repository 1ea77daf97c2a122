"""The payloads of the `state` and `command` topics."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

MAX_COMMAND_BYTES = 1 << 17


class State(Struct, frozen=True, kw_only=True):
    """The room after the event `seq` of `session`. It counts only while the room's status is `online`."""

    session: str
    seq: int
    at: Annotated[float, Meta(description="Seconds on the session's sample clock.")]
    speaking: Annotated[list[str], Meta(description="The ids of those who speak now.")]
    names: Annotated[dict[str, str], Meta(description="By speaker id, for those who have one.")]
    talk_times: Annotated[dict[str, float], Meta(description="Seconds by speaker id, for every speaker.")]
    bearings: Annotated[dict[str, float], Meta(description="Degrees by speaker id, where the geometry is known.")]
    rtf: Annotated[float, Meta(description="Computing time over audio time.")]
    lag: Annotated[float, Meta(description="Seconds behind the source.")]
    paused: bool


class _Command(Struct, tag_field="command", frozen=True, kw_only=True):
    session: Annotated[str, Meta(description="The running session's id. A command for any other is ignored.")]


class Resend(_Command, tag="resend", frozen=True, kw_only=True):
    """Send the logged events from `from_seq` on to `reply_to`."""

    from_seq: Annotated[int, Meta(ge=0)] = 0
    reply_to: Annotated[str, Meta(max_length=4096, description="A topic under live-aib/ROOM/replies/.")]


class Name(_Command, tag="name", frozen=True, kw_only=True):
    """Name a speaker. An empty name removes it."""

    speaker: str
    name: str


class Pause(_Command, tag="pause", frozen=True, kw_only=True):
    """Hear and record nothing until `resume`. The pause becomes a gap."""


class Resume(_Command, tag="resume", frozen=True, kw_only=True):
    """End a pause."""


class NewSession(_Command, tag="new_session", frozen=True, kw_only=True):
    """End this session and begin another, with new speakers."""


Command = Resend | Name | Pause | Resume | NewSession

decode_command = msgspec.json.Decoder[Command](Command).decode
decode_state = msgspec.json.Decoder(State).decode
