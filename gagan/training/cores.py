"""Sharing the processor with other programs.

Torch's threads wait for each other after every operation, so one that has no core stalls them all.
"""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import psutil
import torch

WATCH_SECONDS = 0.5
TOLERATED_LOAD = 0.4  # In cores. A thread stays on a core that others use less than this.


@contextmanager
def threads_on_free_cores() -> Iterator[None]:
    """Keep to one thread for each core that other programs leave free, and no more than at the start."""
    most = torch.get_num_threads()
    if sys.platform != "linux" or most == 1:
        yield
        return
    process = psutil.Process()

    def fit_threads(*_: object) -> None:
        threads = max(1, min(most, int(_free_cores(process) + TOLERATED_LOAD)))
        if threads != torch.get_num_threads():
            torch.set_num_threads(threads)
        signal.setitimer(signal.ITIMER_REAL, WATCH_SECONDS)

    # Only the thread that computes can set its own count, and a signal reaches it wherever it is.
    _free_cores(process)
    earlier_handler = signal.signal(signal.SIGALRM, fit_threads)
    signal.setitimer(signal.ITIMER_REAL, WATCH_SECONDS)
    try:
        yield
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier_handler)
        torch.set_num_threads(most)


def _free_cores(process: psutil.Process) -> float:
    """Of those that the process may use, as a mean since the last call."""
    cores, loads = process.cpu_affinity(), psutil.cpu_percent(percpu=True)
    busy = sum(load for core, load in enumerate(loads) if core in cores)
    return len(cores) - (busy - process.cpu_percent()) / 100
