"""Name a speaker, during the meeting or afterwards."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", type=Path, metavar="SESSION", help="a session folder")
    parser.add_argument("speaker", metavar="SPEAKER", help="an id such as S2, or the speaker's present name")
    # REMAINDER lets a name start with a dash, and have several words without quotes.
    parser.add_argument("name", nargs=argparse.REMAINDER, metavar="NAME", help='any text; "" removes the name')
    parser.usage = "%(prog)s SESSION SPEAKER NAME"


def run(args: argparse.Namespace) -> int:
    from live_aib.errors import LiveAibError
    from live_aib.session.naming import name_speaker

    if not args.name:
        raise LiveAibError('give the name after the speaker, or "" to remove one')
    name_speaker(args.session, args.speaker, " ".join(args.name))
    return 0
