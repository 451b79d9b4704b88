"""Calls the function in our own process.

Async functions share one event loop, as in production, where clients and semaphores belong to one. If a
blocking call holds that loop up, its other cases start again, and from then on each thread has its own.
"""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from inspect import isawaitable
from typing import Any

from blindmark.adapter import Restart, Worker
from blindmark.protocol import Task, TransportError

_BEAT = 0.05


class SharedLoop:
    def __init__(self, timeout: float) -> None:
        self.patience = timeout / 2
        self.usable = True
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()
        self._due, self._lost = time.monotonic(), 0.0

    @property
    def loop(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                # The default has a few threads, which one hanging `to_thread` call after another would use up.
                self._loop.set_default_executor(ThreadPoolExecutor(4096))
                self._due = time.monotonic()
                self._loop.call_soon(self._beat, self._loop)
                threading.Thread(target=self._serve, args=(self._loop,), daemon=True).start()
            return self._loop

    @staticmethod
    def _serve(loop: asyncio.AbstractEventLoop) -> None:
        loop.run_forever()
        loop.close()

    def _beat(self, loop: asyncio.AbstractEventLoop) -> None:
        self._lost, self._due = self.lost, time.monotonic() + _BEAT
        loop.call_later(_BEAT, self._beat, loop)

    @property
    def lost(self) -> float:
        """The seconds for which the loop has been held up."""
        return self._lost + max(time.monotonic() - self._due, 0)

    def close(self) -> None:
        if self._loop:
            self._loop.call_soon_threadsafe(self._loop.stop)


async def _settled(work: Awaitable[Any], started: list[Any]) -> tuple[Any, BaseException | None]:
    """Hands exceptions back as values, since SystemExit would otherwise end the loop."""
    started.append(asyncio.current_task())
    try:
        return await work, None
    except BaseException as error:
        return None, error


class Threaded(Worker):
    def __init__(self, function: Callable[[Any], Any], shared: SharedLoop | None = None) -> None:
        self._function, self._shared = function, shared
        self._own: asyncio.AbstractEventLoop | None = None
        self._future: Future[tuple[Any, BaseException | None]] | None = None

    def ask(self, task: Task, request: Any) -> Any:
        try:
            reply = self._function(task if request is None else request)
            return self._await(reply) if isawaitable(reply) else reply
        except ConnectionError as error:
            raise TransportError(f"{type(error).__name__}: {error}") from None

    def _await(self, work: Awaitable[Any]) -> Any:
        if self._shared and self._shared.usable:
            reply, error = self._on_shared(self._shared, work)
        else:
            self._own = self._own or asyncio.new_event_loop()
            reply, error = self._own.run_until_complete(_settled(work, []))
        if error:
            raise error
        return reply

    def _on_shared(self, shared: SharedLoop, work: Awaitable[Any]) -> tuple[Any, BaseException | None]:
        loop, started = shared.loop, list[Any]()
        future = self._future = asyncio.run_coroutine_threadsafe(_settled(work, started), loop)
        lost = shared.lost
        while not wait([future], _BEAT).done and not future.cancelled():
            if shared.lost - lost > shared.patience:
                shared.usable = False
                if asyncio.current_task(loop) not in started and future.cancel():
                    raise Restart("a blocking call inside `async def` held up the event loop")
        return future.result()

    def abort(self) -> None:
        if self._future:
            self._future.cancel()

    def close(self) -> None:
        if self._own:
            self._own.close()
