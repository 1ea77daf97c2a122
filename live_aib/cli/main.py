"""Who speaks when, while the meeting goes on: live speaker diarization for microphone arrays."""

import argparse
import importlib
import os
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

from live_aib.errors import LiveAibError

COMMANDS = ("demo", "listen", "replay", "diarize", "devices", "watch", "browse", "name", "export", "label", "score")
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    # The matrices are small: more BLAS threads only spin. Libraries read these when they are first imported.
    for variable in _THREAD_VARIABLES:
        os.environ.setdefault(variable, "1")
    try:
        args = _parser(arguments).parse_args(arguments or ["--help"])
        status: int = args.run(args)
        sys.stdout.flush()
    except LiveAibError as error:
        _complain(str(error))
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        _complain(str(error))
        return 1
    return status


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _complain(f"{message}; see {self.prog} --help")
        sys.exit(2)


def _parser(arguments: list[str]) -> argparse.ArgumentParser:
    parser = _Parser(prog="live-aib", description=__doc__, epilog="Start with: live-aib demo")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in [name for name in COMMANDS if [name] == arguments[:1]] or COMMANDS:  # import no more than is needed
        module = importlib.import_module(f"live_aib.cli.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *unused: object) -> None:
        from importlib.metadata import version

        print(f"live-aib {version('live-aib')}")
        parser.exit()


def _complain(message: str) -> None:
    """One line on standard error, with no control characters and no password from an address."""
    message = re.sub(r"(://[^\s:/@]*:).*@|(\w:)[^\s/\\]\S*@", r"\1\2***@", message)
    print("live-aib: " + "".join(c if c.isprintable() else " " for c in message), file=sys.stderr)
