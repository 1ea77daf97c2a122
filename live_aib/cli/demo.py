"""Diarize a short synthetic meeting that ships in the package."""

import argparse

from live_aib.cli.options import add_room_options, add_speed_option, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_speed_option(parser)
    add_room_options(parser)


def run(args: argparse.Namespace) -> int:
    from live_aib import demo
    from live_aib.audio.replay import Replay
    from live_aib.room.running import run_room
    from live_aib.settings.input import pick_channels

    config = config_from(args)
    source = Replay([demo.MEETING], config.input, args.speed)
    channels = pick_channels(config.input.channels, len(demo.GEOMETRY), "the demo")
    source.geometry = tuple(demo.GEOMETRY[channel] for channel in channels)
    run_room(source, config, args.out, [demo.MEETING])
    return 0
