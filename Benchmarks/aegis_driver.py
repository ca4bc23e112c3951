"""One measurement of SQLite3 Multiple Ciphers with AEGIS, set up as SQLCipher is."""

import sys
from pathlib import Path
from typing import Any

import apsw
import sqlcipher_driver


def raw_key(byte: int) -> str:
    return "raw:" + f"{byte:02x}" * 32


def connect(directory: Path) -> Any:
    database = apsw.Connection(str(directory / "records.db"))
    database.pragma("cipher", "aegis")
    database.pragma("key", raw_key(sqlcipher_driver.generation_of(directory)))
    database.pragma("journal_mode", "WAL")
    return sqlcipher_driver.prepare(database)


def rekey(database: Any, byte: int) -> None:
    """It does not change the key in WAL mode."""
    database.pragma("journal_mode", "DELETE")
    database.pragma("rekey", raw_key(byte))
    database.pragma("journal_mode", "WAL")


def verify(database: Any, _: object) -> None:
    """Reading a page checks its tag, and this reads every page."""
    assert database.pragma("quick_check") == "ok"


if __name__ == "__main__":
    sqlcipher_driver.main(*sys.argv[1:], connect=connect, rekey=rekey, verify=verify)
