"""Changes that take effect together or not at all."""

from collections.abc import Callable
from types import TracebackType
from typing import Any, Self


class Batch:
    """Gathers changes, and commits them as one transaction when its `with` block ends.

    If the block raises, or a revision is not as named, nothing is changed. Afterwards `revisions`
    has the new revision of each record that was put.
    """

    def __init__(self, commit: Callable[[list[dict[str, Any]]], list[dict[str, Any]]]) -> None:
        self._commit = commit
        self._operations: list[dict[str, Any]] = []
        self.revisions: dict[str, int] = {}

    def put(self, key: str, value: Any, *, if_revision: int | None = None) -> None:
        """Saves `value` as it is when the block ends. A revision of 0 means absent."""
        self._operations.append(
            {"op": "put", "key": key, "value": value, "ifRevision": if_revision}
        )

    def delete(self, key: str, *, if_revision: int | None = None) -> None:
        """Deletes the record, if there is one."""
        self._operations.append({"op": "delete", "key": key, "ifRevision": if_revision})

    def check(self, key: str, revision: int) -> None:
        """Fails the batch unless a record that it does not change is still at this revision."""
        self._operations.append({"op": "check", "key": key, "ifRevision": revision})

    def __setitem__(self, key: str, value: Any) -> None:
        self.put(key, value)

    def __delitem__(self, key: str) -> None:
        self.delete(key)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        operations, self._operations = self._operations, []
        if error is not None or not operations:
            return
        results = zip(operations, self._commit(operations), strict=True)
        self.revisions = {
            step["key"]: result["revision"] for step, result in results if "revision" in result
        }
