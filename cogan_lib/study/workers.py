"""Where a study's runs execute: in processes here, or on a Dask cluster."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator
from concurrent import futures
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import Any

import loky
import torch

from cogan_lib.training.devices import pick_device


def _start_worker(threads: int, parent_alive: Any) -> None:
    def follow_parent() -> None:
        parent_alive.poll(None)  # returns when the other end closes
        os._exit(1)

    torch.set_num_threads(threads)
    threading.Thread(target=follow_parent, daemon=True).start()


class Processes(Executor):
    """A pool of one for each worker, since a process that is killed breaks its whole pool."""

    def __init__(self, threads: int) -> None:
        self._threads, self._pipe = threads, multiprocessing.Pipe(duplex=False)
        self._pools: dict[Executor, Future] = {}

    def submit(self, function: Callable, /, *arguments: Any, **options: Any) -> Future:
        pool = next((pool for pool, last in self._pools.items() if last.done()), None)
        if pool and isinstance(self._pools.pop(pool).exception(), loky.BrokenProcessPool):
            pool = None
        setup = {"initializer": _start_worker, "initargs": (self._threads, self._pipe[0])}
        pool = pool or loky.ProcessPoolExecutor(1, **setup)
        self._pools[pool] = pool.submit(function, *arguments, **options)
        return self._pools[pool]

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        futures.wait(self._pools.values(), timeout=5)  # after Ctrl-C, they are saving
        for pool in self._pools:
            pool.shutdown(kill_workers=True)  # type: ignore[call-arg]


@contextmanager
def open_workers(count: int | None, scheduler: str | None) -> Iterator[tuple[Executor, float]]:
    """An executor, and how many runs to give it at once."""
    if scheduler:
        try:
            from distributed import Client
        except ImportError:
            raise ValueError('A scheduler needs Dask: pip install "cogan-lib[dask]"') from None
        with Client(scheduler) as client:
            yield client.get_executor(pure=False), count or float("inf")
    else:
        cores = loky.cpu_count(only_physical_cores=True)
        count = count or (cores if pick_device().type == "cpu" else 1)
        with Processes(max(cores // count, 1)) as processes:
            yield processes, count
