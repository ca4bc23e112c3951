import re
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from unittest.mock import patch

from support import StoreTest


class ReadmeTests(StoreTest):
    def test_the_examples_run(self):
        readme = (Path(__file__).parent.parent / "README.md").read_text()
        first, *others = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)
        names, printed = {}, StringIO()
        store = self.open()
        with patch("secstore.open", return_value=self.open()), redirect_stdout(printed):
            exec(first, names)  # noqa: S102
        self.assertEqual(printed.getvalue(), "child/1 {'name': 'Ada', 'age': 4}\n")
        names["store"] = store
        with self.assertWarnsRegex(UserWarning, "format 2"):
            exec("\n".join(others), names)  # noqa: S102
        self.assertEqual([change.key for change in names["changes"]], ["child/2"])
