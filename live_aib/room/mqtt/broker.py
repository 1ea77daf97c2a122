"""Where a broker is, and how to be let in."""

import os
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from live_aib.errors import LiveAibError
from live_aib.settings.room import RoomSettings

EMBEDDED, OFF = "embedded", "off"
LOOPBACK = "127.0.0.1"
PORTS = {"mqtt": 1883, "mqtts": 8883}
PASSWORD_VARIABLE = "LIVE_AIB_MQTT_PASSWORD"


@dataclass(frozen=True)
class Broker:
    """As text, it is the address without the user or the password."""

    host: str
    port: int
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: ssl.SSLContext | None = None
    embedded: bool = False

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"


def broker_from(settings: RoomSettings) -> Broker:
    """The broker at `settings.mqtt`. No message here repeats that address: a mistyped one may hold a password."""
    scheme, _, rest = settings.mqtt.partition("://")
    credentials, _, place = rest.rpartition("@")  # by hand, since people do not escape the / or # in a password
    username, _, password = credentials.partition(":")
    try:
        parts = urlsplit(f"//{place}")
        usual_port = PORTS[scheme.lower()]
        host, port = parts.hostname or "", usual_port if parts.port is None else parts.port
        if not (host.encode("idna") and port and parts.netloc == place.removesuffix("/") and " " not in host):
            raise ValueError
        password = unquote(password) or settings.mqtt_password or os.environ.get(PASSWORD_VARIABLE, "")
        (username + password).encode()
    except (ValueError, KeyError):
        raise LiveAibError("--mqtt must be mqtt://HOST:PORT, mqtts://HOST:PORT, embedded or off") from None
    if settings.mqtt_password and not username:
        raise LiveAibError("mqtt_password needs a user: write the broker's address as mqtt://USER@HOST")
    tls = _tls_context(settings) if scheme.lower() == "mqtts" else None
    if not tls and (settings.mqtt_ca_file or settings.mqtt_client_certificate):
        raise LiveAibError("certificates are set, but mqtt:// is not encrypted: write the address with mqtts://")
    return Broker(host, port, unquote(username) or None, (password or None) if username else None, tls)


def _tls_context(settings: RoomSettings) -> ssl.SSLContext:
    path = settings.mqtt_ca_file
    try:
        context = ssl.create_default_context(cafile=Path(path).expanduser() if path else None)
        if path := settings.mqtt_client_certificate:
            context.load_cert_chain(Path(path).expanduser())
    except OSError as error:
        raise LiveAibError(f"cannot use the certificate {path} ({error.strerror}); give a PEM file") from None
    return context
