"""Settings of the loop behind `demo`, `listen` and `replay`."""

import socket
import unicodedata
from typing import Annotated

from msgspec import Meta, Struct


class RoomSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Where a live session's events go."""

    name: Annotated[
        str,
        Meta(max_length=200, description="The room's name in events and topics. Empty: the host's name."),
    ] = ""
    sessions_dir: Annotated[
        str,
        Meta(description="Without --out, each session gets a folder in here, named after the time."),
    ] = "sessions"
    idle_seconds: Annotated[
        float,
        Meta(ge=0, le=1e9, description="This long without speech ends a meeting, and a new one begins. 0: never."),
    ] = 3600.0
    mqtt: Annotated[
        str,
        Meta(description='"mqtt://[USER@]HOST[:PORT]", "mqtts://..." for TLS, "embedded" (on loopback) or "off".'),
    ] = "embedded"
    mqtt_password: Annotated[
        str,
        Meta(description="The user's password at the broker. Empty: the variable LIVE_AIB_MQTT_PASSWORD, if set."),
    ] = ""
    mqtt_ca_file: Annotated[
        str,
        Meta(description="For TLS, the authority that signed the broker's certificate, as PEM. Empty: the system's."),
    ] = ""
    mqtt_client_certificate: Annotated[
        str,
        Meta(description="For a broker that asks for one, a PEM file with this client's certificate and key."),
    ] = ""
    drain_seconds: Annotated[
        float,
        Meta(ge=0, le=3600, description="At exit, give up on unsent events once the broker takes none for this long."),
    ] = 5.0

    def room_name(self) -> str:
        """Composed, so that an accent makes the same topic however it was typed."""
        return unicodedata.normalize("NFC", self.name or socket.gethostname()).encode(errors="replace").decode()

    def __repr__(self) -> str:
        return f"RoomSettings(name={self.name!r}, ...)"  # the other fields may hold a password
