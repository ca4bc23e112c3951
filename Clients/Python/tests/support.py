"""Scratch stores, served by the real command."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import secstore

COMMAND = os.environ.get("SECSTORE_BINARY", "secstore")
EMAIL = "ada@example.org"
PASSWORD = "Analytical-Engine-1843"
# Only a hung server gets near it.
PATIENCE = 120


class StoreTest(unittest.TestCase):
    """Has an empty store of its own."""

    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.directory, self.key_file = self.home / "store", self.home / "keys/key"
        self.command = [COMMAND, "--store", self.directory, "--key-file", self.key_file]
        self.run_command("init")

    def run_command(self, *words, input=""):
        return subprocess.run(
            [*self.command, *words], input=input, text=True, capture_output=True, check=True
        ).stdout

    def open(self, **options):
        options = {"key_file": self.key_file, "command": COMMAND, "timeout": PATIENCE, **options}
        return self.enterContext(secstore.open(self.directory, **options))

    def assert_fails(self, kind, code, call, *arguments, **options):
        with self.assertRaises(kind) as caught:
            call(*arguments, **options)
        self.assertEqual(caught.exception.code, code)
        return caught.exception
