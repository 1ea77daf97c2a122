"""Keeps BLAS on one thread: the matrices are small, so more threads only spin."""

import functools
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController

_libraries = functools.cache(lambda: ThreadpoolController().select(user_api="blas"))  # finding them is slow
_lock = threading.Lock()


@contextmanager
def one_thread() -> Iterator[None]:
    """The limit holds for the whole process. A caller who finds it set leaves it alone, or they would restore it."""
    with ExitStack() as stack:
        with _lock:
            if any(library.num_threads > 1 for library in _libraries().lib_controllers):
                stack.enter_context(_libraries().limit(limits=1))
        yield
