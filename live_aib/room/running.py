"""A room as a process: the loop with its view, its broker and its signals."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from live_aib.audio.files import lasting_paths
from live_aib.audio.replay import Replay
from live_aib.audio.source import Source
from live_aib.engine.diarizer import warm_up
from live_aib.room.loop import Room
from live_aib.room.mqtt.broker import EMBEDDED, OFF, Broker, broker_from
from live_aib.room.process import Stopper, run_until_stopped
from live_aib.room.status import Status
from live_aib.room.view.terminal import open_view, waiting_notice
from live_aib.session.log import refuse_existing
from live_aib.settings.config import Config


def run_room(source: Source, config: Config, out: Path | None, paths: Sequence[Path | str] = ()) -> None:
    """Diarize `source`, which plays `paths` if it is a replay, until it ends or a signal ends it."""
    if out:
        refuse_existing(out)
    broker = None if config.room.mqtt in (EMBEDDED, OFF) else broker_from(config.room)
    run_until_stopped(lambda stopper: _run(source, config, out, paths, broker, stopper))


async def _run(
    source: Source, config: Config, out: Path | None, paths: Sequence[Path | str], broker: Broker | None, stop: Stopper
) -> None:
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(source)  # first, so that a wrong file or device is refused at once
        with waiting_notice("Preparing the engine. The first run fetches a model and compiles; later ones are quick."):
            warm_up(config.engine)  # the source's clock starts only when the room iterates it
        view = await stack.enter_async_context(open_view(Status(config.room.room_name())))
        files = lasting_paths(paths)
        room = Room(source, config, view, out, files, source.picked if files and isinstance(source, Replay) else ())
        if config.room.mqtt == EMBEDDED:
            from live_aib.room.mqtt.embedded import embedded_broker

            broker = await stack.enter_async_context(embedded_broker(config.room.drain_seconds))
        if broker:
            from live_aib.room.mqtt.publisher import Publisher

            publisher = Publisher(broker, view, room.submit, config.room.drain_seconds, stop.hurried)
            room.followers.append(await stack.enter_async_context(publisher))
        stop.gently(source.stop)
        await room.run()
