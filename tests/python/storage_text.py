"""Turns workerd's storage folder into one text, or back: `dump FOLDER` and `load FOLDER`, on standard I/O."""

import base64
import sqlite3
import sys
from pathlib import Path

MARK: str = "-- file: "


def dump(folder: Path) -> None:
    for path in sorted(folder.rglob("*")):
        name: str = MARK + path.relative_to(folder).as_posix()
        if path.suffix == ".sqlite":
            print(name, *sqlite3.connect(path).iterdump(), sep="\n")
        elif path.parent.name == "blobs":
            print(name, base64.b64encode(path.read_bytes()).decode(), sep="\n")


def load(folder: Path) -> None:
    for part in sys.stdin.read().split(MARK)[1:]:
        name, content = part.split("\n", 1)
        # What an isolate had cached at the moment of a recording is not stored state.
        if name.startswith("cache/"):
            continue
        path: Path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".sqlite":
            sqlite3.connect(path).executescript(content)
        else:
            path.write_bytes(base64.b64decode(content))


{"dump": dump, "load": load}[sys.argv[1]](Path(sys.argv[2]))
