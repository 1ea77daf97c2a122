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
    import webbrowser

    from live_aib.downstream.server import serve
    from live_aib.room.process import Stopper, run_until_stopped

    if not 0 <= args.port <= 65535:
        raise LiveAibError(f"there is no port {args.port}; give one up to 65535")

    async def browse(stopper: Stopper) -> None:
        stopped = asyncio.Event()
        stopper.gently(stopped.set)
        async with serve(args.session, args.port) as address:
            print(f"Open {address} in a browser; Ctrl-C stops serving it", flush=True)
            if args.open:
                await asyncio.to_thread(webbrowser.open, address)
            await stopped.wait()

    run_until_stopped(browse)
    return 0
