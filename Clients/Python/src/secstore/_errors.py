"""The store's errors, with a class for each of the command's exit statuses."""

from collections.abc import Mapping
from typing import Any


class StoreError(Exception):
    """A failure. `code` is a stable name, such as "revision_conflict"."""

    def __init__(self, code: str, message: str, hint: str = "", key: str | None = None) -> None:
        super().__init__(code, message, hint, key)
        self.code = code
        self.message = message
        self.hint = hint
        self.key = key

    def __str__(self) -> str:
        # A message that is meant for an app's screen has no full stop.
        stop = "." if self.hint and self.message[-1:].isalnum() else ""
        return f"{self.message}{stop} {self.hint}".rstrip() + f" [{self.code}]"


class InputError(StoreError):
    """Bad usage or bad input."""


class NotFoundError(StoreError):
    """There is no such store, record or user."""


class StoreKeyError(StoreError):
    """The store's key is missing, damaged or locked, or the passphrase is wrong."""


class IntegrityError(StoreError):
    """Data is damaged, missing or rolled back."""


class ConflictError(StoreError):
    """Something exists already, or changed meanwhile."""


class BusyError(StoreError):
    """Another writer did not finish in time, or the server will not keep this connection."""


class AuthenticationError(StoreError):
    """A login or a write was refused, or there is no live session."""


class DisconnectedError(StoreError):
    """The connection is over. A write that was under way may or may not have been made."""


class StoreWarning(UserWarning):
    """A problem that fails no call, such as a key file that others can read."""


class QueryNote(StoreWarning):
    """Why a search may not have found what was meant."""


_CLASSES: dict[int, type[StoreError]] = {
    2: InputError,
    3: NotFoundError,
    4: StoreKeyError,
    5: IntegrityError,
    6: ConflictError,
    7: BusyError,
    8: AuthenticationError,
}


def from_status(status: int, fields: Mapping[str, Any]) -> StoreError:
    """The error for an exit status, and the fields that the command prints with it."""
    kind = _CLASSES.get(status, StoreError)
    return kind(fields["code"], fields["message"], fields.get("hint", ""), fields.get("key"))


def from_reply(error: Mapping[str, Any]) -> StoreError:
    """JSON-RPC's own numbers are negative, and all mean a bad request."""
    status = 2 if error["code"] < 0 else error["code"]
    return from_status(status, {**error["data"], "message": error["message"]})
