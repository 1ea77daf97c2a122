"""Diarize a recording as if it were happening now."""

import argparse

from live_aib.cli.options import add_room_options, add_speed_option, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="several are one array; - is standard input")
    add_speed_option(parser)
    add_room_options(parser)


def run(args: argparse.Namespace) -> int:
    from live_aib.audio.replay import Replay
    from live_aib.room.running import run_room

    config = config_from(args)
    run_room(Replay(args.files, config.input, args.speed), config, args.out, args.files)
    return 0
