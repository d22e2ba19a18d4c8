"""Counts edits for each file in a database."""

import json
import os
import sqlite3
import sys

path = json.load(sys.stdin)["tool_input"]["file_path"]
database = sqlite3.connect("edits.db")
with database:
    database.execute("create table edits (path text)")
    database.executemany("insert into edits values (?)", [(path,), (path,)])
database.close()
database = sqlite3.connect("edits.db")
print(database.execute("select path, count(*) from edits group by path").fetchall())
database.close()
os.remove("edits.db")  # Its bytes depend on the version of SQLite.
