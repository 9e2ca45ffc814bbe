"""Local worker processes that outlive neither their parent nor each other's crashes."""

from __future__ import annotations

import gc
import math
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Generator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import TYPE_CHECKING

import cloudpickle
import psutil
from loky import cpu_count
from loky.backend import get_context

from cabench.study.versions import check_imported, imported_versions

if TYPE_CHECKING:
    from cabench.experiment.result import Result
    from cabench.experiment.spec import Spec
    from cabench.models import Learner

_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# A worker's last few runs: enough to hold some quick ones that fill in behind the slow.
_TAIL = 12


class WorkerDied(RuntimeError):
    """A worker's process ended in the middle of a run."""


def results(
    specs: Sequence[Spec], count: int | None, *, fork: bool
) -> Generator[Result, None, None]:
    """Yield each spec's result as it ends, from `count` workers or one on each core.

    A run that kills its worker twice has failed. Close the iterator to end the workers early.
    Forked workers needn't import the libraries again, but hang if this process has used threads.
    """
    waiting = deque(specs)
    workers = [_Worker(fork) for _ in range(min(count or cpu_count(), len(specs)))]
    tail = _TAIL * len(workers) if len(workers) > 1 else 0
    longest: dict[Learner, float] = {}
    crashed: set[str] = set()
    running: dict[object, tuple[_Worker, Spec, float]] = {}

    def feed(worker: _Worker) -> None:
        if waiting:
            spec = _pop_slowest(waiting, longest) if len(waiting) <= tail else waiting.popleft()
            running[worker.send(spec)] = (worker, spec, time.monotonic())

    try:
        for worker in workers:
            feed(worker)
        while running:
            ended: list[Result] = []
            for pipe in wait([worker.pipe for worker, *_ in running.values()]):
                worker, spec, started = running.pop(pipe)
                seconds = time.monotonic() - started
                longest[spec.learner] = max(seconds, longest.get(spec.learner, 0))
                try:
                    ended.append(worker.receive())
                except Exception as error:
                    if isinstance(error, WorkerDied) and spec.key not in crashed:
                        crashed.add(spec.key)
                        waiting.appendleft(spec)
                    else:
                        ended.append(spec.failure(error))
                feed(worker)
            yield from ended
    finally:
        for worker in workers:
            worker.kill()


def _pop_slowest(waiting: deque[Spec], longest: Mapping[Learner, float]) -> Spec:
    """A slow run that started last would leave the other cores idle."""
    at = max(range(len(waiting)), key=lambda at: longest.get(waiting[at].learner, math.inf))
    spec = waiting[at]
    del waiting[at]
    return spec


class _Worker:
    """A process that does one run at a time, so that a crash costs, and blames, only that run.

    A process pool would fail every run in it, and its threads would make forking unsafe.
    """

    pipe: Connection

    def __init__(self, fork: bool) -> None:
        # Unlike the standard library's fresh processes, loky's don't run the user's script again.
        self._context = multiprocessing.get_context("fork") if fork else get_context("loky")
        self._process: BaseProcess | None = None

    def send(self, spec: Spec) -> Connection:
        if self._process is None:
            self.pipe, theirs = multiprocessing.Pipe()
            arguments = (theirs, os.getpid(), imported_versions())
            process = self._context.Process(target=_serve, args=arguments)
            process.start()
            self._process = process
            theirs.close()
        with suppress(ConnectionError):  # `receive` reports a dead worker.
            self.pipe.send_bytes(cloudpickle.dumps(spec))
        return self.pipe

    def receive(self) -> Result:
        try:
            message = self.pipe.recv_bytes()
        except (EOFError, OSError):
            status = self.kill()
            raise WorkerDied(
                f"its process ended with status {status}, by a crash or for lack of memory"
            ) from None
        answer: Result | Exception = cloudpickle.loads(message)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def kill(self) -> int | None:
        """End the process, with any that an estimator started, and return its exit status."""
        if (process := self._process) is None:
            return None
        self._process = None
        if process.is_alive():
            root = psutil.Process(process.pid)
            for member in [root, *root.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        process.join()
        self.pipe.close()
        return process.exitcode


def _serve(pipe: Connection, parent: int, planned: Mapping[str, str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    end_with(parent)
    if sys.platform != "win32":
        # The pipe's closing tells of a crash, so no process that a learner starts may hold it.
        os.set_inheritable(pipe.fileno(), False)
        os.register_at_fork(after_in_child=pipe.close)
    use_one_thread()
    gc.disable()  # Looking for garbage among the libraries' objects is a third of their import.
    from cabench.experiment.run import attempt

    gc.freeze()
    gc.set_threshold(700)  # Python's default, which the command line raises for its start-up.
    gc.enable()
    with suppress(EOFError, ConnectionError):  # The parent has gone.
        while True:
            message = pipe.recv_bytes()
            try:
                spec = cloudpickle.loads(message)
                check_imported(planned)
                answer = cloudpickle.dumps(attempt(spec))
            except Exception as error:
                answer = cloudpickle.dumps(error)
            with suppress(OSError):
                print(end="", flush=True)  # A worker ends by a kill, which drops buffered output.
            pipe.send_bytes(answer)


def use_one_thread() -> None:
    """Keep the numerical libraries that load from now on from starting threads."""
    os.environ.update(dict.fromkeys(_THREADS, "1"))


@cache
def end_with(parent: int) -> None:
    """End this process when `parent` does, however that ends."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
