"""Where jobs run: in this process, in several, or on a Dask cluster. Each is an `Executor` that runs `run_job`."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent import futures
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import Connection
from typing import ParamSpec, TypeVar

from live_aib.archive.job import Job, Outcome, SetupError, run_job
from live_aib.errors import LiveAibError
from live_aib.extras import require
from live_aib.settings.config import Config

P = ParamSpec("P")
T = TypeVar("T")
_CONNECT_SECONDS = 10


def run_jobs(
    jobs: Sequence[Job], config: Config, processes: int = 1, cluster: str | None = None
) -> Generator[tuple[Job, Outcome], None, None]:
    """Each job with its outcome, as it ends. Closing the iterator gives up the rest."""
    if not cluster and min(processes, len(jobs)) == 1:
        yield from ((job, _outcome(partial(run_job, job, config))) for job in jobs)
        return
    with _dask(cluster) if cluster else _Processes(processes) as executor:
        submitted = {executor.submit(run_job, job, config): job for job in jobs}
        for future in futures.as_completed(submitted):
            yield submitted[future], _outcome(future.result)


def _outcome(result: Callable[[], Outcome]) -> Outcome:
    try:
        return result()
    except SetupError:
        raise
    except Exception as error:  # whatever one recording does to a worker, the others are finished
        return Outcome("failed", (f"its worker failed ({type(error).__name__}: {error}); run this command again",))


@contextmanager
def _dask(address: str) -> Iterator[futures.Executor]:
    with require("cluster"):
        from distributed import Client
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise LiveAibError(f"no Dask scheduler answers at {address} ({error}); check --cluster") from None
    with client:
        yield client.get_executor(pure=False)


class _Processes(futures.ThreadPoolExecutor):
    """Each thread drives one process. In a `ProcessPoolExecutor`, one killed worker would fail every job."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._slot = threading.local()
        self._processes: list[futures.Executor] = []
        self._context = multiprocessing.get_context("spawn")
        self._give_up, self._keep_going = self._context.Pipe(duplex=False)

    def submit(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> futures.Future[T]:
        return super().submit(self._call, partial(function, *args, **kwargs))

    def __exit__(self, exception: type[BaseException] | None, *details: object) -> None:
        self.shutdown(wait=not exception, cancel_futures=True)
        if exception:
            self._keep_going.close()
            self.shutdown()
        for process in self._processes:
            process.shutdown()

    def _call(self, work: Callable[[], T]) -> T:
        try:
            return self._try(work)
        except futures.BrokenExecutor:  # killed, perhaps for memory: once more in a new process
            if self._keep_going.closed:
                raise
            return self._try(work)

    def _try(self, work: Callable[[], T]) -> T:
        if not hasattr(self._slot, "process"):
            self._slot.process = futures.ProcessPoolExecutor(1, self._context, _serve_until, (self._give_up,))
            self._processes.append(self._slot.process)
        process: futures.Executor = self._slot.process
        if hasattr(signal, "pthread_sigmask"):  # inherited, so Ctrl-C spares a worker that is still starting
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            return process.submit(work).result()
        except futures.BrokenExecutor:
            del self._slot.process
            raise


def _serve_until(give_up: Connection) -> None:
    """End this worker when the main process closes the pipe or dies, so that no orphan keeps a session locked."""

    def watch() -> None:
        give_up.poll(None)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the main process answers it
    threading.Thread(target=watch, daemon=True).start()
