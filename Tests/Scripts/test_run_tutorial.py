import contextlib
import tempfile
import unittest

from run_tutorial import TutorialError, follow, parse


def console(*lines: str) -> str:
    return "\n".join(["```console", *lines, "```", ""])


class TutorialTests(unittest.TestCase):
    def follow(self, page: str) -> None:
        with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
            follow(parse(page))

    def test_files_and_variables_reach_later_commands(self) -> None:
        self.follow(
            "Save as `a.txt`:\n\n```text\nit's\n```\n\nAdd to `a.txt`:\n\n```text\n$two\n```\n"
            + console("$ name=a.txt")
            + console("$ cat \\", "  $name", "it's", "$two")
        )

    def test_an_ellipsis_stands_for_text_or_for_lines(self) -> None:
        self.follow(console("$ seq 10 14", "1…", "…", "14"))

    def test_a_failure_that_the_page_shows_is_allowed(self) -> None:
        self.follow(console("$ (exit 8)", "$ echo $?", "8"))

    def test_a_wrong_page_fails_at_its_line(self) -> None:
        for lines in [
            ["$ echo one", "two"],
            ["$ echo unmentioned >&2"],
            ["$ seq 10 11", "1…"],
            ["$ false | cat", "$ true"],
            ["$ false"],
            ["$ exit", "$ true"],
            ["$ echo 'unclosed"],
        ]:
            with self.subTest(lines), self.assertRaisesRegex(TutorialError, "^3: "):
                self.follow(console("$ true", *lines))

    def test_no_block_goes_unchecked(self) -> None:
        for page in ["Run:\n\n```sh\ntrue\n```\n", console("true"), "Only prose.\n"]:
            with self.subTest(page), self.assertRaises(TutorialError):
                parse(page)
