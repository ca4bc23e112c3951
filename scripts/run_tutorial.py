#!/usr/bin/env python3
"""Follows a tutorial in the current directory, and fails where the page is wrong.

Usage: run_tutorial.py PAGE

- In a `console` block, a line that starts with `$ ` is a command, and a backslash continues it.
  The lines below it are its stdout and stderr. `…` stands for any text within a line, and alone
  on a line for any number of lines.
- A command must succeed, unless the next one is `echo $?`.
- Any other block is added to the file that the line before it names, as in "Save as `FILE`:".

All commands run in one bash, without a terminal.
"""

import re
import secrets
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
FILE_NAME = re.compile(r"`([^`\s]+)`:\s*\Z")


class TutorialError(Exception):
    pass


@dataclass(frozen=True)
class Step:
    line: int
    command: str
    output: str = ""


def parse(page: str) -> list[Step]:
    def line_at(offset: int) -> int:
        return page.count("\n", 0, offset) + 1

    steps = []
    for block in BLOCK.finditer(page):
        language, body = block.groups()
        line = line_at(block.start())
        if language == "console" and body.startswith("$ "):
            for found in COMMAND.finditer(body):
                steps.append(Step(line_at(block.start(2) + found.start()), found[1], found[2]))
        elif language != "console" and (name := FILE_NAME.search(page, 0, block.start())):
            steps.append(Step(line, f"printf %s {shlex.quote(body)} >>{shlex.quote(name[1])}"))
        else:
            raise TutorialError(f"{line}: This block has neither a command nor a file name.")
    if not steps:
        raise TutorialError("1: The page has nothing to run.")
    return steps


def matches(expected: str, actual: str) -> bool:
    pattern = "".join(
        r"(?:.*\n)*" if line == "…" else ".*".join(map(re.escape, line.split("…"))) + r"\n"
        for line in expected.splitlines()
    )
    lines = "".join(line.rstrip() + "\n" for line in actual.splitlines())
    return re.fullmatch(pattern, lines) is not None


def follow(steps: list[Step]) -> None:
    mark = secrets.token_hex(16)
    script = ["set -o pipefail", f'end_step() {{ printf "{mark}%d;" "$1"; return "$1"; }}']
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        may_fail = following is not None and following.command == "echo $?"
        script += [step.command, "end_step $?" if may_fail else "end_step $? || exit"]
    shell = subprocess.run(
        ["bash", "-c", "\n".join(script)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
        check=False,
    )
    *outputs, rest = re.split(rf"{mark}\d+;", shell.stdout)
    for number, step in enumerate(steps):
        where = f"{step.line}: {step.command}"
        if number == len(outputs):
            raise TutorialError(f"{where}\nThe shell ended here:\n{rest}")
        output = outputs[number]
        if shell.returncode != 0 and number == len(outputs) - 1 and not rest:
            raise TutorialError(f"{where}\nIt exited with {shell.returncode}:\n{output}")
        if not matches(step.output, output):
            raise TutorialError(f"{where}\nThe page has:\n{step.output}It printed:\n{output}")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    page = Path(sys.argv[1])
    try:
        follow(parse(page.read_text(encoding="utf-8")))
    except TutorialError as error:
        sys.exit(f"{page}:{error}")
    print(f"{page.name} works.")


if __name__ == "__main__":
    main()
