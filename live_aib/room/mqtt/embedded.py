"""A broker inside the process, on loopback, for those who have none."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import amqtt.broker

from live_aib.errors import LiveAibError
from live_aib.room.mqtt.broker import LOOPBACK, PORTS, Broker

_GREETING_SECONDS = 1.0
_CONFIG = {
    "listeners": {"default": {"type": "external"}},  # amqtt opens no port itself
    "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
}


class _Amqtt(amqtt.broker.Broker):  # type: ignore[misc]
    """amqtt, mended where a room would notice."""

    async def _initialize_client_session(self, *connection: Any) -> Any:
        # amqtt misreads an MQTT 5 greeting and waits for more. Hanging up lets the client try 3.1.1.
        async with asyncio.timeout(_GREETING_SECONDS):
            return await super()._initialize_client_session(*connection)

    async def _publish_retained_messages_for_subscription(self, subscription: tuple[str, int], session: Any) -> None:
        # amqtt would greet a new client with the retained messages of everybody's subscriptions.
        if any(subscriber is session for subscriber, _ in self._subscriptions.get(subscription[0], ())):
            await super()._publish_retained_messages_for_subscription(subscription, session)

    async def _handle_message_delivery(self, session: Any, handler: Any, delivery: asyncio.Future[Any]) -> bool:
        # MQTT 3.1.1 clears the retain flag on the way to a subscriber, so the room could not ignore this itself.
        message = delivery.result()
        retained = message and message.publish_packet and message.publish_packet.retain_flag
        if retained and self._matches(message.topic, "live-aib/+/command"):
            return True
        return bool(await super()._handle_message_delivery(session, handler, delivery))

    async def delivered(self) -> None:
        """Wait until the subscribers have everything."""
        while True:
            await asyncio.sleep(0.02)
            if self._broadcast_queue.empty() and all(task.done() for task in self._tasks_queue):
                return


@asynccontextmanager
async def embedded_broker(drain_seconds: float, port: int = PORTS["mqtt"]) -> AsyncIterator[Broker]:
    """Listens on `port`, or on a free one if that is taken."""
    for name in ("amqtt", "transitions"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # they report every client that comes and goes
    broker = _Amqtt(_CONFIG)
    clients: dict[asyncio.Task[None], asyncio.StreamWriter] = {}

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(Exception):  # whatever a client sends ends only its own connection
                await broker.stream_connected(reader, writer, "default")
        finally:
            writer.close()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(serve(reader, writer))
        clients[task] = writer
        task.add_done_callback(clients.pop)

    try:
        # Outside Linux, reusing an address would take the port from a broker that listens on every interface.
        server = await asyncio.start_server(accept, LOOPBACK, port, reuse_address=sys.platform == "linux")
    except OSError:
        try:
            server = await asyncio.start_server(accept, LOOPBACK, 0)
        except OSError as error:
            raise LiveAibError(f"cannot start the embedded broker ({error.strerror}); use --mqtt off") from None
    await broker.start()
    try:
        yield Broker(LOOPBACK, server.sockets[0].getsockname()[1], embedded=True)
    finally:
        server.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(drain_seconds):
                await broker.delivered()
        for writer in clients.values():
            writer.close()
        if clients:
            await asyncio.wait(clients, timeout=1)
        for writer in clients.values():
            writer.transport.abort()
        await broker.shutdown()
