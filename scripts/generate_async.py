#!/usr/bin/env python3
"""Writes the async twin of each public blocking call, into one file a module.

A twin has the call's signature and summary, and runs the call on a thread of the
library's own. A call that has an async twin written by hand gets none from here.

The sources are read as `swift format` lays them out: types start in the first
column, and their members are indented by two spaces.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, takewhile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OUTPUT_NAME = "AsyncTwins.generated.swift"

# The types whose public throwing calls block, by module.
TYPES = {
    "SecureStorage": ["RecordStore", "SecureStore"],
    "Profiles": ["Accounts", "AppLock", "Session"],
    "Sync": ["Replicator"],
}

# These were released without a twin. Async code calls them without `await`, and
# would stop compiling if they had one.
WITHOUT_TWIN = {
    "Accounts.records(of:granting:)",
    "AppLock.suspend(during:)",
    "SecureStore.inMemory(options:)",
}

HEADER = """\
// Made by scripts/generate_async.py. Do not edit: change the blocking call, and run it again.
// Each call runs its blocking twin, which has the full description, on a thread of the library.

import FoundationEssentials
"""

TYPE_BLOCK = re.compile(
    r"^(?:[\w@]+ )*?(?:extension|class|struct) (?P<name>[\w.]+)[^{]*\{\n(?P<body>.*?)^\}",
    re.MULTILINE | re.DOTALL,
)
FUNCTION_START = re.compile(
    r"(?P<docs>(?:^  ///.*\n)*)(?P<attributes>(?:^  @.*\n)*)"
    r"^  (?P<modifiers>(?:@\w+ )*public (?:[\w()]+ )*?)func (?P<name>\w+)(?P<generics><[^(]*>)?\(",
    re.MULTILINE,
)
TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|->|.', re.DOTALL)


@dataclass(frozen=True)
class Parameter:
    label: str
    name: str
    type: str
    default: str

    @property
    def declaration(self) -> str:
        """As the twin declares it. A closure has to be able to go to another thread."""
        names = self.name if self.label == self.name else f"{self.label} {self.name}"
        type_ = f"@escaping @Sendable {self.bare_type}" if self.is_closure else self.type
        return f"{names}: {type_}" + (f" = {self.default}" if self.default else "")

    @property
    def argument(self) -> str:
        return self.name if self.label == "_" else f"{self.label}: {self.name}"

    @property
    def bare_type(self) -> str:
        return re.sub(r"^(@escaping |@Sendable )+", "", self.type)

    @property
    def is_closure(self) -> bool:
        return any(token == "->" for _, token in outer_tokens(self.type))


@dataclass(frozen=True)
class Function:
    owner: str
    summary: list[str]
    attributes: str
    modifiers: str
    name: str
    generics: str
    parameters: list[Parameter]
    effects: list[str]
    result: str

    @property
    def full_name(self) -> str:
        labels = "".join(f"{parameter.label}:" for parameter in self.parameters)
        return f"{self.owner}.{self.name}({labels})"

    @property
    def overload(self) -> tuple[str, ...]:
        """What a call and its twin have in common, and no other call has."""
        return (self.full_name, *(parameter.bare_type for parameter in self.parameters))


def outer_tokens(text: str) -> Iterator[tuple[int, str]]:
    """The tokens outside strings and brackets, and an unmatched closing one, with offsets."""
    depth = 0
    for match in TOKEN.finditer(text):
        token = match[0]
        if depth == 0:
            yield match.start(), token
        depth += (token in ("(", "[", "{", "<")) - (token in (")", "]", "}", ">"))


def parse_parameters(text: str) -> list[Parameter]:
    commas = [offset for offset, token in outer_tokens(text) if token == ","]
    parameters = []
    for start, end in zip([-1, *commas], [*commas, len(text)], strict=True):
        if declaration := " ".join(text[start + 1 : end].split()):
            names, _, rest = declaration.partition(": ")
            type_, _, default = rest.partition(" = ")
            parameters.append(Parameter(names.split()[0], names.split()[-1], type_, default))
    return parameters


def parse_functions(source: str) -> Iterator[Function]:
    """The public functions of the file's top-level types."""
    for block in TYPE_BLOCK.finditer(source):
        for start in FUNCTION_START.finditer(block["body"]):
            rest = block["body"][start.end() :]
            end = next(offset for offset, token in outer_tokens(rest) if token == ")")
            effects, _, result = rest[end + 1 : rest.index("{", end)].partition("->")
            docs = [line.strip() for line in start["docs"].splitlines()]
            yield Function(
                owner=block["name"],
                summary=list(takewhile(is_summary_line, docs)),
                attributes=start["attributes"],
                modifiers=start["modifiers"],
                name=start["name"],
                generics=start["generics"] or "",
                parameters=parse_parameters(rest[:end]),
                effects=effects.split(),
                result=" ".join(result.split()),
            )


def is_summary_line(line: str) -> bool:
    return line != "///" and not line.startswith(("/// - ", "/// ```"))


def calls_needing_twins(module: str) -> list[Function]:
    functions = [
        function
        for path in sorted((ROOT / "Sources" / module).rglob("*.swift"))
        if path.name != OUTPUT_NAME
        for function in parse_functions(path.read_text(encoding="utf-8"))
        if any(function.owner in types for types in TYPES.values())
    ]
    by_hand = {function.overload for function in functions if "async" in function.effects}
    calls = [
        function
        for function in functions
        if function.effects[:1] == ["throws"]
        and function.overload not in by_hand
        and function.full_name not in WITHOUT_TWIN
    ]
    # Sorted by name, so that moving a call to another file changes nothing here.
    return sorted(calls, key=lambda function: function.overload)


def twin(call: Function) -> str:
    types = [call.result, *(parameter.type for parameter in call.parameters)]
    if call.generics or any(re.search(r"\b(some|inout) |\.\.\.", type_) for type_ in types):
        sys.exit(f"{call.full_name} is generic, variadic or inout. Write its async twin by hand.")
    declarations = ", ".join(parameter.declaration for parameter in call.parameters)
    arguments = ", ".join(parameter.argument for parameter in call.parameters)
    result = f" -> {call.result}" if call.result else ""
    return (
        "".join(f"  {line}\n" for line in call.summary)
        + call.attributes
        + f"  {call.modifiers}func {call.name}({declarations}) async throws{result} {{\n"
        + f"    try await offload {{ try self.{call.name}({arguments}) }}\n"
        + "  }\n"
    )


def generated_source(module: str) -> str:
    source = HEADER
    for owner, calls in groupby(calls_needing_twins(module), key=lambda call: call.owner):
        source += f"\nextension {owner} {{\n" + "\n".join(map(twin, calls)) + "}\n"
    formatter = ["swift", "format", "--configuration", str(ROOT / ".swift-format"), "-"]
    return subprocess.check_output(formatter, input=source, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail if out of date")
    only_checks = parser.parse_args().check
    for module in TYPES:
        path = ROOT / "Sources" / module / OUTPUT_NAME
        source = generated_source(module)
        if path.exists() and path.read_text(encoding="utf-8") == source:
            continue
        if only_checks:
            sys.exit(f"{path.relative_to(ROOT)} is out of date. Run scripts/generate_async.py.")
        path.write_text(source, encoding="utf-8")


if __name__ == "__main__":
    main()
