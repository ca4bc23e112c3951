import hashlib
import io
from datetime import date
from itertools import islice

import secstore
from support import PATIENCE, StoreTest


class RecordTests(StoreTest):
    def setUp(self):
        super().setUp()
        self.store = self.open()

    def test_it_behaves_like_a_dict(self):
        store = self.store
        expected = {"a": {"é": [1, 2.5, "line\nbreak"]}, "b": None, "c": 10**30}
        self.assertFalse(store)
        store.update(expected)
        self.assertEqual(dict(store), expected)
        self.assertEqual(dict(store.items()), expected)
        self.assertEqual(list(store.values()), list(expected.values()))
        self.assertEqual(
            (len(store), "b" in store, "z" in store, 7 in store), (3, True, False, False)
        )
        self.assertEqual((store.get("z", 1), store.pop("c")), (1, 10**30))
        self.assertRaises(KeyError, store.__getitem__, "c")
        self.assertRaises(KeyError, store.__delitem__, "c")
        self.assertRaises(ValueError, store.put, "c", float("nan"))
        store.clear()
        self.assertEqual(list(store), [])

    def test_an_impossible_key_is_absent(self):
        for key in ["", "a\n", "a\x85", "é" * 513, "\ud800", 7]:
            self.assertNotIn(key, self.store)
            self.assertEqual((self.store.get(key, 1), self.store.pop(key, 2)), (1, 2))
            self.assertRaises(KeyError, self.store.__delitem__, key)
        self.assert_fails(secstore.InputError, "invalid_key", self.store.put, "a\n", 1)
        self.store["é" * 512] = 1
        self.assertEqual(self.store["é" * 512], 1)

    def test_one_field_needs_no_list(self):
        self.store["k"] = {"name": "Ada", "age": 4}
        self.assertEqual(next(self.store.find(fields="name")).value, {"name": "Ada"})

    def test_an_error_reads_as_sentences(self):
        for message in ["Refused", "Refused."]:
            error = secstore.StoreError("c", message, "Retry.")
            self.assertEqual(str(error), "Refused. Retry. [c]")

    def test_text_is_kept_exactly(self):
        for text in ['{"a": 1.10}', '{\n"a": 1}\n']:
            self.store.put_text("k", text)
            self.assertEqual(self.store.get_text("k"), text)
            self.assertEqual(self.store.info("k").size, len(text))

    def test_a_document_that_python_refuses_ends_nothing(self):
        self.store.put_text("k", "9" * 5000)
        self.assertRaises(ValueError, self.store.get, "k")
        self.assertIn("k", self.store)

    def test_an_error_has_its_code_and_ends_nothing(self):
        revision = self.store.put("k", 1)
        error = self.assert_fails(
            secstore.ConflictError, "revision_conflict", self.store.put, "k", 2, if_revision=0
        )
        self.assertTrue(error.hint and error.key == "k")
        self.assert_fails(secstore.InputError, "invalid_key", self.store.get_many, ["k", "\t", "k"])
        self.assertEqual(self.store.record("k"), secstore.Record("k", 1, revision))

    def test_a_batch_is_whole_or_absent(self):
        revision = self.store.put("a", 1)
        with self.assertRaises(secstore.ConflictError), self.store.batch() as batch:
            batch["b"] = 2
            batch.check("a", revision + 1)
        with self.assertRaises(ZeroDivisionError), self.store.batch() as batch:
            batch["b"] = 2
            batch["c"] = 1 / 0
        self.assertEqual(list(self.store), ["a"])
        with self.store.batch() as batch:
            batch.put("b", 2, if_revision=0)
            del batch["a"]
        self.assertEqual(batch.revisions, {info.key: info.revision for info in self.store.scan()})

    def test_pages_and_pipelines_of_more_than_a_pipe_holds(self):
        records = {f"k/{n:04}": {"n": n, "pad": "x" * 100} for n in range(1100)}
        with self.store.batch() as batch:
            for key, value in records.items():
                batch[key] = value
        self.assertEqual(self.store.get_many([*records, "absent"]), records)
        self.assertEqual(list(self.store), list(records))
        found = self.store.find("k/", sort="n:desc", fields=["n"], limit=1050)
        self.assertEqual([r.value for r in found], [{"n": n} for n in range(1099, 49, -1)])

    def test_queries(self):
        hostile = '" or age exists or name = "'
        self.store["p/1"] = {"name": "Ada", "age": 4, "born": "2020-03-10T08:00:00Z"}
        self.store["p/2"] = {"name": hostile, "age": 6, "born": "2018-01-01"}
        for choice in [
            {"where": {"name": hostile}},
            {"filter": f"name = {secstore.quote(hostile)}"},
        ]:
            self.assertEqual([record.key for record in self.store.find(**choice)], ["p/2"])
        self.assertEqual(self.store.count("p/", f"born = {secstore.quote(date(2020, 3, 10))}"), 1)
        self.assertEqual(self.store.summarize(avg="age"), [{"group": None, "count": 2, "avg": 5}])
        with self.assertWarnsRegex(secstore.QueryNote, "nmae"):
            self.assertEqual(list(self.store.find(where={"nmae": "Ada"})), [])

    def test_a_watch_hears_other_processes_between_calls(self):
        with self.store.watch("w/") as watch:
            self.assertIsNone(watch.next(timeout=0))
            self.run_command("put", "w/1", input="1")
            revision = self.store.record("w/1").revision
            self.assertEqual(watch.next(PATIENCE), [secstore.Change("w/1", revision)])
            del self.store["w/1"]
            self.assertEqual(list(islice(watch, 1)), [[secstore.Change("w/1", None)]])
        self.assertEqual(list(watch), [])

    def test_files(self):
        content = bytes(range(256)) * 5000
        with self.assertWarnsRegex(secstore.StoreWarning, "format 2"):
            info = self.store.put_file("f", io.BytesIO(content), name="a.bin", type="image/png")
        self.assertEqual(
            (info.size, info.sha256), (len(content), hashlib.sha256(content).hexdigest())
        )
        self.assertEqual(self.store.file_info("f"), info)
        self.assertEqual(self.store.get_file("f"), content)
        self.assertEqual(b"".join(self.store.read_file("f", 300, 10)), content[300:310])
        pieces = self.store.read_file("f")
        next(pieces)
        self.store.put_file("f", b"")
        self.assert_fails(secstore.ConflictError, "revision_conflict", next, pieces)
        self.assertEqual(self.store.get_file("f"), b"")
        self.assert_fails(secstore.NotFoundError, "record_not_found", self.store.get_file, "absent")

    def test_history(self):
        self.run_command("history", "keep", "h/", "--days", "7")
        revisions = [self.store.put("h/1", value) for value in ["old", "new"]]
        self.assertEqual([version.revision for version in self.store.history("h/1")], revisions)
        self.assertEqual(self.store.record("h/1", revision=revisions[0]).value, "old")
        self.store.revert("h/1")
        self.assertEqual(self.store["h/1"], "old")
