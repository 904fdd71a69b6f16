"""Tables that grow with a collection, kept on disk so that memory does not."""

import sqlite3
import weakref


def scratch_database(owner: object, schema: str) -> sqlite3.Connection:
    """A database that lasts as long as `owner`, and leaves no file behind even after a kill."""
    database = sqlite3.connect("", check_same_thread=False)
    weakref.finalize(owner, database.close)
    database.executescript(schema)
    return database
