"""Usage: restless FOLDER STOP-FILE

Renames entries in tight loops until the stop file exists: among them a file from each of the
directories 0 to 7. Makes FOLDER/ready once all loops run.
"""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

RENAMERS = 8

folder, stop = Path(sys.argv[1]), Path(sys.argv[2])
running = threading.Barrier(RENAMERS + 3)


def rename_to_and_fro(own: Path) -> None:
    """The names are long, which makes each rename slow."""
    one, other = own / ("a" * 200), own.with_suffix(".other") / ("b" * 200)
    own.mkdir(exist_ok=True)
    other.parent.mkdir()
    one.touch()
    running.wait()
    while not stop.exists():
        one.rename(other)
        one, other = other, one


def replace(name: Path, make: Callable[[Path], None]) -> None:
    draft = name.with_suffix(".new")
    make(name)
    running.wait()
    while not stop.exists():
        make(draft)
        draft.rename(name)


with ThreadPoolExecutor(RENAMERS + 2) as pool:
    loops = [pool.submit(rename_to_and_fro, folder / str(i)) for i in range(RENAMERS)]
    loops.append(pool.submit(replace, folder / "fifo", os.mkfifo))
    loops.append(pool.submit(replace, folder / "dir", os.mkdir))
    running.wait()
    (folder / "ready").touch()
    for loop in loops:
        loop.result()
