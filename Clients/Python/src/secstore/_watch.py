"""Following the commits of any process."""

from contextlib import suppress
from typing import Self

from ._connection import Connection
from ._errors import AuthenticationError, DisconnectedError, from_reply
from ._values import Change


class Watch:
    """Iterates over commits, each as a list of its changes. Close it, or use it in a `with` block.

    An empty list means that the user's grants have changed: read the records again.
    Waiting does not keep a session alive: for that, call `Store.ping` now and then.
    """

    def __init__(self, connection: Connection, number: int) -> None:
        self._connection = connection
        self._number = number
        self._changes: list[Change] = []
        self._has_ended = False

    def next(self, timeout: float | None = None) -> list[Change] | None:
        """The next commit, or None if there is none within `timeout` seconds."""
        while not self._has_ended:
            part = self._connection.next_notification(self._number, timeout)
            if part is None:
                break
            if "error" in part:
                self._has_ended = True
                raise from_reply(part["error"])
            self._changes += [Change(**change) for change in part["changes"]]
            if not part["more"]:
                commit, self._changes = self._changes, []
                return commit
        return None

    def close(self) -> None:
        """Ends the watch."""
        if not self._has_ended:
            self._has_ended = True
            # A watch that has lost its session or its connection has ended already.
            with suppress(AuthenticationError, DisconnectedError):
                self._connection.call("unwatch", {"watch": self._number})
        self._connection.forget_notifications(self._number)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> list[Change]:
        if (commit := self.next()) is None:
            raise StopIteration
        return commit

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
