import signal
import sys
import time

import psutil
import pytest
import torch

from gagan.training import cores

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Cores are shared out on Linux only.")


@pytest.fixture
def loads(monkeypatch):
    """Six cores' percentages. The trainer has four threads, may use the first four cores, and takes one."""
    loads = [100, 0, 0, 0, 0, 0]
    monkeypatch.setattr(cores, "WATCH_SECONDS", 0.01)
    monkeypatch.setattr(psutil, "cpu_percent", lambda percpu: list(loads))
    monkeypatch.setattr(psutil.Process, "cpu_percent", lambda _: 100)
    monkeypatch.setattr(psutil.Process, "cpu_affinity", lambda _: [0, 1, 2, 3])
    torch.set_num_threads(4)
    yield loads
    torch.set_num_threads(1)


def comes_to(threads):
    deadline = time.monotonic() + 20
    while torch.get_num_threads() != threads and time.monotonic() < deadline:
        time.sleep(0.01)
    return torch.get_num_threads() == threads


def test_threads_leave_busy_cores_and_come_back(loads):
    with cores.threads_on_free_cores():
        loads[:] = [100, 100, 90, 0, 0, 0]
        assert comes_to(2)
        loads[:] = [100, 20, 0, 0, 100, 100]  # A light load, and a heavy one on cores that it cannot use.
        assert comes_to(4)


def test_one_thread_stays_when_no_core_is_free(loads, monkeypatch):
    monkeypatch.setattr(psutil.Process, "cpu_percent", lambda _: 10)
    loads[:] = [100] * 6
    with cores.threads_on_free_cores():
        assert comes_to(1)


def test_there_are_never_more_threads_than_were_asked_for(loads):
    torch.set_num_threads(2)
    with cores.threads_on_free_cores():
        loads[:] = [100] * 6
        assert comes_to(1)
        loads[:] = [100, 0, 0, 0, 0, 0]
        assert comes_to(2)


def test_the_threads_and_the_timer_are_put_back(loads):
    handler = signal.getsignal(signal.SIGALRM)
    loads[:] = [100] * 6
    with cores.threads_on_free_cores():
        assert comes_to(1)
    assert torch.get_num_threads() == 4
    assert signal.getsignal(signal.SIGALRM) == handler
    assert signal.getitimer(signal.ITIMER_REAL) == (0, 0)
