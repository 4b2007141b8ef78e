"""Usage: kill_daemon.py XOOFS PASSWORD-FILE VOLUME MOUNTPOINT KILLS SEED

Kills the daemon again and again while threads overwrite, append to, truncate and rename files.
After each kill, every byte must be readable, and must hold what was synced or something written
there since.
"""

import contextlib
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

XOOFS, PASSWORD, VOLUME, MOUNT = sys.argv[1:5]
KILLS, SEED = map(int, sys.argv[5:])
LARGEST = 200_000


class Writer:
    """Changes one file, and remembers each content that it has had since the last sync."""

    def __init__(self, name: str) -> None:
        self.path = Path(MOUNT, name)
        self.random = random.Random(f"{SEED} {name}")
        self.versions = [b""]
        self.syncs = 0
        self.fd = -1

    def change(self) -> None:
        raise NotImplementedError

    def write(self, offset: int, length: int) -> None:
        data, old = self.random.randbytes(length), self.versions[-1]
        self.versions.append(old[:offset].ljust(offset, b"\0") + data + old[offset + length :])
        if os.pwrite(self.fd, data, offset) != length:
            raise ConnectionAbortedError("short write")

    def truncate(self, size: int) -> None:
        self.versions.append(self.versions[-1][:size].ljust(size, b"\0"))
        os.ftruncate(self.fd, size)

    def synced(self) -> None:
        self.versions = self.versions[-1:]
        self.syncs += 1

    def step(self) -> None:
        self.fd = os.open(self.path, os.O_RDWR)
        try:
            self.change()
            if self.random.random() < 0.2:
                os.fsync(self.fd)
                self.synced()
        finally:
            os.close(self.fd)

    def run(self) -> float:
        """Works until the first error, and returns its time."""
        with contextlib.suppress(OSError):
            while True:
                self.step()
        return time.monotonic()

    def check(self, found: bytes) -> None:
        sizes = [len(version) for version in self.versions]
        assert min(sizes) <= len(found) <= max(sizes), f"{self.path}: size {len(found)}, {sizes}"
        padded = [version.ljust(len(found), b"\0") for version in self.versions]
        for start in range(0, len(found), 64):
            piece = found[start : start + 64]
            if any(version.startswith(piece, start) for version in padded):
                continue
            for offset, byte in enumerate(piece, start):
                known = any(version[offset] == byte for version in padded)
                assert known, f"{self.path}: byte {offset} was never written"

    def recover(self) -> None:
        found = self.path.read_bytes()
        self.check(found)
        self.versions = [found]


class Overwriter(Writer):
    def change(self) -> None:
        self.write(self.random.randrange(LARGEST // 2), self.random.randrange(1, LARGEST // 2))


class Appender(Writer):
    def change(self) -> None:
        size = len(self.versions[-1])
        if size > LARGEST:
            self.truncate(0)
            os.fsync(self.fd)
            self.synced()
        else:
            self.write(size, self.random.randrange(1, 6000))


class Truncater(Writer):
    def change(self) -> None:
        self.truncate(self.random.choice([0, *self.random.sample(range(20_000), 5)]))
        self.write(self.random.randrange(10_000), self.random.randrange(1, 10_000))


class Replacer(Writer):
    """Saves as editors do, so the file is always one whole version."""

    def step(self) -> None:
        data, draft = self.random.randbytes(5000), Path(f"{self.path}.new")
        with draft.open("wb", buffering=0) as file:
            file.write(data)
            os.fsync(file)
        self.versions.append(data)
        draft.rename(self.path)
        self.synced()

    def check(self, found: bytes) -> None:
        assert found in self.versions, f"{self.path} is neither the old version nor the new"


def mount() -> subprocess.Popen[bytes]:
    daemon = subprocess.Popen([XOOFS, "mount", "-f", "--password-file", PASSWORD, VOLUME, MOUNT])
    while not os.path.ismount(MOUNT):
        assert daemon.poll() is None, "the volume no longer mounts"
        time.sleep(0.002)
    return daemon


def kill_during_writes(daemon: subprocess.Popen[bytes], writers: list[Writer], wait: float) -> None:
    with ThreadPoolExecutor(len(writers)) as pool:
        runs = [pool.submit(writer.run) for writer in writers]
        time.sleep(wait)
        killed = time.monotonic()
        daemon.kill()
    assert all(run.result() >= killed for run in runs), "a writer failed before the kill"
    daemon.wait()
    subprocess.run(["fusermount3", "-uz", MOUNT], check=True)


def main() -> None:
    writers = [Overwriter("overwritten"), Appender("appended"), Truncater("truncated")]
    writers += [Replacer("replaced"), Replacer("long" * 60)]
    names = {writer.path.name for writer in writers}
    waits = random.Random(SEED)
    daemon = mount()
    for writer in writers:
        writer.path.touch()
    for _ in range(KILLS):
        kill_during_writes(daemon, writers, waits.uniform(0.002, 0.03))
        daemon = mount()
        assert {name.removesuffix(".new") for name in os.listdir(MOUNT)} == names
        for writer in writers:
            writer.recover()
    assert all(writer.syncs for writer in writers), "a writer never got as far as a sync"
    subprocess.run([XOOFS, "unmount", MOUNT], check=True)


main()
