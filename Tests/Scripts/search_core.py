"""Reads lines of `HEX NAME`, and prints each NAME whose bytes are in the core image that is the argument."""

import sys

STEP = 1 << 16

# Nearly all of an image is blank. One zero piece stands for each run of them.
pieces = []
with open(sys.argv[1], "rb") as core:
    blank = bytes(STEP)
    while piece := core.read(STEP):
        if piece != blank or pieces[-1] != blank:
            pieces.append(piece)
image = b"".join(pieces)

for line in sys.stdin:
    needle, name = line.strip().split(" ", 1)
    if bytes.fromhex(needle) in image:
        print(name)
