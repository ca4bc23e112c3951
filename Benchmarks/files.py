"""Measures a large stored file beside age, as Markdown. `scripts/benchmark files` calls it."""

import argparse
import filecmp
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

# The steps of one round. Both programs have their output on the disk when the time ends.
STEPS: dict[str, str] = {
    "secstore in": '"$SECSTORE" file put video input',
    "age in": 'age -r "$(age-keygen -y identity)" -o sealed input && sync sealed',
    "secstore out": '"$SECSTORE" file get video -o output',
    "age out": "age -d -i identity -o output sealed && sync output",
}


def run(script: str, place: Path, secstore: Path) -> tuple[float, float]:
    """The seconds and the peak MiB, by GNU time."""
    environment = os.environ | {
        "SECSTORE": str(secstore.resolve()),
        "SECSTORE_DIR": str(place / "store"),
        "SECSTORE_KEY_FILE": str(place / "keys/key"),
    }
    os.sync()
    command = ["time", "--format=%e %M", "--output", "usage", "sh", "-c", script]
    result = subprocess.run(command, cwd=place, env=environment, capture_output=True, check=False)
    if result.returncode != 0:
        raise SystemExit(result.stderr.decode())
    seconds, kibibytes = (place / "usage").read_text().split()
    return float(seconds), int(kibibytes) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark files", description=__doc__)
    parser.add_argument("--products", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--bytes", type=int, default=2_000_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--directory", default="/var/tmp", help="one on the disk to measure")
    options = parser.parse_args()
    secstore = options.products / "secstore"
    results: dict[str, list[tuple[float, float]]] = {name: [] for name in STEPS}
    with tempfile.TemporaryDirectory(prefix="secstore-benchmark-", dir=options.directory) as path:
        place = Path(path)
        run("age-keygen -o identity", place, secstore)
        run(f"head -c {options.bytes} /dev/urandom > input", place, secstore)
        for _ in range(options.rounds):
            run('rm -rf store keys sealed && "$SECSTORE" init', place, secstore)
            for name, script in STEPS.items():
                # A virtual machine is slow to touch memory and disk blocks that have lain free.
                # Without this, only the step after a removal would find some that were just in use.
                run("cat input > scratch && sync scratch && rm scratch", place, secstore)
                results[name].append(run(script, place, secstore))
                if name.endswith("out"):
                    if not filecmp.cmp(place / "input", place / "output", shallow=False):
                        raise SystemExit(f"{name} gave other bytes.")
                    (place / "output").unlink()
    print("| work | median | fastest to slowest | peak memory |\n| --- | --- | --- | --- |")
    for name, rounds in results.items():
        times, peak = sorted(seconds for seconds, _ in rounds), max(peak for _, peak in rounds)
        spread = f"{times[0]:.1f} to {times[-1]:.1f} s"
        print(f"| {name} | {statistics.median(times):.1f} s | {spread} | {peak:.0f} MiB |")


if __name__ == "__main__":
    main()
