"""Usage: crowd.py MOUNT MODEL STEPS

Many processes use the same files and directories at once. Each owns stripes of the file "striped",
which share sectors with its neighbours', and checks what it reads there. It writes the same to the
file MODEL. Everything else is fought over, and only the errors of a lost race are allowed.
"""

import errno
import mmap
import os
import random
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

PROCESSES = 8
STRIPE = 1500
STRIPES_EACH = 40
FOLDERS = ["a", "b", "a/c", "b/c"]
NAMES = ["x", "y", "z" * 200]
LOST_RACE = {errno.ENOENT, errno.EEXIST, errno.ENOTEMPTY, errno.ENODATA}


class Member:
    def __init__(self, number: int) -> None:
        self.number = number
        self.random = random.Random(number)
        self.striped = os.open("striped", os.O_RDWR | os.O_CREAT)
        self.model = os.open(sys.argv[2], os.O_RDWR | os.O_CREAT)

    def folder(self) -> str:
        return self.random.choice(FOLDERS)

    def file(self) -> str:
        return f"{self.folder()}/{self.random.choice(NAMES)}"

    def stripe(self) -> int:
        return (self.random.randrange(STRIPES_EACH) * PROCESSES + self.number) * STRIPE

    def use_stripes(self) -> None:
        offset, data = self.stripe(), self.random.randbytes(STRIPE)
        os.pwrite(self.striped, data, offset)
        os.pwrite(self.model, data, offset)
        # This starts write-back and drops clean pages, so that reads reach the daemon.
        os.posix_fadvise(self.striped, 0, 0, os.POSIX_FADV_DONTNEED)
        offset = self.stripe()
        found, expected = (os.pread(fd, STRIPE, offset) for fd in (self.striped, self.model))
        assert found.ljust(STRIPE, b"\0") == expected.ljust(STRIPE, b"\0"), f"stripe at {offset}"

    def use_content(self) -> None:
        direct = self.random.choice([0, os.O_DIRECT])
        fd = os.open(self.file(), os.O_RDWR | os.O_CREAT | direct)
        try:
            aligned = mmap.mmap(-1, 4096 * self.random.randint(1, 80))
            os.pwritev(fd, [aligned], 4096 * self.random.randrange(50))
            os.preadv(fd, [aligned], 4096 * self.random.randrange(50))
            os.ftruncate(fd, self.random.randrange(300_000))
            os.posix_fallocate(fd, self.random.randrange(300_000), 5000)
            os.fstat(fd)
        finally:
            os.close(fd)

    def use_metadata(self) -> None:
        path = self.file()
        os.setxattr(path, "user.owner", b"%d" % self.number)
        os.listxattr(path)
        os.chmod(path, self.random.choice([0o600, 0o644]))
        os.utime(path)
        os.removexattr(path, "user.owner")

    def list_folder(self) -> None:
        for entry in list(os.scandir(self.folder())):
            entry.stat()

    def run(self, steps: int) -> None:
        actions: list[Callable[[], None]] = [
            self.use_stripes,
            self.use_stripes,
            self.use_content,
            self.use_metadata,
            self.list_folder,
            lambda: os.mkdir(self.folder()),
            lambda: os.rmdir(self.folder()),
            lambda: os.rename(*self.random.sample(FOLDERS[2:], 2)),
            lambda: os.rename(self.file(), self.file()),
            lambda: os.link(self.file(), self.file()),
            lambda: os.unlink(self.file()),
        ]
        for _ in range(steps):
            try:
                self.random.choice(actions)()
            except OSError as error:
                if error.errno not in LOST_RACE:
                    raise


def join_in(number: int) -> None:
    Member(number).run(int(sys.argv[3]))


os.chdir(sys.argv[1])
with ProcessPoolExecutor(PROCESSES, get_context("fork")) as pool:
    list(pool.map(join_in, range(PROCESSES)))
