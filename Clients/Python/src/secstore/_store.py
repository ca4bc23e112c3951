"""Opening a store, and connecting to one that is served."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Self

from ._connection import Connection
from ._records import Records
from ._transport import ProcessTransport, SocketTransport
from ._values import User

Path = str | os.PathLike[str]


class Store(Records):
    """The records that a connection reaches. Close it, or use it in a `with` block."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection, {})

    @property
    def private(self) -> Records:
        """The private records of the user who is logged in."""
        return Records(self._connection, {"private": True})

    def login(self, email: str, password: str) -> None:
        """From now on the connection reaches only what this user may.

        If it fails, an earlier session is over all the same, and so are the operator's rights.
        """
        self._connection.call("login", {"email": email, "password": password})

    def logout(self) -> None:
        """Ends the session. Closing does so too."""
        self._connection.call("logout", {})

    def whoami(self) -> User | None:
        """The user who is logged in; None for the operator."""
        user = self._connection.call("whoami", {})
        return None if user is None else User(user["id"], user["email"], user["fullName"])

    def ping(self) -> None:
        """Keeps the session alive, which otherwise ends after five minutes without a call."""
        self._connection.call("ping", {})

    def pipeline(self, calls: Iterable[tuple[str, Mapping[str, Any]]]) -> list[Any]:
        """Sends any methods of the protocol with their parameters, all before it waits for a
        result. If some fail, the others still run, and the first failure is raised."""
        return self._connection.pipeline(calls)

    def close(self) -> None:
        """Ends the connection, and the server if `open` started it. Closing twice does nothing."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open(
    directory: Path | None = None,
    *,
    key_file: Path | None = None,
    state_directory: Path | None = None,
    passphrase: str | bytes | None = None,
    pin: str | bytes | None = None,
    read_only: bool = False,
    command: Path = "secstore",
    timeout: float | None = None,
) -> Store:
    """Unlocks a store once, in a child process, and acts as its operator.

    A place that is not given is found as the command finds it, such as by `SECSTORE_DIR`. A call
    that hears nothing for `timeout` seconds closes the connection.
    """
    places = {"--store": directory, "--key-file": key_file, "--state-dir": state_directory}
    words = [os.fspath(command), "serve", "--json", *(["--read-only"] if read_only else [])]
    words += [f"{flag}={os.fspath(path)}" for flag, path in places.items() if path is not None]
    secrets = {
        flag: secret.encode() if isinstance(secret, str) else secret
        for flag, secret in {"--passphrase-file": passphrase, "--pin-file": pin}.items()
        if secret is not None
    }
    connection = Connection(ProcessTransport(words, secrets), timeout)
    # A wrong passphrase fails here, and not at some later call.
    connection.call("ping", {})
    return Store(connection)


def connect(path: Path, email: str, password: str, *, timeout: float | None = None) -> Store:
    """Logs in to the server on a Unix socket, and reaches what that user may."""
    store = Store(Connection(SocketTransport(os.fspath(path), timeout), timeout))
    try:
        store.login(email, password)
    except BaseException:
        store.close()
        raise
    return store
