"""Show a meeting in a web page, during it or afterwards."""

import argparse
from pathlib import Path

from live_aib.errors import LiveAibError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", type=Path, metavar="SESSION", help="a session folder")
    parser.add_argument("--port", type=int, default=0, help="the port on loopback (default: a free one)")
    parser.add_argument("--open", action="store_true", help="also open the page in the default browser")


def run(args: argparse.Namespace) -> int:
    import asyncio
    import signal
    import webbrowser

    from live_aib.downstream.server import serve

    if not 0 <= args.port <= 65535:
        raise LiveAibError(f"there is no port {args.port}; give one up to 65535")

    async def browse() -> None:
        loop, stopped = asyncio.get_running_loop(), asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopped.set))
        async with serve(args.session, args.port) as address:
            print(f"Open {address} in a browser; Ctrl-C stops serving it", flush=True)
            if args.open:
                await asyncio.to_thread(webbrowser.open, address)
            await stopped.wait()

    asyncio.run(browse())
    return 0
