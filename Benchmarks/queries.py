"""Measures queries beside SQLCipher, as Markdown. `scripts/benchmark queries` calls it."""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import sqlcipher3  # type: ignore[import-not-found]

READINGS_OF_A_CHILD: int = 5_000
RARE_NOTES: int = 20
WORDS: str = "slept well ate little calm after a long walk upset by the loud bus"
STEPS: list[str] = ["load", "index", "measure", "scan"]
# The name, the work and how many rounds one run has.
INDEXED: list[tuple[str, str, int]] = [
    ("one child's latest 50", "first-page", 1_000),
    ("the hundredth page of 50", "hundredth-page", 1_000),
    ("count of one child's 5,000", "count", 100),
    ("a word that 20 notes have", "word", 1_000),
]
CHILD: str = "json_extract(value, '$.child')"
AT: str = "json_extract(value, '$.at')"


def readings(count: int) -> Iterator[tuple[str, str]]:
    """The children take turns, so that one child's records lie far apart."""
    chance = random.Random(1)
    for index in range(count):
        is_rare = index % (count // RARE_NOTES) == 0
        reading = {
            "child": f"child-{index % (count // READINGS_OF_A_CHILD)}",
            "at": 700_000_000 + 60 * index,
            "score": chance.randrange(100),
            "note": " ".join(chance.choices(WORDS.split(), k=4) + ["seizure"] * is_rare),
        }
        yield (
            f"reading/{index * 2654435761 % 2**32:08x}",
            json.dumps(reading, separators=(",", ":")),
        )


class Bench:
    def __init__(self, driver: Path, directory: Path, count: int) -> None:
        self.driver = driver
        self.directory = directory / str(count)
        self.count = count
        self.children = count // READINGS_OF_A_CHILD
        self.directory.mkdir(parents=True, exist_ok=True)
        self.database: Any = sqlcipher3.connect(self.directory / "records.db", isolation_level=None)
        self.database.execute(f"PRAGMA key = \"x'{'01' * 32}'\"")
        self.database.execute("PRAGMA journal_mode = WAL")

    def load(self) -> None:
        with (self.directory / "readings.jsonl").open("w") as file:
            file.writelines(
                f'{{"key":"{key}","value":{value}}}\n' for key, value in readings(self.count)
            )
        self.ours("load", 1)
        self.database.execute("CREATE TABLE records (key TEXT PRIMARY KEY, value TEXT)")
        self.database.execute("BEGIN")
        self.database.executemany("INSERT INTO records VALUES (?, ?)", readings(self.count))
        self.database.execute("COMMIT")

    def index(self) -> None:
        self.ours("index", 1)
        self.database.executescript(
            f"""CREATE INDEX timeline ON records ({CHILD}, {AT});
            CREATE VIRTUAL TABLE notes USING fts5(note, content='');
            INSERT INTO notes (rowid, note)
                SELECT rowid, json_extract(value, '$.note') FROM records;
            PRAGMA wal_checkpoint(TRUNCATE);"""
        )

    def command(self, work: str, rounds: int, children: int) -> list[str]:
        return [str(self.driver), "query", work, str(self.directory), str(children), str(rounds)]

    def ours(self, work: str, rounds: int) -> tuple[float, int]:
        seconds, found = subprocess.check_output(
            self.command(work, rounds, min(self.children, 20))
        ).split()
        return float(seconds), int(found)

    def theirs(self, work: str, rounds: int) -> tuple[float, int]:
        children = min(self.children, 20)
        one_round = self.their_round(work, children)
        start = time.perf_counter()
        found = [one_round(f"child-{number % children}") for number in range(rounds)]
        return (time.perf_counter() - start) / rounds, found[0]

    def their_round(self, work: str, children: int) -> Callable[[str], int]:
        def rows(sql: str, *values: object) -> list[Any]:
            return list(self.database.execute(sql, values))

        select = "SELECT key, value FROM records WHERE"
        page = f"{select} {CHILD} = ? AND {AT} < ? ORDER BY {AT} DESC LIMIT 50"
        last = f"SELECT {AT} FROM records WHERE {CHILD} = ? ORDER BY {AT} DESC LIMIT 1 OFFSET 4949"
        word = f"{select} rowid IN (SELECT rowid FROM notes('seizure*')) ORDER BY key"
        scan = "SELECT count(*) FROM records WHERE json_extract(value, '$.score') > 98"
        cursors = {
            f"child-{number}": rows(last, f"child-{number}")[0][0] for number in range(children)
        }
        rounds: dict[str, Callable[[str], int]] = {
            "first-page": lambda child: len(rows(page, child, 2**62)),
            "hundredth-page": lambda child: len(rows(page, child, cursors[child])),
            "count": lambda child: rows(f"SELECT count(*) FROM records WHERE {CHILD} = ?", child)[
                0
            ][0],
            "word": lambda _: len(rows(word)),
            "scan": lambda _: rows(scan)[0][0],
        }
        return rounds[work]

    def records_opened(self, work: str) -> int:
        """What a second round adds to the opens of one, which leaves the set-up out."""
        trace = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=openat"]
        counts = [
            subprocess.run(
                trace + self.command(work, rounds, 1), capture_output=True, check=True
            ).stderr.count(b'.enc"')
            for rounds in (1, 2)
        ]
        return counts[1] - counts[0]

    def report(self, name: str, work: str, rounds: int, runs: int) -> None:
        results = [(self.ours(work, rounds), self.theirs(work, rounds)) for _ in range(runs)]
        if any(ours[1] != theirs[1] for ours, theirs in results):
            sys.exit(f"The two stores disagree on {name}.")
        ours, theirs = (statistics.median(result[side][0] for result in results) for side in (0, 1))
        opened = "all" if work == "scan" else self.records_opened(work)
        print(
            f"| {name} | {self.count:,} | {opened} | {ours * 1e3:.3f} ms | {theirs * 1e3:.3f} ms |",
            flush=True,
        )

    def measure(self) -> None:
        for name, work, rounds in INDEXED:
            self.report(name, work, rounds, runs=5)

    def scan(self) -> None:
        self.report("count by scan", "scan", rounds=1, runs=3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--products", type=Path, required=True, help="the directory of the release build"
    )
    parser.add_argument(
        "--records", type=int, nargs="+", default=[10_000, 1_000_000], help="multiples of 5,000"
    )
    parser.add_argument(
        "--keep", type=Path, help="a directory for the stores, so that steps can run apart"
    )
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    arguments = parser.parse_args()
    if any(count <= 0 or count % READINGS_OF_A_CHILD for count in arguments.records):
        parser.error("--records takes multiples of 5,000")
    print(
        "| query | among | records opened | secstore | SQLCipher |\n| --- | --- | --- | --- | --- |"
    )
    with tempfile.TemporaryDirectory() as scratch:
        for count in arguments.records:
            bench = Bench(
                arguments.products / "BenchmarkDriver", arguments.keep or Path(scratch), count
            )
            for step in arguments.steps:
                getattr(bench, step)()


if __name__ == "__main__":
    main()
