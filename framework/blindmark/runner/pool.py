"""Runs cases in threads, and gives up on those that outstay their time.

A thread can't be killed. So one that overruns is abandoned, its worker is aborted, and another thread
takes its place.

All bookkeeping between two cases happens under one lock. Threads that did it side by side would hand the
interpreter back and forth at every system call, which takes three times as long.
"""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from blindmark.adapter import Restart, TimedOut, Worker, described
from blindmark.blindfold.assignment import Assignment
from blindmark.models.pipeline import seconds_between
from blindmark.protocol import TransportError
from blindmark.runner.case import Finished, OpenCase
from blindmark.runner.rig import Rig

START_SECONDS = 60
MAX_WAIT_SECONDS = 120
_TICK = 0.05
_Ending = Callable[[], Finished]


class _Dropped(Exception):
    """The thread's case is no longer its to finish."""


@dataclass(eq=False)
class _Seat:
    worker: Worker
    case: OpenCase | None = None
    deadline: float = float("inf")


class Pool:
    def __init__(self, rig: Rig, assignments: Iterator[Assignment], store: Callable[[Finished], None]) -> None:
        """`store` is called once for each case, by one thread at a time."""
        self._rig, self._settings, self._assignments, self._store = rig, rig.pipeline, assignments, store
        self._lock = threading.Lock()
        self._seats: set[_Seat] = set()
        self._halted, self._ended = threading.Event(), threading.Event()
        self._failure: BaseException | None = None
        self._gap = seconds_between(rig.pipeline.rate_limit) if rig.pipeline.rate_limit else 0
        self._next_start = 0.0

    def halt(self) -> None:
        """Start no more cases. Those in flight still finish."""
        self._halted.set()

    def run(self, threads: int, tick: Callable[[], None]) -> None:
        try:
            with self._lock:
                for _ in range(threads):
                    self._seat()
            while threads and not self._ended.wait(_TICK):
                self._time_out()
                tick()
        finally:
            self._halted.set()
            self._ended.set()
            with self._lock:
                left, self._seats = self._seats, set()
            for seat in left:
                seat.worker.abort()
        if self._failure:
            raise self._failure

    def _seat(self) -> None:
        seat = _Seat(self._rig.adapter.worker())
        self._seats.add(seat)
        threading.Thread(target=self._work, args=(seat,), daemon=True, name="blindmark-case").start()

    def _time_out(self) -> None:
        now = time.monotonic()
        with self._lock:
            for seat in [seat for seat in self._seats if seat.deadline < now]:
                assert seat.case is not None
                self._seats.remove(seat)
                seat.worker.abort()
                seat.case.close()
                self._store(seat.case.failed(f"{TimedOut(self._settings.timeout)}{seat.worker.last_words()}"))
                self._seat()

    def _work(self, seat: _Seat) -> None:
        try:
            ending = None
            while case := self._exchange(seat, ending):
                ending = self._research(seat, case)
                case.close()
        except _Dropped:
            pass
        except BaseException as failure:
            # Ours, such as a full disk: the pipeline's own failures are caught further in.
            if seat in self._seats:
                self._failure = self._failure or failure
                self._ended.set()
        finally:
            seat.worker.close()
            with self._lock:
                self._seats.discard(seat)
                if not self._seats:
                    self._ended.set()

    def _exchange(self, seat: _Seat, ending: _Ending | None) -> OpenCase | None:
        """Store the seat's last case, and open its next."""
        with self._lock:
            if seat not in self._seats:
                return None
            if ending:
                self._store(ending())
            assignment = None if self._halted.is_set() else next(self._assignments, None)
            seat.case = assignment and OpenCase(self._rig, assignment)
            return seat.case

    def _research(self, seat: _Seat, case: OpenCase) -> _Ending:
        settings, tries = self._settings, 0
        while True:
            self._take_turn(self._ended if case.retries else self._halted)
            request = case.ready()
            try:
                self._timed(seat, max(settings.timeout, START_SECONDS), seat.worker.prepare)
                limit = settings.timeout + self._rig.adapter.grace
                reply = self._timed(seat, limit, partial(seat.worker.ask, case.task, request))
            except _Dropped:
                raise
            except Restart as fault:
                case.retries.append(str(fault))
            except TransportError as fault:
                if tries == settings.retries:
                    return partial(case.failed, str(fault))
                case.retries.append(str(fault))
                if self._ended.wait(min(max(settings.backoff * 2**tries, fault.retry_after), MAX_WAIT_SECONDS)):
                    raise _Dropped from None
                tries += 1
            except BaseException as error:
                return partial(case.failed, described(error))
            else:
                return partial(case.answered, reply)

    def _timed(self, seat: _Seat, seconds: float, call: Callable[[], object]) -> object:
        seat.deadline = deadline = time.monotonic() + seconds
        try:
            result = call()
        finally:
            seat.deadline = float("inf")
            # Past the deadline, the lock settles whether this thread or the watch ends the case.
            if late := time.monotonic() >= deadline:
                with self._lock:
                    pass
            if seat not in self._seats:
                raise _Dropped
        if late:
            raise TimedOut(self._settings.timeout)
        return result

    def _take_turn(self, called_off: threading.Event) -> None:
        if self._gap:
            with self._lock:
                start = max(self._next_start, now := time.monotonic())
                self._next_start = start + self._gap
            if called_off.wait(start - now):
                raise _Dropped
