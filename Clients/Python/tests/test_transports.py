import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import secstore
from support import EMAIL, PASSWORD, PATIENCE, StoreTest


class ProcessTests(StoreTest):
    def test_a_store_that_does_not_open_says_why(self):
        self.assert_fails(
            secstore.StoreKeyError, "key_missing", self.open, key_file=self.home / "no"
        )
        self.assert_fails(
            secstore.DisconnectedError, "server_unavailable", self.open, command=self.home / "no"
        )
        self.key_file.chmod(0o644)
        with self.assertWarnsRegex(secstore.StoreWarning, "Other users can read"):
            store = self.open()
        store.close()
        self.assert_fails(secstore.DisconnectedError, "closed", store.ping)

    def test_a_passphrase_unlocks_once(self):
        self.run_command("destroy", "--yes")
        self.run_command("init", "--passphrase", "--passphrase-file", "-", input=PASSWORD)
        self.assert_fails(secstore.StoreKeyError, "passphrase_required", self.open)
        self.assert_fails(secstore.StoreKeyError, "wrong_passphrase", self.open, passphrase="no")
        self.assertIsNone(self.open(passphrase=PASSWORD).whoami())

    def test_threads_get_their_own_replies(self):
        store = self.open()

        def save_and_load(number):
            store[str(number)] = number
            return store[str(number)]

        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(save_and_load, range(40))), list(range(40)))


class SocketTests(StoreTest):
    def setUp(self):
        super().setUp()
        self.path = self.home / "socket"

    def serve(self):
        self.run_command(
            "user", "add", EMAIL, "--name", "Ada", "--password-file", "-", input=PASSWORD
        )
        words = [*self.command, "serve", "--json", "--socket", self.path]
        server = self.enterContext(subprocess.Popen(words, stdout=subprocess.PIPE))
        self.addCleanup(server.terminate)
        server.stdout.readline()
        return server

    def connect(self, password=PASSWORD, timeout=PATIENCE):
        return self.enterContext(secstore.connect(self.path, EMAIL, password, timeout=timeout))

    def test_a_connection_has_the_rights_of_its_session(self):
        self.run_command("put", "k", input="1")
        server = self.serve()
        self.assert_fails(secstore.AuthenticationError, "invalid_credentials", self.connect, "no")
        store = self.connect()
        self.assertEqual((store.whoami().email, dict(store)), (EMAIL, {}))
        store["k"] = 2
        with store.watch() as watch:
            store.logout()
            self.assert_fails(secstore.AuthenticationError, "login_required", watch.next, PATIENCE)
        self.assert_fails(secstore.AuthenticationError, "login_required", store.get, "k")
        server.terminate()
        server.wait(PATIENCE)
        self.assert_fails(secstore.DisconnectedError, "disconnected", store.ping)
        self.assert_fails(secstore.DisconnectedError, "server_unavailable", self.connect)

    def test_private_records_are_a_set_of_their_own(self):
        self.serve()
        self.assertRaises(secstore.StoreKeyError, self.connect().private.get, "k")
        self.run_command("user", "private", EMAIL, "--password-file", "-", input=PASSWORD)
        store = self.connect()
        store.private["k"] = 1
        store.private.put_file("f", b"abc")
        self.assertEqual((store.private["k"], store.private.get_file("f")), (1, b"abc"))
        self.assertEqual((list(store.private), list(store)), (["f", "k"], []))
        self.assertRaises(secstore.AuthenticationError, self.open().private.get, "k")

    def test_a_server_that_is_full_says_so(self):
        self.serve()
        for _ in range(64):
            self.enterContext(socket.socket(socket.AF_UNIX)).connect(str(self.path))
        self.assert_fails(secstore.BusyError, "too_many_connections", self.connect)

    def test_a_server_that_is_silent_times_out(self):
        listener = self.enterContext(socket.socket(socket.AF_UNIX))
        listener.bind(str(self.path))
        listener.listen()
        self.assert_fails(secstore.DisconnectedError, "timeout", self.connect, timeout=0.01)
