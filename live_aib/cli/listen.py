"""Diarize a microphone array until Ctrl-C or SIGTERM."""

import argparse

from live_aib.cli.options import add_device_option, add_room_options, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_device_option(parser)
    add_room_options(parser)


def run(args: argparse.Namespace) -> int:
    from live_aib.audio.capture import Microphone
    from live_aib.room.running import run_room

    config = config_from(args)
    run_room(Microphone(config.input), config, args.out)
    return 0
