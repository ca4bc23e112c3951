"""SQLCipher's side of one measurement, with the arguments and output of the Swift driver."""

import sys
import threading
import time
from pathlib import Path

import sqlcipher3

import workload

PUT = "INSERT INTO records VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value"


def key_pragma(name, byte):
    """A raw key, so that no key derivation is timed."""
    return "PRAGMA %s = \"x'%s'\"" % (name, ("%02x" % byte) * 32)


def generation_of(directory):
    generation = directory / "generation"
    return int(generation.read_text()) if generation.exists() else 1


def connect(directory):
    database = sqlcipher3.connect(directory / "records.db", isolation_level=None, check_same_thread=False)
    database.execute(key_pragma("key", generation_of(directory)))
    return prepare(database)


def prepare(database):
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = FULL")
    database.execute("CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, value BLOB)")
    return database


def put(database, rows):
    for row in rows:
        database.execute(PUT, row)


def put_from_threads(database, rows):
    """One shared connection, since separate ones would spend their time in the busy handler."""
    turn = threading.Lock()

    def task(share):
        for row in share:
            with turn:
                database.execute(PUT, row)

    threads = [threading.Thread(target=task, args=(rows[first::16],)) for first in range(16)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def bulk_import(database, rows):
    database.execute("BEGIN")
    database.executemany(PUT, rows)
    database.execute("COMMIT")


def get(database, rows):
    for key, _ in rows:
        assert database.execute("SELECT value FROM records WHERE key = ?", (key,)).fetchone()


def verify(database, _):
    assert database.execute("PRAGMA cipher_integrity_check").fetchall() == []


def rekey(database, byte):
    database.execute(key_pragma("rekey", byte))


def main(work, directory, documents_file, stored, operations, connect=connect, rekey=rekey, verify=verify):
    directory, stored, operations = Path(directory), int(stored), int(operations)
    directory.mkdir(exist_ok=True)
    documents = Path(documents_file).read_bytes().split(b"\n")

    def rotate(database, _):
        following = generation_of(directory) + 1
        rekey(database, following)
        (directory / "generation").write_text(str(following))

    stored = 0 if work == "import" else stored
    keys = (workload.stored_keys if work in ("get", "overwrite") else workload.new_keys)(stored, operations)
    # An overwrite must bring other bytes than the row holds, or SQLite could skip the write.
    shift = 0 if work == "import" else 1
    rows = [(key, documents[(index + shift) % len(documents)]) for index, key in enumerate(keys)]
    run = {"import": bulk_import, "put": put, "overwrite": put, "put-tasks": put_from_threads, "get": get,
           "rotate": rotate, "verify": verify}[work]
    start = time.perf_counter()
    database = connect(directory)
    run(database, rows)
    database.close()
    print((time.perf_counter() - start) / operations)


if __name__ == "__main__":
    main(*sys.argv[1:])
