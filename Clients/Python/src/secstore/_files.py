"""Stored files, which travel as pieces in base64."""

import io
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, BinaryIO

from ._connection import Connection
from ._errors import StoreError
from ._values import FileInfo

_PIECE_BYTES = 1 << 20


def upload(
    call: Callable[..., Any],
    connection: Connection,
    key: str,
    content: bytes | BinaryIO,
    name: str | None,
    media_type: str | None,
    if_revision: int | None,
) -> FileInfo:
    source = io.BytesIO(content) if isinstance(content, bytes | bytearray | memoryview) else content
    number = call("beginFile", key=key, name=name, type=media_type)["upload"]
    size = 0
    try:
        while piece := source.read(_PIECE_BYTES):
            data = b64encode(piece).decode()
            connection.call("appendFile", {"upload": number, "offset": size, "data": data})
            size += len(piece)
    except BaseException:
        with suppress(StoreError):
            connection.call("cancelFile", {"upload": number})
        raise
    commit = {"upload": number, "size": size, "ifRevision": if_revision}
    return FileInfo(**connection.call("commitFile", commit))


def info(call: Callable[..., Any], key: str) -> FileInfo | None:
    found = call("fileInfo", key=key)
    return None if found is None else FileInfo(**found)


def download(
    call: Callable[..., Any], key: str, offset: int, length: int | None
) -> Iterator[bytes]:
    end = None if length is None else offset + length
    revision = None
    while end is None or offset != end:
        size = _PIECE_BYTES if end is None else min(_PIECE_BYTES, end - offset)
        # Naming the first piece's revision keeps two versions from being joined.
        reply = call("readFile", key=key, offset=offset, length=size, ifRevision=revision)
        piece, revision = b64decode(reply["data"]), reply["revision"]
        yield piece
        offset += len(piece)
        if offset >= reply["size"]:
            return
