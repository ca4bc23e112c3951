#!/usr/bin/env python3
"""Removes the `package` declarations from API baselines, since no other program can use them."""

import json
import sys
from pathlib import Path
from typing import Any


def keep_public(node: dict[str, Any]) -> None:
    for part in ("children", "accessors"):
        if part in node:
            node[part] = [child for child in node[part] if not child.get("isInternal")]
            for child in node[part]:
                keep_public(child)


def main(paths: list[str]) -> None:
    for path in map(Path, paths):
        baseline = json.loads(path.read_text())
        keep_public(baseline["ABIRoot"])
        path.write_text(json.dumps(baseline))


if __name__ == "__main__":
    main(sys.argv[1:])
