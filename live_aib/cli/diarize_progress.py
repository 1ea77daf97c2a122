"""What `diarize` shows: a line for each recording as it ends and, in a terminal, a bar with the time left."""

import sys
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Self

from live_aib.archive.job import Job, Outcome
from live_aib.room.view.text import clock, printable

_WATCHED = 256  # jobs start in order, so those that run are among the first unfinished ones
_REFRESH_SECONDS = 0.5


class Tally:
    """Progress counts bytes of audio files, which are known without opening any."""

    def __init__(self, jobs: Sequence[Job], out: Path) -> None:
        self.failed = 0
        self._out, self._count = out, len(jobs)
        self._unfinished = {job.folder: job for job in jobs}
        self._work = sum(job.size for job in jobs)  # but for what was kept or has failed, which takes no time
        self._done = 0
        self._began, self._began_utc = time.monotonic(), time.time()
        self._changing = threading.Lock()
        self._display = ExitStack()

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            self._show_bar()
        return self

    def __exit__(self, *exception: object) -> None:
        self._display.close()

    def add(self, job: Job, outcome: Outcome) -> None:
        with self._changing:
            del self._unfinished[job.folder]
            if outcome.state == "diarized":
                self._done += job.size
            else:
                self._work -= job.size
        self.failed += outcome.state == "failed"
        for note in outcome.notes:
            name = str(job.files[0] if len(job.files) == 1 else job.files[0].parent)
            named = note if repr(name) in note else f"{name}: {note}"
            print(printable(f"live-aib: {named}"), file=sys.stderr)
        if outcome.state != "failed":
            speakers = f"{outcome.speakers} speaker{'s' * (outcome.speakers != 1)}"
            result = f"{self._out / job.folder.name}: {speakers} in {clock(outcome.seconds)}"
            remark = "already done" if outcome.state == "kept" else self._status()[1]
            print(printable(f"[{self._ended()}] {result}" + (f" ({remark})" if remark else "")), flush=True)

    def _ended(self) -> str:
        return f"{self._count - len(self._unfinished)}/{self._count}"

    def _status(self) -> tuple[float, str]:
        """The share of the work that is done, and the time left in words."""
        with self._changing:
            watched, done, work = list(islice(self._unfinished.values(), _WATCHED)), self._done, self._work
        share = (done + sum(job.size * job.share_done(since=self._began_utc) for job in watched)) / (work or 1)
        if not watched or share == 0:
            return share, ""
        return share, f"about {clock((time.monotonic() - self._began) * (1 - share) / share)} left"

    def _show_bar(self) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table

        def bar() -> Table:
            share, time_left = self._status()
            row = Table.grid(padding=(0, 1))
            row.add_row(f"{self._ended()} done", ProgressBar(1.0, share, width=30), f"{share:.0%}", time_left)
            return row

        live = Live(
            console=Console(stderr=True, soft_wrap=True),
            get_renderable=bar,
            refresh_per_second=1 / _REFRESH_SECONDS,
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
        )
        self._display.enter_context(live)
