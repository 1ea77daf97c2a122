"""Following a room from the broker: every event once and in order, whenever one joins."""

import asyncio
import time
import uuid
from contextlib import suppress

import aiomqtt
import msgspec

from live_aib.events import Event, SessionStart, decode
from live_aib.room.mqtt.broker import Broker
from live_aib.room.mqtt.connection import PATIENCE_SECONDS, stay_connected
from live_aib.room.mqtt.messages import Resend, decode_state
from live_aib.room.mqtt.topics import ANY_STATUS, ONLINE, Topics, room_of
from live_aib.room.status import Display

_STALL_SECONDS = 3.0  # without the next event, before it is asked for again
_MAX_EARLY = 100_000  # events kept while earlier ones are missing; the rest are asked for later


class Subscriber:
    """Hands `display` the events of the room's present session, from its start, and then those of the next."""

    def __init__(self, broker: Broker, display: Display) -> None:
        self._broker, self._display, self._status = broker, display, display.status
        self._topics = Topics(display.status.room)
        self._reply_to = self._topics.replies + uuid.uuid4().hex
        self._other_rooms: set[str] = set()
        self._switch(None)

    async def run(self) -> None:
        """Until cancelled."""
        self._status.offline = True
        await stay_connected(self._broker, self._display, self._converse)

    def _switch(self, session: str | None) -> None:
        self._session = session
        self._next_seq, self._known_seq = 0, -1
        self._early: dict[int, Event] = {}
        self._ask_after = 0.0

    async def _converse(self, client: aiomqtt.Client, version: aiomqtt.ProtocolVersion) -> None:
        topics = self._topics
        async with asyncio.timeout(PATIENCE_SECONDS):
            await client.subscribe([(topic, 1) for topic in (topics.events, self._reply_to, topics.state, ANY_STATUS)])
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._catch_up(client))
                async for message in client.messages:
                    if isinstance(message.payload, bytes):
                        with suppress(ValueError, RecursionError):  # not from a room, or from a later version
                            self._receive(message.topic.value, message.payload)
        finally:
            self._status.offline = True

    def _receive(self, topic: str, payload: bytes) -> None:
        if topic in (self._topics.events, self._reply_to):
            self._take(decode(payload), live=topic == self._topics.events)
        elif topic == self._topics.state:
            state = decode_state(payload)
            if state.session != self._session:
                self._switch(state.session)
            self._known_seq = max(self._known_seq, state.seq)
            self._status.paused, self._status.lag = state.paused, state.lag
        elif topic == self._topics.status:
            self._status.offline = payload != ONLINE
            self._display.tell(f"The room is {'offline' if self._status.offline else 'online'}")
        elif payload == ONLINE and self._session is None and (room := room_of(topic)) not in self._other_rooms:
            self._other_rooms.add(room)
            self._display.tell(f"Another room is online, for --room: {room}")

    def _take(self, event: Event, live: bool) -> None:
        if live and isinstance(event, SessionStart) and event.session != self._session:
            self._switch(event.session)
        if event.session != self._session or event.seq is None or event.seq < self._next_seq:
            return
        self._known_seq = max(self._known_seq, event.seq)
        if event.seq == self._next_seq or len(self._early) < _MAX_EARLY:
            self._early[event.seq] = event
        while ready := self._early.pop(self._next_seq, None):
            self._display.take(ready)
            self._next_seq += 1
            if not live:
                self._ask_after = time.monotonic() + _STALL_SECONDS

    async def _catch_up(self, client: aiomqtt.Client) -> None:
        while True:
            await asyncio.sleep(0.25)
            behind = self._next_seq <= self._known_seq
            if self._session and behind and not self._status.offline and time.monotonic() >= self._ask_after:
                self._ask_after = time.monotonic() + _STALL_SECONDS
                command = Resend(session=self._session, from_seq=self._next_seq, reply_to=self._reply_to)
                await client.publish(self._topics.command, msgspec.json.encode(command), qos=1)
