"""Optional dependencies, named when they are missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from live_aib.errors import LiveAibError


@contextmanager
def require(extra: str) -> Iterator[None]:
    """Wrap the imports of an extra's packages, so that a missing one is reported with its install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise LiveAibError(
            f'This needs the "{extra}" extra ({error.name} is not installed): '
            f'run pip install ".[{extra}]" in your clone of live-aib'
        ) from error
