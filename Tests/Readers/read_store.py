"""Decrypts a store by docs/formats/store.md alone, and prints each entity as a line of JSON.

Usage: read_store.py files|catalog STORE KEY_FILE

`files` reads a closed store from its .enc files. `catalog` follows the head, the pages and the journal.
A value is printed as a string. Raw bytes, such as a chunk's, are in base64, with "encoding":"base64" beside them.
"""

import base64
import json
import sys
import uuid
from collections import namedtuple
from io import BytesIO
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from read_key_file import counted, open_box, read_key_file

Store = namedtuple("Store", "path id master_keys")


def open_store(path, key_file):
    store_id = uuid.UUID(json.loads((path / "store.json").read_text())["id"]).bytes
    return Store(path, store_id, read_key_file(key_file.read_bytes())[2])


def number(stream, size):
    return int.from_bytes(stream.read(size), "big")


def unseal(store, box, generation, salt, purpose, associated_data):
    key = HKDF(SHA256(), 32, salt, b"secstore/1/" + purpose).derive(store.master_keys[generation])
    return open_box(key, box, associated_data)


def entity(store, file_id, box, generation, salt):
    plain = unseal(store, box, generation, salt, b"record", store.id + file_id).rstrip(b" ")
    length = len(plain) + 28
    exponent = length.bit_length() - 1
    step = 1 << (exponent - exponent.bit_length())
    assert len(box) == (4096 if length <= 4096 else -(-length // step) * step), "padding"
    fields, value = plain[:-1].split(b',"value":', 1)
    return json.loads(fields + b"}") | {"value": value}


def from_files(store):
    sealed = {bytes.fromhex(path.stem): path.read_bytes() for path in store.path.glob("*.enc")}
    salts = [store.id]
    for salt in salts:
        for generation in store.master_keys:
            for file_id in list(sealed):
                try:
                    found = entity(store, file_id, sealed[file_id], generation, salt)
                except InvalidTag:
                    continue
                del sealed[file_id]
                if found["kind"] == "owner":
                    salts.append(uuid.UUID(found["key"]).bytes)
                yield found
    assert not sealed, "a file did not open"


def tree(store, reference):
    file_id, generation = reference[:16], int.from_bytes(reference[16:], "big")
    box = (store.path / "catalog" / f"{file_id.hex()}.page").read_bytes()
    page = BytesIO(unseal(store, box, generation, file_id, b"page", store.id + file_id))
    level, count, items = number(page, 1), number(page, 4), BytesIO(counted(page))
    for _ in range(count):
        key_length, value_length = number(items, 2), number(items, 4)
        key, value = items.read(key_length), items.read(value_length)
        yield from tree(store, value) if level else [(key, value)]


def frames(store, generation, journal_id):
    journal, offset = (store.path / "catalog/journal").read_bytes(), 4096
    while journal[offset : offset + 8] == journal_id[:8]:
        start = journal[offset : offset + 12]
        end = offset + int.from_bytes(start[8:], "big")
        associated_data = store.id + start + offset.to_bytes(8, "big")
        try:
            box = journal[offset + 12 : end]
            yield BytesIO(unseal(store, box, generation, journal_id, b"journal", associated_data))
        except InvalidTag:
            return
        offset = end


def from_catalog(store):
    head = (store.path / "catalog/head").read_bytes()
    generation, journal_id = int.from_bytes(head[16:20], "big"), head[20:36]
    root = counted(BytesIO(unseal(store, head[36:-8], generation, journal_id, b"head", head[:36])[8:]))
    catalog, copies = dict(tree(store, root) if root else []), {}
    for frame in frames(store, generation, journal_id):
        frame.read(8 + 32 + 8 + 8 + 4 + 4 + 5 * 8)  # The ledger, up to its witnesses.
        frame.read(16 * number(frame, 1))
        catalog.update([(counted(frame), counted(frame)) for _ in range(number(frame, 4))])
        copies.update([(frame.read(16), counted(frame)) for _ in range(number(frame, 4))])
    for key, value in catalog.items():
        if value and key[0] < 0x40:
            file_id, generation = value[:16], int.from_bytes(value[24:28], "big")
            box = copies.get(file_id) or (store.path / f"{file_id.hex()}.enc").read_bytes()
            yield entity(store, file_id, box, generation, key[2:18] if key[1] else store.id)


def printable(found):
    if found["kind"] != "chunk":
        try:
            return found | {"value": found["value"].decode()}
        except UnicodeDecodeError:
            pass
    return found | {"value": base64.b64encode(found["value"]).decode(), "encoding": "base64"}


if __name__ == "__main__":
    read = {"files": from_files, "catalog": from_catalog}[sys.argv[1]]
    for found in read(open_store(Path(sys.argv[2]), Path(sys.argv[3]))):
        print(json.dumps(printable(found)))
