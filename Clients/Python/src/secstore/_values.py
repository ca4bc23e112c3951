"""What the calls return."""

import json
import math
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any


@dataclass(frozen=True, slots=True)
class Record:
    """A document with its key. Pass `revision` as `if_revision` to save only if it is unchanged."""

    key: str
    # Left out of `repr`, so that content does not end up in a log by accident.
    value: Any = field(repr=False)
    revision: int


@dataclass(frozen=True, slots=True)
class Info:
    """What is known of a record without reading it. `size` is in bytes."""

    key: str
    revision: int
    size: int
    modified: datetime


@dataclass(frozen=True, slots=True)
class Change:
    """A record that was saved, or with a `revision` of None deleted."""

    key: str
    revision: int | None


@dataclass(frozen=True, slots=True)
class Version:
    """One entry in a record's history."""

    revision: int
    modified: datetime
    deleted: bool


@dataclass(frozen=True, slots=True)
class FileInfo:
    """A stored file. `type` is its media type."""

    key: str
    revision: int
    name: str | None
    type: str
    size: int
    sha256: str


@dataclass(frozen=True, slots=True)
class User:
    """Whose session a connection has."""

    id: str
    email: str
    full_name: str


def quote(value: str | float | bool | date | None) -> str:
    """Spells a value for a filter, so that no text can change the filter's meaning.

    store.find("Patient/", f"name contains {quote(typed)} and born < {quote(day)}")
    """
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("A filter takes only finite numbers.")
    if value is None or isinstance(value, str | int | float):
        return json.dumps(value)
    raise TypeError("A filter takes a text, a number, a truth value, a date or None.")
