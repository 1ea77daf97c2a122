"""What a whole `live-aib` process costs."""

import os
import subprocess
import sys
from typing import NamedTuple

COMMAND = (sys.executable, "-m", "live_aib")


class Cost(NamedTuple):
    seconds: float  # of CPU, start-up included
    megabytes: float  # at the peak

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def cost_of(process: subprocess.Popen[bytes]) -> Cost:
    """Waits for `process`, which must succeed."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def command_cost(*arguments: object) -> Cost:
    return cost_of(subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL))
