"""The keys and documents that both sides of the benchmark use."""

import json
import random

WORDS = "patient reports mild pain after walking and sleeps well with no fever since the last visit".split()


def key(index):
    """Distinct, and scattered over the key space. The Swift driver derives the same ones."""
    return "Patient/%x" % (index * 2654435761 % 2**32)


def new_keys(stored, operations):
    return [key(index) for index in range(stored, stored + operations)]


def stored_keys(stored, operations):
    return [key(index * 2246822519 % 2**32 % stored) for index in range(operations)]


def document(size, seed):
    """A visit of exactly `size` bytes, nearly all of it in small objects, as health records are."""
    chance = random.Random(seed)
    visit = {"id": "%032x" % chance.getrandbits(128), "status": "final", "observations": [], "summary": ""}
    length = len(encode(visit))
    while True:
        observation = {
            "system": "urn:oid:2.16.840.1.113883.6.1",
            "code": "%d-%d" % (chance.randrange(1000, 99999), chance.randrange(10)),
            "value": round(chance.uniform(0, 200), 2),
            "note": " ".join(chance.choices(WORDS, k=chance.randrange(4, 16))),
        }
        length += len(encode(observation)) + 1
        if length > size:
            break
        visit["observations"].append(observation)
    visit["summary"] = "x" * (size - len(encode(visit)))
    return encode(visit)


def encode(value):
    return json.dumps(value, separators=(",", ":")).encode()


def write_documents(path, size, count):
    path.write_bytes(b"\n".join(document(size, seed) for seed in range(count)))
    return path
