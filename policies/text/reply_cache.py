"""A file of a language model's replies, which were paid for and must not be lost.

It is an SQLite database, so a write is whole or absent after any crash, and processes can share it.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from pargym.errors import UsageError, check_format
from pargym.files import PathLike, writable

FORMAT = 1

_APPLICATION = int.from_bytes(b"pgym")
_PATIENCE = 60  # seconds to wait for another writer


class CacheError(UsageError):
    """The file is at fault, and not the policy."""


class ReplyCache:
    def __init__(self, path: PathLike) -> None:
        self.path = writable(Path(path).expanduser().absolute())
        query = (
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        ((application, version, tables),) = self._run(query)
        if application == _APPLICATION and version:
            check_format(self.path, version, FORMAT)
        elif tables:
            raise UsageError(f"{self.path} is another program's database; give the cache a file of its own")
        # Written each time, so that a file that cannot be written is found before any call is paid for.
        self._run(f"PRAGMA application_id = {_APPLICATION}")
        self._run(f"PRAGMA user_version = {FORMAT}")
        self._run("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT)")

    def get(self, key: str) -> str | None:
        found = self._run("SELECT reply FROM replies WHERE key = ?", key)
        try:
            return json.loads(found[0][0]) if found else None
        except (TypeError, ValueError):  # the file lost its last bytes, so this reply is asked for again
            return None

    def __setitem__(self, key: str, reply: str) -> None:
        # As JSON, since a reply may hold half of a character, which SQLite refuses.
        self._run("INSERT OR REPLACE INTO replies VALUES (?, ?)", key, json.dumps(reply))

    def _run(self, statement: str, *values: str) -> list[Any]:
        try:
            with closing(sqlite3.connect(self.path, _PATIENCE, isolation_level=None)) as connection:
                return connection.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise CacheError(
                f"cannot use {self.path} as a cache of replies: {error}; mend that, or give another file"
            ) from error
