"""JSON-RPC over a transport."""

import json
import os
import select
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ._errors import DisconnectedError, StoreError, from_reply
from ._transport import Transport

Call = tuple[str, Mapping[str, Any]]

_NOTIFICATION = b'{"jsonrpc":"2.0","method":'
_encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, allow_nan=False).encode


class Connection:
    """Sends requests, and pairs them with their replies, which come in the same order.

    Threads may share it, and then take turns.
    """

    def __init__(self, transport: Transport, timeout: float | None) -> None:
        self._transport: Transport | None = transport
        self._timeout = timeout
        self._turn = threading.Lock()
        self._process_id = os.getpid()
        self._partial_line = bytearray()
        self._replies: deque[bytes] = deque()
        self._notifications: dict[int, deque[dict[str, Any]]] = {}

    def call(self, method: str, parameters: Mapping[str, Any]) -> Any:
        return self.pipeline([(method, parameters)])[0]

    def pipeline(self, calls: Iterable[Call]) -> list[Any]:
        """Sends all the calls without waiting. If some fail, the rest still run, and the first
        failure is raised."""
        requests = [
            _encode({"jsonrpc": "2.0", "id": number, "method": method, "params": parameters}) + "\n"
            for number, (method, parameters) in enumerate(calls)
        ]
        unsent = memoryview("".join(requests).encode())
        outcomes: list[Any] = []
        with self._using_transport() as transport:
            while len(outcomes) < len(requests):
                is_all_here = len(outcomes) + len(self._replies) >= len(requests)
                timeout = 0 if self._replies else self._timeout
                if not is_all_here and self._wait(transport, bool(unsent), timeout):
                    unsent = self._send(transport, unsent)
                    self._receive(transport)
                elif self._replies:
                    # Replies are decoded while the server works on the next ones.
                    count = min(32, len(self._replies), len(requests) - len(outcomes))
                    outcomes += [_outcome(self._replies.popleft()) for _ in range(count)]
                else:
                    raise DisconnectedError("timeout", "The server did not answer in time.")
        with self._turn:
            if self._transport:
                self._transport.pass_on_warnings()
        for outcome in outcomes:
            if isinstance(outcome, Exception):
                raise outcome
        return outcomes

    def next_notification(self, watch: int, timeout: float | None) -> dict[str, Any] | None:
        """None if there is none in time."""
        end = None if timeout is None else time.monotonic() + timeout
        while True:
            # Waiting in short turns lets other threads make their calls.
            step = 0.02 if end is None else min(0.02, max(0, end - time.monotonic()))
            with self._using_transport(is_exchange=False) as transport:
                if not self._notifications.get(watch) and self._wait(transport, False, step):
                    self._receive(transport)
                if waiting := self._notifications.get(watch):
                    return waiting.popleft()
            if end is not None and time.monotonic() >= end:
                return None
            time.sleep(0.001)

    def forget_notifications(self, watch: int) -> None:
        self._notifications.pop(watch, None)

    def close(self) -> None:
        with self._turn:
            if failure := self._disconnect():
                raise failure

    @contextmanager
    def _using_transport(self, is_exchange: bool = True) -> Iterator[Transport]:
        if os.getpid() != self._process_id:
            raise DisconnectedError(
                "closed", "A connection cannot be used after a fork.", "Connect in each process."
            )
        with self._turn:
            if self._transport is None:
                raise DisconnectedError("closed", "The connection is closed.", "Connect again.")
            try:
                yield self._transport
            except EOFError:
                raise self._reason_for_end() from None
            except BaseException:
                # Replies may be on their way, and the next call would take them for its own.
                if is_exchange:
                    self._disconnect()
                raise

    def _disconnect(self) -> StoreError | None:
        transport, self._transport = self._transport, None
        return transport.close() if transport else None

    def _reason_for_end(self) -> StoreError:
        """A server that ends a connection says why, in a last reply that has no id."""
        failure = self._disconnect()
        if self._replies and (last := json.loads(self._replies[-1]))["id"] is None:
            return from_reply(last["error"])
        return failure or DisconnectedError(
            "disconnected", "The server closed the connection.", "Connect again."
        )

    @staticmethod
    def _wait(transport: Transport, wants_to_send: bool, timeout: float | None) -> bool:
        # Reading goes on during a long write, or each side could end up waiting for the other.
        events = {transport.reading: select.POLLIN}
        if wants_to_send:
            events[transport.writing] = events.get(transport.writing, 0) | select.POLLOUT
        poll = select.poll()
        for descriptor, wanted in events.items():
            poll.register(descriptor, wanted)
        return bool(poll.poll(None if timeout is None else timeout * 1000))

    @staticmethod
    def _send(transport: Transport, unsent: memoryview) -> memoryview:
        """Returns what is left."""
        try:
            return unsent[os.write(transport.writing, unsent) :] if unsent else unsent
        except BlockingIOError:
            return unsent
        except ConnectionError:
            # What the server said last is still to be read.
            return unsent[:0]

    def _receive(self, transport: Transport) -> None:
        try:
            received = os.read(transport.reading, 1 << 18)
        except BlockingIOError:
            return
        except ConnectionError:
            received = b""
        if not received:
            raise EOFError
        *lines, rest = received.split(b"\n")
        if lines:
            lines[0] = bytes(self._partial_line) + lines[0]
            self._partial_line.clear()
        self._partial_line += rest
        for line in lines:
            if line.startswith(_NOTIFICATION):
                notification = json.loads(line)["params"]
                self._notifications.setdefault(notification["watch"], deque()).append(notification)
            else:
                self._replies.append(line)


def _outcome(line: bytes) -> Any:
    """The result, or the exception to raise once every reply is in."""
    try:
        reply = json.loads(line.decode())
    except (ValueError, RecursionError) as error:
        # Python refuses some valid JSON, such as a number of 5,000 digits.
        return error
    return from_reply(reply["error"]) if "error" in reply else reply["result"]
