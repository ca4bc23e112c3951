"""Runs the benchmark and prints its tables as Markdown. `scripts/benchmark` prepares and calls it."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import workload

STORED = 20_000

# For five seconds after a file is removed, ext4 without a journal steps over its inode at every creation.
# Work that creates files waits that out, so that it does not pay for the measurement before it.
SETTLING_SECONDS = 6
CREATING = ("import", "put", "put-tasks")
READING = ("get", "get-async", "get-codable", "verify", "open", "list")

# Name, work and operations. The store grows only in the last two.
SMALL = [
    ("import in one transaction", "import", STORED),
    ("random get", "get", 200_000),
    ("verify", "verify", STORED),
    ("rotate", "rotate", STORED),
    ("durable overwrite", "overwrite", 5_000),
    ("durable put, new key", "put", 5_000),
    ("durable puts from 16 tasks", "put-tasks", 5_000),
]
LARGE = [("100 KB", 100_000, 500), ("1 MB", 1_000_000, 100)]
# The sides that keep a file for each record.
WITH_FILES = ("ours", "bare", "required")
OURS_ONLY = [
    ("random get, `async`", "get-async", 50_000),
    ("random get, `Codable`", "get-codable", 20_000),
    ("durable overwrite, `Codable`", "put-codable", 2_000),
    ("99.9th percentile of put and get, across checkpoints", "latency", 5_000),
    ("the slowest of them", "latency-worst", 5_000),
    ("99.9th percentile of put and get, during a rotation", "latency-rotating", 5_000),
]


class Bench:
    def __init__(self, products, scratch, rounds):
        self.products, self.scratch, self.rounds = products, scratch, rounds
        self.last_removal = 0
        self.small = workload.write_documents(scratch / "small.jsonl", 2_000, 1_000)
        compiler = ["cc", "-O2", "-pthread", Path(__file__).with_name("bare_calls.c")]
        run(compiler + ["-o", scratch / "bare_calls"])
        run(compiler + ["-DREQUIRED_WORK", "-lcrypto", "-o", scratch / "required_work"])
        self.drivers = {
            "ours": [products / "BenchmarkDriver"],
            "sqlcipher": [sys.executable, Path(__file__).with_name("sqlcipher_driver.py")],
            "aegis": [sys.executable, Path(__file__).with_name("aegis_driver.py")],
            "bare": [scratch / "bare_calls"],
            "required": [scratch / "required_work"],
        }

    def measure(self, side, work, stored, operations, documents=None):
        """Seconds for each operation, and the process's peak memory in MiB."""
        os.sync()
        if side in WITH_FILES and work in CREATING:
            time.sleep(max(0, self.last_removal + SETTLING_SECONDS - time.monotonic()))
        arguments = [work, self.scratch / side, documents or self.small, str(stored), str(operations)]
        _, memory, output = run(self.drivers[side] + arguments, stdout=subprocess.PIPE)
        if side in WITH_FILES and work not in READING:
            self.last_removal = time.monotonic()
        return float(output), memory

    def command(self, *arguments):
        place = self.scratch / "ours"
        return [self.products / "secstore", "--store", place / "store", "--key-file", place / "keys/store.key", *arguments]

    def clear(self):
        for side in self.drivers:
            shutil.rmtree(self.scratch / side, ignore_errors=True)
        os.sync()
        self.last_removal = time.monotonic()

    def disk_use(self, side):
        return sum(path.stat().st_blocks * 512 for path in (self.scratch / side).rglob("*"))


def run(command, stdout=subprocess.DEVNULL):
    start = time.perf_counter()
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=stdout)
    output = process.stdout.read() if process.stdout else b""
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        sys.exit("%s failed: %s" % (command, output.decode()))
    return seconds, usage.ru_maxrss / 1024, output


def duration(seconds):
    if seconds >= 1:
        return "%.3g s" % seconds
    return "%.3g ms" % (seconds * 1e3) if seconds >= 1e-3 else "%.3g µs" % (seconds * 1e6)


def table(header, rows):
    for row in [header, ["---"] * len(header)] + rows:
        print("| " + " | ".join(str(cell) for cell in row) + " |")
    print(flush=True)


def compare(bench):
    """Every side, taking turns at each work and at going first."""
    times, disk = defaultdict(lambda: defaultdict(list)), {}
    large = {name: workload.write_documents(bench.scratch / ("%d.jsonl" % size), size, 5) for name, size, _ in LARGE}
    for number in range(bench.rounds):
        sides = sorted(bench.drivers, reverse=number % 2 == 1)

        def each(name, *measurement):
            for side in sides:
                times[name][side].append(bench.measure(side, *measurement)[0])

        bench.clear()
        stored = STORED
        for name, work, operations in SMALL:
            each(name, work, stored, operations)
            stored += operations if work.startswith("put") else 0
            if work == "import":
                disk = {side: bench.disk_use(side) / STORED for side in sides}
        for name, _, count in LARGE:
            bench.clear()
            each("put, " + name, "put", 0, count, large[name])
            each("get, " + name, "get", count, 4 * count, large[name])
    rows = []
    for name, sides in times.items():
        ours, *others = (statistics.median(sides[side]) for side in bench.drivers)
        rows.append([name, duration(ours)] + ["%s (%.2f)" % (duration(other), other / ours) for other in others])
    rows.append(["disk use for each record"] + ["%d bytes" % disk[side] for side in ("ours", "sqlcipher", "aegis")] + ["", ""])
    table(["work", "secstore", "SQLCipher", "AEGIS", "bare system calls", "with cipher and locks"], rows)


def alone(bench):
    """What SQLCipher has no counterpart of."""
    rows = []
    for name, size, count in LARGE:
        documents = workload.write_documents(bench.scratch / "large.jsonl", size, 1)
        for verb, work in [("sealing", "seal"), ("opening", "unseal")]:
            rows.append(["%s %s" % (verb, name), duration(bench.measure("ours", work, 0, count, documents)[0])])
    bench.clear()
    bench.measure("ours", "import", 0, STORED)
    table(["work", "secstore"], rows + [
        [name, duration(statistics.median(bench.measure("ours", work, STORED, operations)[0] for _ in range(bench.rounds)))]
        for name, work, operations in OURS_ONLY
    ])


def process(bench):
    """One record fetched by a whole process, against Debian's `sqlcipher` shell; then index against scan."""
    count = 100_000
    bench.clear()
    bench.measure("ours", "import", 0, count)
    key = workload.key(count // 2)
    query = "PRAGMA key = \"x'%s'\"; SELECT value FROM records WHERE key = '%s';" % ("01" * 32, key)
    commands = {
        "`secstore get`": bench.command("get", key),
        "`secstore get --read-only`": bench.command("--read-only", "get", key),
        "`sqlcipher` shell": ["sqlcipher", bench.scratch / "shell.db", query],
    }
    # Debian's shell may be of an older SQLCipher, so it writes its own database.
    subprocess.run(["sqlcipher", bench.scratch / "shell.db"], check=True, stdout=subprocess.DEVNULL, input=b"\n".join(
        [query.split("SELECT")[0].encode(), b"CREATE TABLE records (key TEXT PRIMARY KEY, value BLOB); BEGIN;"]
        + [b"INSERT INTO records VALUES ('%s', zeroblob(2000));" % workload.key(index).encode() for index in range(count)]
        + [b"COMMIT;"]))
    os.sync()
    times = defaultdict(list)
    for _ in range(20 * bench.rounds):
        for name, command in commands.items():
            times[name].append(run(command)[0])
    rows = [[name, duration(statistics.median(seconds))] for name, seconds in times.items()]
    for name, work in [("`find` of one match, by scan", "find"), ("`find` of one match, by index", "find-indexed")]:
        rows.append([name, duration(bench.measure("ours", work, count, 3 if work == "find" else 1_000)[0])])
    table(["among 100,000 records", "time"], rows)


def scale(bench):
    """The same work on a small store and a large one. Long work runs once."""
    columns = []
    recipient = subprocess.run(["age-keygen"], check=True, capture_output=True, text=True).stderr.split()[-1]
    for count in (10_000, 1_000_000):
        bench.clear()
        column = {}

        def whole(name, seconds, memory):
            column[name + ", each record"] = "%s, %d MiB" % (duration(seconds), memory)

        whole("import", *bench.measure("ours", "import", 0, count))
        stored = count
        for name, work, operations in [("open, look up and close", "open", 200), ("random get", "get", 200_000),
                                       ("list ten keys", "list", 50_000), ("durable put, new key", "put", 2_000)]:
            seconds = []
            for _ in range(bench.rounds):
                seconds.append(bench.measure("ours", work, stored, operations)[0])
                stored += operations if work == "put" else 0
            column[name] = duration(statistics.median(seconds))
        for work in ("verify", "rotate"):
            whole(work, *bench.measure("ours", work, stored, stored))
        for name, arguments in [("export", []), ("backup", ["-", "--recipient", recipient])]:
            seconds, memory, _ = run(bench.command(name, *arguments))
            whole(name, seconds / stored, memory)
        columns.append(column)
    table(["work", "10,000 records", "1,000,000 records"], [[name] + [column[name] for column in columns] for name in columns[0]])


def main():
    parts = {part.__name__: part for part in (compare, alone, process, scale)}
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("--products", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--directory", default="/var/tmp", help="a directory on the disk to measure")
    parser.add_argument("part", nargs="*", help="any of %s; by default all" % ", ".join(parts))
    options = parser.parse_args()
    if not set(options.part) <= set(parts):
        parser.error("the parts are " + ", ".join(parts))
    with tempfile.TemporaryDirectory(prefix="secstore-benchmark-", dir=options.directory) as scratch:
        bench = Bench(options.products, Path(scratch), options.rounds)
        for name in options.part or parts:
            parts[name](bench)


if __name__ == "__main__":
    main()
