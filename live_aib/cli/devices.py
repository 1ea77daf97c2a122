"""List the inputs, and check the microphones of one with a level meter and a verdict for each."""

import argparse

from live_aib.cli.options import add_config_option, add_device_option, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_device_option(parser)
    parser.add_argument("--channels", dest="input.channels", metavar="LIST", help="which to check, as in 1-4 or all")
    parser.add_argument("--seconds", type=int, default=5, metavar="N", help="how long to listen (default: 5)")
    add_config_option(parser)


def run(args: argparse.Namespace) -> int:
    import asyncio

    from live_aib.room.sound_check import sound_check

    asyncio.run(sound_check(config_from(args).input, args.seconds))
    return 0
