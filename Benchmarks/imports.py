"""Measures an import's time and peak memory, as Markdown. `scripts/benchmark imports` calls it."""

import argparse
import gzip
import json
import os
import subprocess
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

COLUMNS: list[str] = ["id", "name", "born", "weight"]
SPREADSHEET: str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONSHIPS: str = "http://schemas.openxmlformats.org/package/2006/relationships"
OFFICE: str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def rows(count: int) -> Iterator[list[str]]:
    """The ids are distinct, and scattered over the key space."""
    for index in range(count):
        yield [
            f"p{index * 2654435761 % 2**32:08x}",
            f"Pupil {index}",
            f"{1 + index % 28:02}.{1 + index % 12:02}.{2005 + index % 15}",
            f"{20 + index % 50},{index % 10}",
        ]


def documents(count: int) -> Iterator[str]:
    return (json.dumps(dict(zip(COLUMNS, row, strict=True))) for row in rows(count))


def write_gzip(path: Path, count: int) -> None:
    with gzip.open(path, "wt") as file:
        file.writelines(document + "\n" for document in documents(count))


def write_bundle(path: Path, count: int) -> None:
    entries = ",".join(f'{{"resource":{document}}}' for document in documents(count))
    path.write_text(f'{{"resourceType":"Bundle","entry":[{entries}]}}')


def write_csv(path: Path, count: int) -> None:
    path.write_text("".join(";".join(row) + "\n" for row in [COLUMNS, *rows(count)]))


def write_changed_csv(path: Path, count: int) -> None:
    """Every tenth row has another name."""
    write_csv(path, count)
    path.write_text(path.read_text().replace("0;", "0 B;"))


def write_workbook(path: Path, count: int) -> None:
    """Every cell is a shared string, as Excel writes text."""
    strings: dict[str, int] = {}

    def cell(text: str) -> str:
        return f'<c t="s"><v>{strings.setdefault(text, len(strings))}</v></c>'

    def links(**targets: str) -> str:
        items = "".join(
            f'<Relationship Id="{kind}" Type="{OFFICE}/{kind}" Target="{target}"/>'
            for kind, target in targets.items()
        )
        return f'<Relationships xmlns="{RELATIONSHIPS}">{items}</Relationships>'

    sheet = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in [COLUMNS, *rows(count)])
    shared = "".join(f"<si><t>{text}</t></si>" for text in strings)
    parts = {
        "_rels/.rels": links(officeDocument="xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": links(
            worksheet="worksheets/sheet1.xml", sharedStrings="sharedStrings.xml"
        ),
        "xl/workbook.xml": f'<workbook xmlns="{SPREADSHEET}" xmlns:r="{OFFICE}"><sheets>'
        '<sheet name="Pupils" sheetId="1" r:id="worksheet"/></sheets></workbook>',
        "xl/worksheets/sheet1.xml": f'<worksheet xmlns="{SPREADSHEET}">'
        f"<sheetData>{sheet}</sheetData></worksheet>",
        "xl/sharedStrings.xml": f'<sst xmlns="{SPREADSHEET}">{shared}</sst>',
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


# The name, the input, the flags and the store. The update works on what the import before it left.
FORMS: list[tuple[str, Callable[[Path, int], None], list[str], str]] = [
    ("gzip JSON Lines", write_gzip, [], "gzip"),
    ("a Bundle, `--each`", write_bundle, ["--each", "entry.resource"], "bundle"),
    ("`.xlsx`", write_workbook, [], "workbook"),
    ("CSV, `--types`", write_csv, ["--types"], "table"),
    ("CSV, `--types --update`", write_changed_csv, ["--types", "--update"], "table"),
]


def run(command: list[str | Path]) -> str:
    """What the command said on stderr."""
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise SystemExit(result.stderr)
    return result.stderr


def measure(secstore: Path, place: Path, arguments: list[str | Path], count: int) -> str:
    """GNU time takes the peak, since a child of this process would start from this one's."""
    command: list[str | Path] = [secstore, "--store", place / "store", "--key-file", place / "key"]
    if not place.exists():
        place.mkdir()
        run([*command, "init"])
    os.sync()
    timed: list[str | Path] = ["time", "--format=%e %M", "--output", place / "usage", *command]
    summary = run([*timed, "import", *arguments])
    if f"{count:,}" not in summary:
        raise SystemExit(f"Not {count:,} records: {summary}")
    seconds, kibibytes = (place / "usage").read_text().split()
    return f"{float(seconds):.1f} s, {int(kibibytes) / 1024:.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark imports", description=__doc__)
    parser.add_argument("--products", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rows", type=int, nargs="+", default=[30_000, 300_000])
    parser.add_argument("--directory", default="/var/tmp", help="one on the disk to measure")
    options = parser.parse_args()
    print("| input |", " | ".join(f"{count:,} rows" for count in options.rows), "|")
    print("| --- " * (1 + len(options.rows)) + "|")
    # Nothing is removed before the end, since that would slow the next import's new files.
    with tempfile.TemporaryDirectory(prefix="secstore-benchmark-", dir=options.directory) as path:
        source = Path(path, "input")
        for name, write, flags, store in FORMS:
            cells = []
            for count in options.rows:
                write(source, count)
                place = Path(path, f"{store}-{count}")
                arguments: list[str | Path] = [source, "--key", "pupil/{id}", *flags]
                cells.append(measure(options.products / "secstore", place, arguments, count))
            print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
