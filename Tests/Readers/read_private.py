"""Searches a store for a text, or opens its private records by docs/formats/private-records.md.

--search needs only the key file. It prints how many entities there are and how many hold the text,
in their key or value, plain or in base64.

--password-file and --code-file print each private record as a line of JSON, as `export` does, and
check the bytes of each stored file against its manifest. They exit 1 if the secret opens no key.
"""

import argparse
import base64
import hashlib
import json
import re
import sys
import unicodedata
import uuid
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from nacl.pwhash import argon2id
from read_key_file import open_box, recovery_code
from read_store import from_catalog, open_store

OWNER_MASK = int.from_bytes(hashlib.sha256(b"secstore/2/private-owner").digest()[:16], "big")


def readings(data):
    """The bytes themselves, and each run of base64 in them, decoded at each alignment."""
    yield data
    for run in re.findall(rb"[A-Za-z0-9+/]{4,}", data.replace(b"\\/", b"/")):
        for start in range(4):
            digits = run[start:]
            yield base64.b64decode(digits + b"A" * (-len(digits) % 4))


def search(entities, text):
    found = sum(
        text in entity["key"].encode() or any(text in data for data in readings(entity["value"]))
        for entity in entities
    )
    return {"entities": len(entities), "found": found}


def wrapping_key(wrapped, secret):
    salt = base64.b64decode(wrapped["salt"])
    if wrapped["by"] == "recovery":
        return HKDF(SHA256(), 32, salt, b"secstore/2/private/recovery").derive(secret)
    return argon2id.kdf(32, secret, salt, wrapped["passes"], wrapped["memoryKiB"] * 1024)


def record_keys(entities, by, secret):
    """The keys that the secret opens, by user and then by key id."""
    keys = {}
    for entity in entities:
        if entity["kind"] != "private-key" or (wrapped := json.loads(entity["value"]))["by"] != by:
            continue
        user, key_id = uuid.UUID(entity["owner"]), bytes.fromhex(entity["key"].split("/")[0])
        box = base64.b64decode(wrapped["box"])
        try:
            inner_key = open_box(wrapping_key(wrapped, secret), box, user.bytes + key_id)
        except InvalidTag:
            continue
        derivation = HKDF(SHA256(), 32, user.bytes, b"secstore/2/private/record")
        keys.setdefault(user, {})[key_id] = derivation.derive(inner_key)
    return keys


def private_records(entities, user, keys):
    def unseal(box, name):
        if box[:16] not in keys:
            sys.exit(f"{name!r} is under a key that the secret did not open")
        return open_box(keys[box[:16]], box[16:], user.bytes + name.encode())

    owner = str(uuid.UUID(int=user.int ^ OWNER_MASK))
    owned = [entity for entity in entities if entity["owner"] == owner]
    chunks = {entity["key"]: entity["value"] for entity in owned if entity["kind"] == "chunk"}
    records = {entity["key"]: entity["value"] for entity in owned if entity["kind"] == "record"}
    for key in sorted(records):
        stored = json.loads(records[key])
        value = json.loads(unseal(base64.b64decode(stored["sealed"]), key))
        if "id" in stored:
            names = sorted(name for name in chunks if name.startswith(f"{key}\n{stored['id']}\n"))
            content = b"".join(unseal(chunks[name], name) for name in names)
            assert hashlib.sha256(content).hexdigest() == value["sha256"], "a stored file differs"
        yield {"key": key, "value": value}


def read_secret(path):
    text = path.read_bytes().decode("utf-8-sig")
    return re.sub(r"\r?\n\Z", "", text)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("key_file", type=Path)
    parser.add_argument("store", type=Path)
    use = parser.add_mutually_exclusive_group(required=True)
    use.add_argument("--search", metavar="TEXT")
    use.add_argument("--password-file", type=Path)
    use.add_argument("--code-file", type=Path)
    arguments = parser.parse_args()
    entities = list(from_catalog(open_store(arguments.store, arguments.key_file)))

    if arguments.search is not None:
        print(json.dumps(search(entities, arguments.search.encode())))
        return
    if arguments.password_file:
        password = unicodedata.normalize("NFKC", read_secret(arguments.password_file))
        keys = record_keys(entities, "password", password.encode())
    else:
        code = recovery_code(read_secret(arguments.code_file))
        keys = record_keys(entities, "recovery", code) if code else {}
    if not keys:
        sys.exit("the secret opens no key")
    for user, own_keys in keys.items():
        for record in private_records(entities, user, own_keys):
            print(json.dumps(record))


if __name__ == "__main__":
    main()
