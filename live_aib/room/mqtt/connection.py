"""Staying connected to a broker. aiomqtt never reconnects, so each attempt has a client of its own."""

import asyncio
import logging
import math
import socket
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Self

import aiomqtt
from aiomqtt import ProtocolVersion

from live_aib.room.mqtt.broker import Broker
from live_aib.room.status import Display

PATIENCE_SECONDS = 10  # a broker that is silent for this long counts as gone
_RETRY_SECONDS = (0.1, 0.2, 0.5, 1.0)  # the last repeats
_UNSUPPORTED_VERSION = 132


class _HungUpError(aiomqtt.MqttError):
    """The broker closed the connection without an answer."""


class _Client(aiomqtt.Client):
    """Left on an error, it drops the socket: aiomqtt would say goodbye, and so call off the last will."""

    async def __aenter__(self) -> Self:
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                return await super().__aenter__()
        except BaseException:
            self._drop()
            raise

    async def __aexit__(self, kind: type[BaseException] | None, *details: Any) -> None:
        try:
            if kind is None:
                await super().__aexit__(kind, *details)
        finally:
            self._drop()

    def _drop(self) -> None:
        for future in (self._connected, self._disconnected):
            if not future.cancel() and not future.cancelled():
                future.exception()  # else asyncio reports it as forgotten
        if isinstance(connection := self._client.socket(), socket.socket):
            with suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)  # paho sees the end, and closes its side

    def _on_socket_register_write(self, client: Any, userdata: Any, sock: Any) -> None:
        def register() -> None:
            if sock.fileno() >= 0:  # aiomqtt would watch a socket that has closed meanwhile
                self._loop.add_writer(sock.fileno(), client.loop_write)

        self._loop.call_soon_threadsafe(register)

    def _on_disconnect(self, *details: Any, **named: Any) -> None:
        if not self._connected.done():
            self._connected.set_exception(_HungUpError("the broker hung up"))
        super()._on_disconnect(*details, **named)


async def stay_connected(
    broker: Broker,
    display: Display,
    converse: Callable[[aiomqtt.Client, ProtocolVersion], Awaitable[None]],
    will: aiomqtt.Will | None = None,
    prefer_mqtt5: bool = False,
) -> None:
    """Run `converse` on one connection after another until it returns, and show how the broker is doing."""
    identifier = f"liveaib{uuid.uuid4().hex[:16]}"  # the same each time, so that the broker ends a stale connection
    quiet = logging.Logger(__name__, logging.CRITICAL + 1)  # faults are told here, once
    preferred = version = ProtocolVersion.V5 if prefer_mqtt5 else ProtocolVersion.V311
    status, failures, knows_mqtt5 = display.status, 0, False
    status.broker, status.broker_fault = str(broker), "connecting"
    while True:
        client = _Client(
            broker.host,
            broker.port,
            username=broker.username,
            password=broker.password,
            tls_context=broker.tls,
            identifier=identifier,
            protocol=version,
            will=will,
            keepalive=PATIENCE_SECONDS,
            timeout=math.inf,  # its own time limits can swallow a cancellation on Python 3.11
            logger=quiet,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        )
        try:
            async with client:
                status.broker_fault, failures, knows_mqtt5 = "", 0, version == ProtocolVersion.V5
                display.tell(f"MQTT: {'embedded broker at' if broker.embedded else 'connected to'} {broker}")
                await converse(client, version)
            return
        except* (aiomqtt.MqttError, OSError) as errors:
            error: BaseException = errors.exceptions[0]
        # A broker that speaks only 3.1.1 may refuse MQTT 5, hang up, or say nothing.
        unanswered = isinstance(error, _HungUpError | TimeoutError) and not knows_mqtt5
        if version == ProtocolVersion.V5 and (unanswered or getattr(error, "rc", None) == _UNSUPPORTED_VERSION):
            version = ProtocolVersion.V311
            continue
        fault = _describe(error)
        if fault != status.broker_fault:
            display.tell(f"MQTT: {broker}: {fault}; trying again")
        status.broker_fault, version = fault, preferred
        await asyncio.sleep(_RETRY_SECONDS[min(failures, len(_RETRY_SECONDS) - 1)])
        failures += 1


def _describe(error: BaseException) -> str:
    if isinstance(error, TimeoutError):
        return "no answer"
    if isinstance(error, aiomqtt.exceptions.MqttConnectError):
        return f"refused ({error.rc}); check the user and the password"
    if isinstance(error, aiomqtt.MqttCodeError) or str(error).startswith("Disconnected"):
        return "connection lost"
    return str(error).rpartition("] ")[2]  # without the error's number
