"""A session's server and a real Chromium, for the tests and the timings."""

import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright


@contextmanager
def browsing(session: Path) -> Iterator[str]:
    """Run `live-aib browse` and give the address that it prints."""
    command = [sys.executable, "-m", "live_aib", "browse", str(session)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield re.findall(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()
    assert server.returncode == 0


@contextmanager
def chromium(executable: str) -> Iterator[Browser]:
    with sync_playwright() as playwright:
        # Playwright itself turns off Chromium's background networking, updates and sync.
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-gpu", "--disable-quic"])
