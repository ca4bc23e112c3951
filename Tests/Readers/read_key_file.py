"""Reads a key file by docs/formats/key-file.md alone, and prints its master keys as JSON.

Usage: read_key_file.py KEY_FILE [PASSPHRASE_FILE]

PASSPHRASE_FILE holds the passphrase of the first passphrase slot, or the code of any recovery slot.
"""

import hashlib
import io
import json
import re
import struct
import sys
import unicodedata
import uuid

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from nacl.public import PrivateKey, SealedBox
from nacl.pwhash import argon2id


def field(stream, layout):
    return struct.unpack(">" + layout, stream.read(struct.calcsize(">" + layout)))


def counted(stream):
    return stream.read(*field(stream, "I"))


def open_box(key, box, associated_data=None):
    return AESGCM(key).decrypt(box[:12], box[12:], associated_data)


def unwrap(wrapped, passphrase):
    passes, kibibytes, salt, box = struct.unpack(">II16s60s", wrapped)
    secret = unicodedata.normalize("NFKC", passphrase).encode()
    return open_box(argon2id.kdf(32, secret, salt, opslimit=passes, memlimit=kibibytes * 1024), box)


def recovery_code(typed):
    """The code as it was printed, or None if the text is none."""
    characters = re.sub("[^!-~]|-", "", typed).upper().translate(str.maketrans("OILU", "011V"))
    if re.fullmatch("[0-9A-HJKMNP-TV-Z]{32}", characters):
        return "-".join(re.findall("....", characters)).encode()
    return None


def open_slot(slots, passphrase):
    """Returns the slot's position and its private half."""
    code = passphrase and recovery_code(unicodedata.normalize("NFKC", passphrase))
    for index, (kind, wrapped, _) in enumerate(slots):
        if code and kind == b"recovery":
            key = HKDF(SHA256(), 32, wrapped[:16], b"secstore/1/slot/recovery").derive(code)
            try:
                return index, open_box(key, wrapped[16:])
            except InvalidTag:
                continue
    wanted = b"file" if passphrase is None else b"passphrase"
    index = [kind for kind, _, _ in slots].index(wanted)
    wrapped = slots[index][1]
    return index, wrapped if passphrase is None else unwrap(wrapped, passphrase)


def read_key_file(data, passphrase=None):
    """Returns the store id, the serial, and the master keys by generation."""
    assert hashlib.sha256(data[:-32]).digest() == data[-32:], "damaged"
    stream = io.BytesIO(data[:-32])
    magic, version, store_id, serial, count = field(stream, "12sH16sQB")
    assert (magic, version) == (b"secstore-key", 1)
    slots = []
    for _ in range(count):
        _slot_id, kind, _created_and_flags = stream.read(4), counted(stream), field(stream, "qB")
        slots.append((kind, counted(stream), counted(stream)))
    head, roster = data[: stream.tell()], stream.read()

    index, private_half = open_slot(slots, passphrase)
    pair, box = PrivateKey(private_half), slots[index][2]
    keys = {number: key for number, _, key in struct.iter_unpack(">Iq32s", SealedBox(pair).decrypt(box))}

    roster_key = HKDF(SHA256(), 32, store_id, b"secstore/1/key-file").derive(keys[max(keys)])
    public_halves = open_box(roster_key, roster, hashlib.sha256(head).digest())
    assert public_halves[32 * index : 32 * (index + 1)] == bytes(pair.public_key)
    return uuid.UUID(bytes=store_id), serial, keys


if __name__ == "__main__":
    given = open(sys.argv[2], encoding="utf-8").read() if len(sys.argv) > 2 else None
    store, serial, keys = read_key_file(open(sys.argv[1], "rb").read(), given)
    print(json.dumps({"store": str(store), "serial": serial, "keys": {n: k.hex() for n, k in keys.items()}}))
