"""A room in this process with a source fed by hand, a real mosquitto, and a subscriber that shares no code with us."""

import asyncio
import getpass
import json
import signal
import socket
import subprocess
import sys
import time
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import paho.mqtt.client as paho

from live_aib.room.loop import Room
from live_aib.room.mqtt.broker import broker_from
from live_aib.room.mqtt.publisher import Publisher
from live_aib.room.status import Status
from live_aib.settings.config import load_config

RATE = 16_000
PATIENCE = 120  # seconds; a fresh installation compiles first
COMMAND = [sys.executable, "-m", "live_aib"]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not (result := condition()):
            await asyncio.sleep(0.01)
    return result


def lines_of(folder):
    path = Path(folder) / "events.jsonl"
    return path.read_bytes().split(b"\n")[:-1] if path.exists() else []


def events_of(folder, kind=None):
    return [event for event in map(json.loads, lines_of(folder)) if kind in (None, event["type"])]


class HandSource:
    channels, rate, duration, geometry, lag = 4, RATE, None, (), 0.0

    def __init__(self):
        self.notes = []
        self._queue = asyncio.Queue()

    async def play(self, *items):
        """Returns once the room has dealt with them. An exception among them is raised in the room."""
        for item in items:
            self._queue.put_nowait(item)
        await asyncio.wait_for(self._queue.join(), PATIENCE)

    def stop(self):
        self._queue.put_nowait(None)

    async def __aiter__(self):
        while (item := await self._queue.get()) is not None:
            try:
                if isinstance(item, Exception):
                    raise item
                yield item
            finally:
                self._queue.task_done()


class Memory:
    """A display that keeps what it is given."""

    def __init__(self, room="lab"):
        self.status, self.events, self.notices = Status(room), [], []

    def take(self, event):
        self.events.append(event)

    def tell(self, notice):
        self.notices.append(notice)

    @property
    def session(self):
        return self.events[-1].session


class Rig(Memory):
    def __init__(self, config, out):
        super().__init__(config.room.room_name())
        self.source = HandSource()
        self.room = Room(self.source, config, self, out)
        self.play = self.source.play


@asynccontextmanager
async def running_room(folder, broker=None, record=False, out=True, **settings):
    """Writes to `folder`, or without `out` to folders in it. `broker` is an address, or a Broker."""
    room = {"name": "lab", "sessions_dir": str(folder), "mqtt": broker if isinstance(broker, str) else "off"}
    config = load_config(None, {"room": room | settings, "input": {"record": record}})
    rig = Rig(config, folder if out else None)
    async with AsyncExitStack() as stack:
        if broker:
            broker = broker_from(config.room) if isinstance(broker, str) else broker
            patience = settings.get("drain_seconds", PATIENCE)
            publisher = Publisher(broker, rig, rig.room.submit, patience, asyncio.Event())
            rig.room.followers.append(await stack.enter_async_context(publisher))
        task = asyncio.create_task(rig.room.run())
        try:
            await until(lambda: rig.events or task.done())
            yield rig
        finally:
            rig.source.stop()
            await task


class Mosquitto:
    def __init__(self, program, folder):
        self._program, self._folder, self._process = program, folder, None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"mqtt://127.0.0.1:{self.port}"

    def start(self, settings="allow_anonymous true"):
        config = self._folder / "mosquitto.conf"
        config.write_text(f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\n{settings}\n")
        self._process = subprocess.Popen([self._program, "-c", config], stderr=subprocess.DEVNULL)
        wait_until(self._answers)
        return self

    def stop(self, gracefully=False):
        if self._process:
            self._process.send_signal(signal.SIGTERM if gracefully else signal.SIGKILL)
            self._process.wait()

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def _answers(self):
        assert self._process.poll() is None, "mosquitto did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Ear:
    """Subscribes to everything, on paho's own thread."""

    def __init__(self, port, room="lab", prepare=None, topic="live-aib/#", lasting=False):
        self.messages, self.ready, self._prefix = [], False, f"live-aib/{room}/"
        self.client = paho.Client(paho.CallbackAPIVersion.VERSION2, f"ear{id(self)}", clean_session=not lasting)
        self.client.on_connect = lambda client, *_: client.subscribe(topic, 1)
        self.client.on_subscribe = lambda *_: setattr(self, "ready", True)
        self.client.on_message = lambda client, data, message: self.messages.append(message)
        if prepare:
            prepare(self.client)
        self.client.connect("127.0.0.1", port)
        self.client.loop_start()

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()

    def payloads(self, leaf):
        return [message.payload for message in list(self.messages) if message.topic == self._prefix + leaf]

    @property
    def status(self):
        return (self.payloads("status") or [b""])[-1]

    @property
    def state(self):
        return json.loads((self.payloads("state") or [b"{}"])[-1])

    def send(self, command, retain=False):
        payload = json.dumps(command) if isinstance(command, dict) else command
        return self.client.publish(self._prefix + "command", payload, qos=1, retain=retain)
