"""Measures `secstore serve` through the Python package, with every read logged."""

import argparse
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "Clients/Python/src"))

import secstore

RECORDS = 20_000
EMAIL, PASSWORD = "ada@example.org", "Analytical-Engine-1843"
DOCUMENT = {f"field{number}": "x" * 88 for number in range(20)}


def rate(count, work):
    """Calls a second: the median of five runs."""
    rates = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        rates.append(count / (time.perf_counter() - start))
    return f"{statistics.median(rates):,.0f}"


def measure(name, store):
    keys = [f"record/{number:06}" for number in range(RECORDS)]
    for start in range(0, RECORDS, 2000):
        with store.batch() as batch:
            for key in keys[start : start + 2000]:
                batch[key] = DOCUMENT
    random.Random(1).shuffle(keys)
    few = keys[:1000]
    rates = [
        rate(len(keys), lambda: store.get_many(keys)),
        rate(len(few), lambda: [store[key] for key in few]),
        rate(len(few), lambda: [store.put(key, DOCUMENT) for key in few]),
    ]
    print(f"| {name} | {' | '.join(rates)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--products", type=Path, required=True)
    products = parser.parse_args().products
    binary = products / "secstore"
    print("| calls a second | pipelined gets | gets, one at a time | puts, one at a time |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=products) as directory:
        store, key_file, socket = (Path(directory, name) for name in ["store", "key", "socket"])
        command = [binary, "--json", "--store", store, "--key-file", key_file]
        subprocess.check_output([*command, "init"])
        register = ["user", "add", EMAIL, "--name", "Ada", "--password-file", "-"]
        subprocess.check_output([*command, *register], input=PASSWORD.encode())
        with secstore.open(store, key_file=key_file, command=binary, timeout=60) as opened:
            measure("stdin and stdout", opened)
        serve = [*command, "serve", "--socket", socket]
        with subprocess.Popen(serve, stdout=subprocess.PIPE) as server:
            try:
                server.stdout.readline()
                with secstore.connect(socket, EMAIL, PASSWORD, timeout=60) as connected:
                    measure("socket, in a session", connected)
            finally:
                server.terminate()


main()
