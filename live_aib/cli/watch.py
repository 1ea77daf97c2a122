"""Show a room from its MQTT broker, on any machine, joining at any time."""

import argparse

from live_aib.cli.options import add_broker_options, add_config_option, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_option(parser)
    add_broker_options(parser, "mqtt://HOST:PORT or mqtts://HOST:PORT (default: this machine's, on port 1883)")


def run(args: argparse.Namespace) -> int:
    from live_aib.room.watching import watch_room

    watch_room(config_from(args).room)
    return 0
