"""A client for secstore, the encrypted store for JSON records.

with secstore.open("clinic") as store:
    store["child/1"] = {"name": "Ada", "age": 4}
    for record in store.find("child/", "age >= 3"):
        print(record.key, record.value)
"""

from ._batch import Batch
from ._errors import (
    AuthenticationError,
    BusyError,
    ConflictError,
    DisconnectedError,
    InputError,
    IntegrityError,
    NotFoundError,
    QueryNote,
    StoreError,
    StoreKeyError,
    StoreWarning,
)
from ._records import Records
from ._store import Store, connect, open
from ._values import Change, FileInfo, Info, Record, User, Version, quote
from ._watch import Watch

__all__ = [
    "AuthenticationError",
    "Batch",
    "BusyError",
    "Change",
    "ConflictError",
    "DisconnectedError",
    "FileInfo",
    "Info",
    "InputError",
    "IntegrityError",
    "NotFoundError",
    "QueryNote",
    "Record",
    "Records",
    "Store",
    "StoreError",
    "StoreKeyError",
    "StoreWarning",
    "User",
    "Version",
    "Watch",
    "connect",
    "open",
    "quote",
]
