"""Explains the wait of a first start."""

import functools
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event

COMPILING = "Compiling the engine for this machine, once; later starts are quick"


@contextmanager
def compile_notice() -> Iterator[None]:
    """Log one line if a kernel is compiled in here, and none if all come from the cache."""
    with event.install_listener("numba:compile", _Listener()):
        yield


class _Listener(event.Listener):  # type: ignore[misc]
    def on_start(self, compiling: object) -> None:
        _say_once()

    def on_end(self, compiling: object) -> None:
        pass


@functools.cache
def _say_once() -> None:
    logging.getLogger(__name__).warning(COMPILING)  # a warning reaches standard error with no logging set up
