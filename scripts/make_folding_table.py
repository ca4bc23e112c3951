"""Prints Sources/Formats/Text/FoldingTable.swift from the Unicode 14.0 data of Python 3.11.

Word indexes hold folded text, so the table is part of the store's format and must never change.
"""

import sys
import textwrap
import unicodedata

UNICODE_VERSION: str = "14.0.0"

# Combining accents, Hebrew and Arabic vowel marks, and characters that only steer the layout.
IGNORED: list[range] = [
    range(0x00AD, 0x00AE),
    range(0x0300, 0x0370),
    range(0x0591, 0x05BE),
    range(0x05BF, 0x05C0),
    range(0x05C1, 0x05C3),
    range(0x064B, 0x0660),
    range(0x0670, 0x0671),
    range(0x1AB0, 0x1ACF),
    range(0x1DC0, 0x1E00),
    range(0x200C, 0x2010),
    range(0x20D0, 0x20F1),
    range(0xFE00, 0xFE10),
    range(0xFE20, 0xFE30),
    range(0xFEFF, 0xFF00),
]
# Spaces, Latin ligatures and digraphs, and full-width ASCII.
COMPATIBLE: list[range] = [
    range(0x00A0, 0x00A1),
    range(0x0132, 0x0134),
    range(0x01C4, 0x01CD),
    range(0x01F1, 0x01F4),
    range(0x2000, 0x200B),
    range(0x202F, 0x2030),
    range(0x3000, 0x3001),
    range(0xFB00, 0xFB07),
    range(0xFF01, 0xFF5F),
]
# Unicode does not decompose these, but people type them as plain letters.
PLAIN: dict[str, str] = {
    "\u00e6": "ae",
    "\u00f0": "d",
    "\u00f8": "o",
    "\u00fe": "th",
    "\u0111": "d",
    "\u0127": "h",
    "\u0131": "i",
    "\u0142": "l",
    "\u0153": "oe",
    "\u0167": "t",
    "\u02bc": "'",
    "\u2018": "'",
    "\u2019": "'",
    "\u2010": "-",
    "\u2011": "-",
}
HANGUL_SYLLABLES: range = range(0xAC00, 0xD7A4)


def is_in(ranges: list[range], code: int) -> bool:
    return any(code in codes for codes in ranges)


def fold(code: int) -> str:
    text = unicodedata.normalize("NFKD" if is_in(COMPATIBLE, code) else "NFD", chr(code))
    # The accents go first, since case folding would turn the Greek iota subscript into a letter.
    text = "".join(part for part in text if not is_in(IGNORED, ord(part)))
    return "".join(PLAIN.get(part, part) for part in text.casefold())


def mappings() -> list[str]:
    entries = []
    for code in range(0x80, 0x30000):
        if code not in HANGUL_SYLLABLES and (folded := fold(code)) != chr(code):
            entries.append(":".join(f"{part:x}" for part in [code, *map(ord, folded)]))
    return entries


def separators() -> list[str]:
    runs: list[list[int]] = []
    for code in range(0x80, 0x30000):
        category = unicodedata.category(chr(code))
        if category[0] not in "PSZ" and category not in ("Cc", "Cf"):
            continue
        if runs and runs[-1][1] == code - 1:
            runs[-1][1] = code
        else:
            runs.append([code, code])
    return [f"{first:x}:{last:x}" for first, last in runs]


def literal(entries: list[str]) -> str:
    lines = textwrap.fill(" ".join(entries), 110, initial_indent="    ", subsequent_indent="    ")
    return f'"""\n{lines}\n    """'


def main() -> None:
    if unicodedata.unidata_version != UNICODE_VERSION:
        sys.exit(f"This needs a Python with Unicode {UNICODE_VERSION}, such as 3.11.")
    print("// Written by scripts/make_folding_table.py from the Unicode Character Database 14.0.")
    print("// Word indexes hold folded text, so this is part of the format and must never change.")
    print("enum FoldingTable {")
    print("  /// Each entry is a code point and then those that it folds to, in hexadecimal.")
    print(f"  static let mappings: String = {literal(mappings())}\n")
    print("  /// Each entry is the first and last of a run of punctuation, symbols or spaces.")
    print(f"  static let separators: String = {literal(separators())}")
    print("}")


if __name__ == "__main__":
    main()
