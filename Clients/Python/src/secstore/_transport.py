"""The two ways to a server: a child process, and a Unix socket."""

import json
import os
import socket
import subprocess
import tempfile
import warnings
from collections.abc import Sequence
from typing import Protocol

from ._errors import DisconnectedError, StoreError, StoreWarning, from_status


class Transport(Protocol):
    """A pair of descriptors that do not block."""

    reading: int
    writing: int

    def close(self) -> StoreError | None:
        """Ends the conversation, and gives the server's failure if it is known to have had one."""

    def pass_on_warnings(self) -> None:
        """Issues the warnings that the server has printed since the last call."""


class SocketTransport:
    """A connection to `secstore serve --socket`."""

    def __init__(self, path: str, timeout: float | None) -> None:
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
        try:
            self._socket.settimeout(timeout)
            self._socket.connect(path)
        except OSError as cause:
            self._socket.close()
            raise DisconnectedError(
                "server_unavailable",
                f"Could not connect to {path}: {cause.strerror or cause}.",
                "Check that the server runs, and that this user is in the socket's group.",
            ) from cause
        self._socket.setblocking(False)
        self.reading = self.writing = self._socket.fileno()

    def close(self) -> None:
        self._socket.close()

    def pass_on_warnings(self) -> None:
        """This server's warnings are for its operator."""


class ProcessTransport:
    """A `secstore serve` of our own."""

    # Closing the store may have to wait for another writer, by default for 30 seconds.
    _CLOSING_SECONDS = 60

    def __init__(self, words: Sequence[str], secrets: dict[str, bytes]) -> None:
        """Each secret goes to its flag by a pipe, and so is in no file, argument or variable."""
        # A file cannot fill up and block the server, as an unread pipe would.
        self._messages = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._messages_read = 0
        pipes: dict[str, int] = {}
        try:
            for flag, secret in secrets.items():
                pipes[flag] = _pipe_holding(secret)
            self._process = subprocess.Popen(
                [*words, *(f"{flag}=/dev/fd/{pipe}" for flag, pipe in pipes.items())],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._messages,
                bufsize=0,
                pass_fds=list(pipes.values()),
                # Ctrl-C is this program's business, and must not end the server under it.
                start_new_session=True,
            )
        except OSError as cause:
            self._messages.close()
            raise DisconnectedError(
                "server_unavailable",
                f"Could not start {words[0]}: {cause.strerror}.",
                "Install the secstore command, or give its path as `command`.",
            ) from cause
        finally:
            for pipe in pipes.values():
                os.close(pipe)
        assert self._process.stdin and self._process.stdout
        self._streams = (self._process.stdin, self._process.stdout)
        self.writing, self.reading = (stream.fileno() for stream in self._streams)
        os.set_blocking(self.writing, False)
        os.set_blocking(self.reading, False)

    def close(self) -> StoreError | None:
        for stream in self._streams:
            stream.close()
        with self._messages:
            try:
                status = self._process.wait(self._CLOSING_SECONDS)
            except subprocess.TimeoutExpired:
                self._process.kill()
                status = self._process.wait()
            errors = self._read_messages()
        return from_status(status, errors[-1]) if status > 0 and errors else None

    def pass_on_warnings(self) -> None:
        self._read_messages()

    def _read_messages(self) -> list[dict[str, str]]:
        """Issues the warnings among them, and returns the errors."""
        file = self._messages.fileno()
        text = os.pread(file, os.fstat(file).st_size - self._messages_read, self._messages_read)
        text = text[: text.rfind(b"\n") + 1]
        self._messages_read += len(text)
        messages = [json.loads(line) for line in text.splitlines() if line.startswith(b'{"code"')]
        for message in messages:
            if message["level"] == "warning":
                warnings.warn(f"{message['message']} {message['hint']}", StoreWarning, stacklevel=2)
        return [message for message in messages if message["level"] == "error"]


def _pipe_holding(secret: bytes) -> int:
    reading, writing = os.pipe()
    # Every pipe holds this much. The server refuses a secret that is anywhere near as long.
    os.write(writing, secret[:4096])
    os.close(writing)
    return reading
