"""Real processes and a real Dask cluster on loopback, with workers and the command itself killed midway."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest
from distributed import LocalCluster

from live_aib.archive import workers

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@pytest.fixture
def archive(tmp_path, clip, run):
    """Three recordings, and their turns from a run in one process."""
    for name, start in (("a", 0), ("b", 10), ("c", 20)):
        clip(tmp_path / f"in/{name}.wav", start, seconds=30)
    assert run("diarize", tmp_path / "in", "--out", tmp_path / "alone").status == 0
    assert all(turns(tmp_path / "alone").values())
    return turns(tmp_path / "alone")


def turns(out):
    return {path.parent.name: path.read_text() for path in out.glob("*/turns.rttm")}


@contextmanager
def diarizing(folder, *options):
    command = [sys.executable, "-m", "live_aib", "diarize", folder / "in", "--out", folder / "out", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


def worker_in_a_session(parent, running):
    """A child of `parent`, stopped while it writes a session."""
    while running.poll() is None:
        for child in psutil.Process(parent).children(recursive=True):
            with suppress(psutil.Error):
                if is_writing(child):
                    child.suspend()
                    if is_writing(child):
                        return child
                    child.resume()
        time.sleep(0.002)
    pytest.fail(f"no worker was seen at work: {running.stderr.read()}")


def is_writing(process):
    return any(file.path.endswith("events.jsonl") for file in process.open_files())


def test_a_killed_process_costs_no_recording(tmp_path, archive):
    with diarizing(tmp_path, "--jobs", "2") as command:
        worker_in_a_session(command.pid, command).kill()
        assert command.wait(300) == 0
    assert turns(tmp_path / "out") == archive


@pytest.mark.parametrize("how", ["ctrl-c", "kill"])
def test_workers_end_with_the_command_and_the_next_run_goes_on(tmp_path, archive, run, how):
    with diarizing(tmp_path, "--jobs", "2") as command:
        worker = worker_in_a_session(command.pid, command)
        if how == "kill":
            command.kill()
        else:
            os.killpg(command.pid, signal.SIGINT)
        worker.resume()
        complaints = command.communicate(timeout=300)[1]  # returns once no worker holds the pipe
    if how == "ctrl-c":
        assert (command.returncode, complaints) == (130, "")
    assert run("diarize", tmp_path / "in", "--out", tmp_path / "out").status == 0
    assert turns(tmp_path / "out") == archive


def test_a_cluster_with_a_killed_worker_and_a_broken_recording(tmp_path, archive):
    (tmp_path / "in/broken.wav").write_text("not audio")
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None, "memory_limit": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, local_directory=tmp_path, **options) as cluster,
        diarizing(tmp_path, "--cluster", cluster.scheduler_address) as command,
    ):
        worker_in_a_session(os.getpid(), command).kill()
        complaints = command.communicate(timeout=300)[1]
    assert command.returncode == 1
    assert "broken.wav" in complaints
    assert "1 of 4" in complaints
    assert turns(tmp_path / "out") == archive


def test_an_absent_scheduler_gets_one_line(tmp_path, clip, run, monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        result = run("diarize", clip(tmp_path / "a.wav"), "--out", tmp_path / "out", "--cluster", address)
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert address in result.err
