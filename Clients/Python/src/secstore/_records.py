"""A set of records, as a mapping from keys to JSON values."""

import re
import warnings
from collections.abc import (
    ItemsView,
    Iterable,
    Iterator,
    Mapping,
    MutableMapping,
    Sequence,
    ValuesView,
)
from datetime import datetime
from itertools import islice
from typing import Any, BinaryIO, Literal

from . import _files
from ._batch import Batch
from ._connection import Connection
from ._errors import QueryNote
from ._values import FileInfo, Info, Record, Version
from ._watch import Watch

Where = Mapping[str, str | float | bool | None]
NumericDates = Literal["foundation", "unix", "unix-ms"]

_PAGE = 1000
_KEY_BYTES = 1024
_NOT_IN_KEYS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class Records(MutableMapping[str, Any]):
    """Behaves like a `dict` whose keys are in byte order. Each change is durable when it returns.

    A value is a copy: to change a record, assign to its key again.
    """

    def __init__(self, connection: Connection, scope: Mapping[str, Any]) -> None:
        self._connection = connection
        self._scope = scope

    # As a dict

    def __getitem__(self, key: str) -> Any:
        if not _can_be_key(key) or (record := self.record(key)) is None:
            raise KeyError(key)
        return record.value

    def __setitem__(self, key: str, value: Any) -> None:
        self.put(key, value)

    def __delitem__(self, key: str) -> None:
        if not _can_be_key(key) or not self.delete(key):
            raise KeyError(key)

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and _can_be_key(key) and self.info(key) is not None

    def __iter__(self) -> Iterator[str]:
        return (info.key for info in self.scan())

    def __len__(self) -> int:
        return self.count()

    def __bool__(self) -> bool:
        return bool(self._call("list", limit=1)["records"])

    def items(self) -> ItemsView[str, Any]:
        """The keys with their values, which are read a page at a time."""
        return _Items(self)

    def values(self) -> ValuesView[Any]:
        """The values, which are read a page at a time."""
        return _Values(self)

    def clear(self) -> None:
        """Deletes every record, in one transaction for each thousand."""
        keys = iter(self)
        while page := list(islice(keys, _PAGE)):
            with self.batch() as batch:
                for key in page:
                    batch.delete(key)

    # Records

    def record(self, key: str, *, revision: int | None = None) -> Record | None:
        """The value with its revision, or None. `revision` asks for a version from its history."""
        found = self._call("get", key=key, revision=revision)
        return None if found is None else Record(key, found["value"], found["revision"])

    def get_many(self, keys: Iterable[str]) -> dict[str, Any]:
        """The values of those keys that exist. It sends all the requests before it waits."""
        keys = list(keys)
        found = self._connection.pipeline(("get", {"key": key, **self._scope}) for key in keys)
        return {key: record["value"] for key, record in zip(keys, found, strict=True) if record}

    def get_text(self, key: str) -> str | None:
        """The document exactly as it was saved, or None."""
        found = self._call("get", key=key, withText=True)
        return None if found is None else str(found["text"])

    def put(self, key: str, value: Any, *, if_revision: int | None = None) -> int:
        """Saves a value and returns its revision. With `if_revision` it saves only if the record
        is at that revision, 0 meaning absent, and otherwise raises `ConflictError`."""
        return int(self._call("put", key=key, value=value, ifRevision=if_revision)["revision"])

    def put_text(self, key: str, text: str, *, if_revision: int | None = None) -> int:
        """As `put`, for JSON text that is to be kept exactly."""
        return int(self._call("put", key=key, text=text, ifRevision=if_revision)["revision"])

    def delete(self, key: str, *, if_revision: int | None = None) -> bool:
        """Deletes a record; False if there was none."""
        return bool(self._call("delete", key=key, ifRevision=if_revision)["deleted"])

    def info(self, key: str) -> Info | None:
        """A record's revision, size and time, or None. It does not count as reading the record."""
        found = self._call("info", key=key)
        return None if found is None else _info(found)

    def scan(self, prefix: str = "") -> Iterator[Info]:
        """The `Info` of each record whose key starts with `prefix`."""
        return map(_info, self._pages("list", None, prefix=prefix))

    def batch(self) -> Batch:
        """Starts one transaction of up to 10,000 changes, for a `with` block."""
        return Batch(lambda operations: self._call("batch", operations=operations)["results"])

    def watch(self, prefix: str = "") -> Watch:
        """Follows the commits under `prefix` from now on."""
        return Watch(self._connection, self._call("watch", prefix=prefix)["watch"])

    # Queries

    def find(
        self,
        prefix: str = "",
        filter: str | None = None,
        *,
        where: Where | None = None,
        sort: str | Sequence[str] = (),
        fields: str | Sequence[str] | None = None,
        limit: int | None = None,
        dates_as: NumericDates | None = None,
    ) -> Iterator[Record]:
        """The records that meet the expression `filter` and have the values in `where`.

        `sort` takes fields such as "name" or "age:desc". With `fields`, a value holds only those.
        Pages are fetched as they are needed, each from its own moment.
        """
        rows = self._pages(
            "find",
            limit,
            sort=[sort] if isinstance(sort, str) else list(sort),
            fields=[fields] if isinstance(fields, str) else fields,
            **_choice(prefix, filter, where, dates_as),
        )
        return (Record(row["key"], row["value"], row["revision"]) for row in rows)

    def count(
        self,
        prefix: str = "",
        filter: str | None = None,
        *,
        where: Where | None = None,
        dates_as: NumericDates | None = None,
    ) -> int:
        """How many records `find` would give."""
        return int(self._call("count", **_choice(prefix, filter, where, dates_as))["count"])

    def summarize(
        self,
        prefix: str = "",
        filter: str | None = None,
        *,
        where: Where | None = None,
        dates_as: NumericDates | None = None,
        group: str | None = None,
        sum: str | None = None,
        avg: str | None = None,
        min: str | None = None,
        max: str | None = None,
    ) -> list[dict[str, Any]]:
        """A row with "group", "count" and the figures asked for, for each value of `group`. That
        is a field, such as "city" or "at:month"."""
        choice = _choice(prefix, filter, where, dates_as)
        result = self._call("summarize", group=group, sum=sum, avg=avg, min=min, max=max, **choice)
        return list(result["groups"])

    # Stored files and history

    def put_file(
        self,
        key: str,
        content: bytes | BinaryIO,
        *,
        name: str | None = None,
        type: str | None = None,
        if_revision: int | None = None,
    ) -> FileInfo:
        """Stores a file of any size, piece by piece. It appears whole or not at all."""
        return _files.upload(self._call, self._connection, key, content, name, type, if_revision)

    def file_info(self, key: str) -> FileInfo | None:
        """A stored file's name, type, size and digest, or None."""
        return _files.info(self._call, key)

    def read_file(self, key: str, offset: int = 0, length: int | None = None) -> Iterator[bytes]:
        """A stored file's bytes, piece by piece. Raises `ConflictError` if it changes meanwhile."""
        return _files.download(self._call, key, offset, length)

    def get_file(self, key: str) -> bytes:
        """A stored file's bytes, all at once."""
        return b"".join(self.read_file(key))

    def history(self, key: str) -> list[Version]:
        """The versions that are kept of a record, oldest first."""
        return [
            Version(row["revision"], datetime.fromisoformat(row["modified"]), row["deleted"])
            for row in self._call("history", key=key)["versions"]
        ]

    def revert(self, key: str, revision: int | None = None) -> int:
        """Saves an earlier version anew, by default the one before the last change."""
        return int(self._call("revert", key=key, revision=revision)["revision"])

    def _call(self, method: str, /, **parameters: Any) -> Any:
        result = self._connection.call(method, {**parameters, **self._scope})
        for note in result.get("notes", ()) if result else ():
            warnings.warn(f"{note['message']} {note['hint']}", QueryNote, stacklevel=3)
        return result

    def _pages(self, method: str, limit: int | None, /, **parameters: Any) -> Iterator[Any]:
        cursor = None
        while limit != 0:
            size = _PAGE if limit is None else min(limit, _PAGE)
            page = self._call(method, limit=size, cursor=cursor, **parameters)
            yield from page["records"]
            if (cursor := page["cursor"]) is None:
                return
            limit = None if limit is None else limit - len(page["records"])


class _Items(ItemsView[str, Any]):
    _mapping: Records

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        return ((record.key, record.value) for record in self._mapping.find())


class _Values(ValuesView[Any]):
    _mapping: Records

    def __iter__(self) -> Iterator[Any]:
        return (record.value for record in self._mapping.find())


def _can_be_key(key: object) -> bool:
    """To a `dict`, a key that nothing could be saved under is absent, and no error."""
    return (
        isinstance(key, str)
        and not _NOT_IN_KEYS.search(key)
        and 0 < len(key.encode()) <= _KEY_BYTES
    )


def _choice(
    prefix: str, filter: str | None, where: Where | None, dates_as: NumericDates | None
) -> dict[str, Any]:
    return {"prefix": prefix, "filter": filter, "where": dict(where or {}), "datesAs": dates_as}


def _info(row: Mapping[str, Any]) -> Info:
    return Info(row["key"], row["revision"], row["size"], datetime.fromisoformat(row["modified"]))
