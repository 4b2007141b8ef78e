"""Usage: rummage.py MOUNT

Tries every kind of operation on the entries that hostile.bats made, and on whatever else is listed.
Any error will do, but for a dead daemon. A hang ends it with SIGALRM.
"""

import errno
import os
import signal
import stat
import sys
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
LONG = "0" * 250
CAREFULLY = os.O_NOFOLLOW | os.O_NONBLOCK


def attempt(call: Callable[..., T], *arguments: object, **options: object) -> T | None:
    try:
        return call(*arguments, **options)
    except OSError as error:
        if error.errno in (errno.ENOTCONN, errno.ECONNABORTED):
            raise
        return None


def use_content(path: str) -> None:
    if (fd := attempt(os.open, path, os.O_RDONLY | CAREFULLY)) is not None:
        attempt(os.pread, fd, 100_000, 0)
        attempt(os.lseek, fd, 0, os.SEEK_DATA)
        attempt(os.lseek, fd, 0, os.SEEK_HOLE)
        attempt(os.close, fd)
    if (fd := attempt(os.open, path, os.O_RDWR | os.O_CREAT | CAREFULLY)) is not None:
        attempt(os.pwrite, fd, b"x" * 700, 300)
        attempt(os.fsync, fd)
        attempt(os.posix_fallocate, fd, 0, 30_000)
        attempt(os.ftruncate, fd, 5000)
        attempt(os.close, fd)


def use_entry(path: str) -> None:
    status = attempt(os.lstat, path)
    attempt(os.readlink, path)
    for name in attempt(os.listxattr, path, follow_symlinks=False) or []:
        attempt(os.getxattr, path, name, follow_symlinks=False)
    attempt(os.setxattr, path, "user.new", b"x", follow_symlinks=False)
    attempt(os.utime, path, (1, 1), follow_symlinks=False)
    attempt(os.lchown, path, os.getuid(), os.getgid())
    if status and not stat.S_ISLNK(status.st_mode):
        attempt(os.chmod, path, 0o700)
    if status and stat.S_ISDIR(status.st_mode):
        use_directory(path)
    else:
        use_content(path)
    attempt(os.link, path, "linked", follow_symlinks=False)
    attempt(os.rename, path, "renamed")
    for name in path, "linked", "renamed":
        attempt(os.unlink, name)
        attempt(os.rmdir, name)


def use_directory(path: str) -> None:
    listed = attempt(os.listdir, path) or []
    for name in sorted({*listed, "file", "new", LONG} - {"intact"}):
        use_entry(f"{path}/{name}")


signal.alarm(60)
os.chdir(sys.argv[1])
use_directory(".")
