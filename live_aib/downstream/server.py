"""Serves a session's page on loopback, to whoever holds its secret address and to no other site."""

import asyncio
import json
import os
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import msgspec

from live_aib.downstream.document import served_page
from live_aib.downstream.exports import export_text
from live_aib.downstream.formats import EXPORTS
from live_aib.downstream.recording import has_audio, open_recording
from live_aib.downstream.sound import MAX_CLIP_SECONDS, clip
from live_aib.downstream.updates import Follower, snapshot
from live_aib.errors import LiveAibError
from live_aib.events import SessionStart
from live_aib.extras import require
from live_aib.session.folder import load_timeline
from live_aib.session.log import read_events
from live_aib.session.naming import name_speaker

with require("browse"):
    from aiohttp import web
    from aiohttp.typedefs import Handler

_POLL_SECONDS = 0.2
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Naming(msgspec.Struct):
    speaker: str
    name: str


@asynccontextmanager
async def serve(folder: Path, port: int = 0) -> AsyncIterator[str]:
    """Serve the session for as long as the context lasts, and give the page's address. Port 0 is any free one."""
    session = _Session(folder)
    session.start()  # a folder that is no session is refused here, not in the browser
    root = f"/{secrets.token_urlsafe(16)}/"
    app = web.Application(middlewares=[_own_page_only])
    app.on_response_prepare.append(_add_headers)
    app.router.add_get(root, session.page)
    app.router.add_get(root + "updates", session.updates)
    app.router.add_get(root + "audio", session.audio)
    app.router.add_get(root + "export/{format}", session.export)
    app.router.add_post(root + "name", session.name)
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=_POLL_SECONDS)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, "127.0.0.1", port).start()
        except OSError as error:
            raise LiveAibError(f"cannot use port {port}: {os.strerror(error.errno or 0)}; give another") from None
        yield f"http://127.0.0.1:{runner.addresses[0][1]}{root}"
    finally:
        await runner.cleanup()


@web.middleware
async def _own_page_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Even if the address leaks, refuse other sites' requests, and their names made to point at loopback."""
    own = f"http://{request.host}"
    foreign = request.headers.get("Origin", own) != own
    if foreign or request.host.partition(":")[0] not in ("127.0.0.1", "localhost"):
        raise web.HTTPForbidden(text="only the session's own page may ask")
    try:
        return await handler(request)
    except web.HTTPNotFound:
        raise web.HTTPNotFound(text="open the whole address that live-aib browse printed") from None
    except (LiveAibError, ValueError, msgspec.DecodeError) as error:
        raise web.HTTPBadRequest(text=str(error).encode(errors="replace").decode()) from None


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


class _Session:
    """The requests' handlers. Reading and decoding run in threads, so that one page never holds up another."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.title = folder.resolve().name

    def start(self) -> SessionStart | None:
        first = next(read_events(self.folder), None)
        return first if isinstance(first, SessionStart) else None

    async def page(self, request: web.Request) -> web.Response:
        return web.Response(text=served_page(), content_type="text/html")

    async def updates(self, request: web.Request) -> web.StreamResponse:
        """Server-sent events. Each connection starts with the whole meeting, so a reconnection needs no care."""
        stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await stream.prepare(request)

        async def send(kind: str, data: object) -> None:
            await stream.write(f"event: {kind}\ndata: {json.dumps(data)}\n\n".encode())

        with suppress(ConnectionError):
            await send("formats", list(EXPORTS))
            try:
                follower = await asyncio.to_thread(Follower, self.folder, self.title)
                timeline = follower.timeline
                await send("message", snapshot(timeline, self.title, audible=has_audio(self.folder, timeline.start)))
                while True:
                    await asyncio.sleep(_POLL_SECONDS)
                    if update := follower.changes(audible=has_audio(self.folder, timeline.start)):
                        await send("message", update)
            except LiveAibError as error:
                await send("problem", str(error))
        return stream

    async def audio(self, request: web.Request) -> web.Response:
        start, end = (float(request.query.get(edge, "nan")) for edge in ("start", "end"))
        if not 0 <= start < end <= min(start + MAX_CLIP_SECONDS, 1e9):
            raise LiveAibError(f"give start and end in seconds, at most {MAX_CLIP_SECONDS} apart")

        def cut() -> bytes:
            with open_recording(self.folder, self.start()) as recording:  # anew each time, as it may be growing
                return clip(recording, start, end)

        return web.Response(body=await asyncio.to_thread(cut), content_type="audio/wav")

    async def export(self, request: web.Request) -> web.Response:
        format = request.match_info["format"]
        text = await asyncio.to_thread(lambda: export_text(load_timeline(self.folder), format, self.title))
        name = quote(self.title + EXPORTS[format], errors="replace")
        disposition = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
        return web.Response(body=text.encode(errors="replace"), headers=disposition)

    async def name(self, request: web.Request) -> web.Response:
        naming = msgspec.json.decode(await request.read(), type=_Naming)
        await asyncio.to_thread(name_speaker, self.folder, naming.speaker, naming.name)
        return web.Response(status=204)
