"""`live-aib browse` as a process of its own."""

from contextlib import ExitStack

import pytest

from tools.browser import browsing


@pytest.fixture
def browse():
    """`browse(folder)` serves a session and gives its page's address."""
    with ExitStack() as servers:
        yield lambda folder: servers.enter_context(browsing(folder))
