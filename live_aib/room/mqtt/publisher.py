"""A room's side of MQTT: it publishes events, state and status, and takes commands."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Self

import aiomqtt
import msgspec
from paho.mqtt.subscribeoptions import SubscribeOptions

from live_aib.events import Event, Stats
from live_aib.room.mqtt.broker import Broker
from live_aib.room.mqtt.connection import PATIENCE_SECONDS, stay_connected
from live_aib.room.mqtt.messages import MAX_COMMAND_BYTES, Command, Resend, State, decode_command
from live_aib.room.mqtt.outbox import Outbox
from live_aib.room.mqtt.topics import OFFLINE, ONLINE, Topics
from live_aib.room.status import Display
from live_aib.session.journal import Journal
from live_aib.session.log import SessionLog

_IN_FLIGHT = 16  # messages that await their confirmation
_BATCH, _BATCH_SECONDS = 100, 0.05  # a backlog goes no faster: brokers drop what a subscriber cannot take
_STATE_SECONDS = 2.0  # of audio between states that differ only in their numbers
_MAX_RESENDS = 64  # at once


class Publisher:
    """Nothing waits for it. Leaving it sends what is left, for as long as the broker takes any and nobody hurries."""

    def __init__(
        self,
        broker: Broker,
        display: Display,
        submit: Callable[[Command], None],
        drain_seconds: float,
        hurried: asyncio.Event,
    ) -> None:
        self._broker, self._display, self._status, self._submit = broker, display, display.status, submit
        self._drain_seconds, self._hurried = drain_seconds, hurried
        self._topics = Topics(display.status.room)
        self._outbox = Outbox()
        self._log: SessionLog | None = None
        self._rtf = 0.0
        self._news = asyncio.Event()
        self._resends: dict[str, asyncio.Task[None]] = {}
        self._confirmed = 0
        self._closing = False

    async def __aenter__(self) -> Self:
        self._task = asyncio.create_task(self._run())
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._closing = True
        self._news.set()
        hurry = asyncio.create_task(self._hurried.wait())
        confirmed = -1
        while self._log and confirmed != self._confirmed and not (self._task.done() or hurry.done()):
            confirmed = self._confirmed
            await asyncio.wait([self._task, hurry], timeout=self._drain_seconds, return_when=asyncio.FIRST_COMPLETED)
        hurry.cancel()
        self._task.cancel()
        with suppress(asyncio.CancelledError):
            await self._task
        if self._outbox:
            self._display.tell(f"MQTT: {len(self._outbox)} events were not sent; they are in the session's folder")

    def follow(self, log: SessionLog, event: Event | None) -> None:
        if log is not self._log:
            self._log = log
            self._outbox.add(log.journal)
        if isinstance(event, Stats):
            self._rtf = event.rtf
        self._news.set()

    async def _run(self) -> None:
        await self._news.wait()  # for a session: `online` must never stand beside an earlier run's state
        will = aiomqtt.Will(self._topics.status, OFFLINE, qos=1, retain=True)
        await stay_connected(self._broker, self._display, self._converse, will, prefer_mqtt5=not self._broker.embedded)

    async def _converse(self, client: aiomqtt.Client, version: aiomqtt.ProtocolVersion) -> None:
        topics, state = self._topics, self._state()
        async with asyncio.timeout(PATIENCE_SECONDS):
            if version == aiomqtt.ProtocolVersion.V5:  # else a command's retain flag shows only on a later connection
                await client.subscribe(topics.command, options=SubscribeOptions(qos=1, retainAsPublished=True))
            else:
                await client.subscribe(topics.command, qos=1)
            await client.publish(topics.state, msgspec.json.encode(state), qos=1, retain=True)
            await client.publish(topics.status, ONLINE, qos=1, retain=True)
            await client.subscribe(topics.status, qos=1)
        async with asyncio.TaskGroup() as tasks:
            receiver = tasks.create_task(self._receive(client, tasks))
            await self._publish_until_closed(client, state)
            await asyncio.gather(*self._resends.values(), return_exceptions=True)
            receiver.cancel()
        await _publish(client, topics.status, OFFLINE, retain=True)

    async def _publish_until_closed(self, client: aiomqtt.Client, published: State) -> None:
        while True:
            self._news.clear()
            closing = self._closing
            await self._send(client, self._topics.events, self._outbox.peek(_BATCH), self._outbox.confirm)
            state = self._state()
            due = state.at - published.at >= _STATE_SECONDS or (closing and state != published)
            early = state.session != published.session and self._outbox  # it would cut the last session short
            if (due or _gist(state) != _gist(published)) and not early:
                await _publish(client, self._topics.state, msgspec.json.encode(state), retain=True)
                published = state
            if self._outbox:
                continue
            if closing:
                return
            await self._news.wait()

    async def _send(
        self, client: aiomqtt.Client, topic: str, payloads: list[bytes], on_confirmed: Callable[[], None] = lambda: None
    ) -> None:
        """Publish in order, several at a time."""
        earliest_end = asyncio.get_running_loop().time() + _BATCH_SECONDS
        waiting = deque(payloads)
        in_flight: deque[asyncio.Task[None]] = deque()
        try:
            while waiting or in_flight:
                while waiting and len(in_flight) < _IN_FLIGHT:
                    in_flight.append(asyncio.create_task(_publish(client, topic, waiting.popleft())))
                await in_flight[0]
                in_flight.popleft()
                self._confirmed += 1
                on_confirmed()
        finally:
            _abandon(in_flight)
        if len(payloads) == _BATCH:
            await asyncio.sleep(earliest_end - asyncio.get_running_loop().time())

    async def _receive(self, client: aiomqtt.Client, tasks: asyncio.TaskGroup) -> None:
        async for message in client.messages:
            if message.topic.value == self._topics.status:
                if message.payload == OFFLINE:  # the late will of an earlier connection or process
                    await _publish(client, self._topics.status, ONLINE, retain=True)
            elif message.topic.value == self._topics.command and (command := self._parse(message)):
                if isinstance(command, Resend):
                    self._start_resend(client, tasks, command)
                else:
                    self._submit(command)

    def _parse(self, message: aiomqtt.Message) -> Command | None:
        """None for a command that is retained, malformed or for another session."""
        payload = message.payload
        if message.retain or not isinstance(payload, bytes) or len(payload) > MAX_COMMAND_BYTES:
            return None
        try:
            command = decode_command(payload)
        except (ValueError, RecursionError):
            return None
        return command if self._log and command.session == self._log.session_id else None

    def _start_resend(self, client: aiomqtt.Client, tasks: asyncio.TaskGroup, command: Resend) -> None:
        self._resends = {topic: task for topic, task in self._resends.items() if not task.done()}
        if earlier := self._resends.pop(command.reply_to, None):
            earlier.cancel()
        if self._log and self._topics.allows_reply(command.reply_to) and len(self._resends) < _MAX_RESENDS:
            self._resends[command.reply_to] = tasks.create_task(self._resend(client, self._log.journal, command))

    async def _resend(self, client: aiomqtt.Client, journal: Journal, command: Resend) -> None:
        end = len(journal)
        for first in range(command.from_seq, end, _BATCH):
            await self._send(client, command.reply_to, journal.read(first, min(_BATCH, end - first)))

    def _state(self) -> State:
        assert self._log
        timeline = self._log.timeline
        return State(
            session=self._log.session_id,
            seq=len(self._log.journal) - 1,
            at=timeline.duration,
            speaking=timeline.speaking,
            names=dict(timeline.names),
            talk_times={speaker: round(seconds, 2) for speaker, seconds in timeline.talk_times.items()},
            bearings=dict(timeline.bearings),
            rtf=self._rtf,
            lag=round(self._status.lag, 3),
            paused=self._status.paused,
        )


async def _publish(client: aiomqtt.Client, topic: str, payload: bytes, retain: bool = False) -> None:
    async with asyncio.timeout(PATIENCE_SECONDS):
        await client.publish(topic, payload, qos=1, retain=retain)


def _abandon(tasks: Iterable[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
        task.add_done_callback(lambda ended: ended.cancelled() or ended.exception())  # the first failure says it all


def _gist(state: State) -> tuple[object, ...]:
    """What subscribers must learn at once."""
    return state.session, set(state.speaking), state.names, state.talk_times.keys(), state.paused
