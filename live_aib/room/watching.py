"""`watch` as a process: the view, fed from a broker."""

import asyncio
from contextlib import suppress

from live_aib.errors import LiveAibError
from live_aib.room.mqtt.broker import EMBEDDED, LOOPBACK, OFF, PORTS, Broker, broker_from
from live_aib.room.mqtt.subscriber import Subscriber
from live_aib.room.process import Stopper, run_until_stopped
from live_aib.room.status import Status
from live_aib.room.view.terminal import open_view
from live_aib.settings.room import RoomSettings


def watch_room(settings: RoomSettings) -> None:
    """Until a signal ends it."""
    if settings.mqtt == OFF:
        raise LiveAibError("watch needs a broker: give --mqtt mqtt://HOST:PORT")
    broker = Broker(LOOPBACK, PORTS["mqtt"]) if settings.mqtt == EMBEDDED else broker_from(settings)

    async def watch(stop: Stopper) -> None:
        async with open_view(Status(settings.room_name())) as view:
            view.tell(f"Watching the room {view.status.room}")
            following = asyncio.create_task(Subscriber(broker, view).run())
            stop.gently(following.cancel)
            with suppress(asyncio.CancelledError):
                await following

    run_until_stopped(watch)
