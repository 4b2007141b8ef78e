"""Usage: everyday.py STORE FOLDER [ACT...]

Tries the named acts, or all of them, each in a new directory below FOLDER, which is on the store
mounted at STORE or in a volume there. Prints the names of those that work. Why the others failed
goes to standard error.
"""

import fcntl
import mmap
import os
import random
import shutil
import stat
import subprocess
import sys
import time
import traceback
from pathlib import Path

ACTS = {}
DATA = random.Random(1).randbytes(300_000)
IS_FULL = bool(os.environ.get("XOOFS_TEST_FULL"))


def act(function):
    ACTS[function.__name__] = function
    return function


def equal(actual, expected):
    assert actual == expected, f"expected {expected!r:.200}, got {actual!r:.200}"


def put(name, data=b"text"):
    Path(name).write_bytes(data)


def holds(name, data=b"text"):
    equal(Path(name).read_bytes(), data)


def lists(*names):
    equal(sorted(os.listdir()), sorted(names))


def outwait_caches():
    time.sleep(1.1)


def forget_store():
    """Only an emulated machine, which is ours alone, has all its caches dropped."""
    if "ON_BOARD" in os.environ:
        os.sync()
        for _ in range(2):
            Path("/proc/sys/vm/drop_caches").write_text("2")
    else:
        subprocess.run(["mount", "--internal-only", "-o", "remount", sys.argv[1]], check=True)


@act
def files_keep_their_content():
    for size in 0, 1, 512, 4096, 4097, len(DATA):
        put(str(size), DATA[:size])
        equal(os.stat(str(size)).st_size, size)
        holds(str(size), DATA[:size])


@act
def files_grow_and_shrink():
    put("file", DATA)
    for size in 5000, 20_000:
        with open("file", "r+b") as file:
            file.truncate(size)
    with open("file", "ab") as file:
        file.write(b"end")
    with open("file", "r+b") as file:
        file.write(b"start")
    holds("file", b"start" + DATA[5:5000] + bytes(15_000) + b"end")
    put("file")
    holds("file")


@act
def files_can_be_truncated_by_name():
    put("file", DATA)
    os.truncate("file", 5000)
    holds("file", DATA[:5000])


@act
def files_can_be_mapped():
    put("file", DATA)
    with open("file", "r+b") as file, mmap.mmap(file.fileno(), 0) as view:
        view[9000:9003] = b"new"
        view.flush()
    holds("file", DATA[:9000] + b"new" + DATA[9003:])


@act
def files_and_directories_can_be_synced():
    put("file")
    for name in "file", ".":
        fd = os.open(name, os.O_RDONLY)
        try:
            os.fsync(fd)
        finally:
            os.close(fd)


@act
def files_can_be_locked():
    with open("file", "wb") as file:
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        file.write(b"text")
    holds("file")


@act
def space_can_be_reserved():
    with open("file", "w+b") as file:
        os.posix_fallocate(file.fileno(), 0, 100_000)
    holds("file", bytes(100_000))


@act
def a_file_can_be_made_read_only_and_filled():
    with open(os.open("file", os.O_WRONLY | os.O_CREAT, 0o444), "wb") as file:
        file.write(DATA)
    holds("file", DATA)


@act
def saves_through_one_temporary_name_stay_apart():
    for name in "a", "b", "a":
        put("temporary", name.encode())
        os.replace("temporary", name)
    with open("b", "ab") as file:
        file.write(b"+")
    holds("a", b"a")
    holds("b", b"b+")


@act
def an_open_file_can_be_renamed():
    with open("old", "wb", buffering=0) as file:
        file.write(b"te")
        os.rename("old", "new")
        file.write(b"xt")
    holds("new")


@act
def an_open_file_outlives_its_name():
    with open("file", "w+b", buffering=0) as file:
        file.write(DATA)
        os.unlink("file")
        file.write(b"end")
        equal(os.pread(file.fileno(), 400_000, 0), DATA + b"end")


@act
def names_can_be_long():
    first, second = "a" * 200, "b" * 200
    os.mkdir(first)
    put(f"{first}/{second}")
    os.rename(f"{first}/{second}", second)
    os.rmdir(first)
    lists(second)
    holds(second)


@act
def names_differ_by_case():
    put("name", b"lower")
    put("NAME", b"upper")
    holds("name", b"lower")
    lists("name", "NAME")


@act
def listings_follow_changes():
    for change, names in (lambda: put("a"), "a"), (lambda: put("b"), "ab"), (Path("a").unlink, "b"):
        change()
        outwait_caches()
        lists(*names)


@act
def deleting_while_listing_misses_nothing():
    # Even the sample fills several pages, and the kernel asks for one at a time.
    count = 300 if IS_FULL else 70
    for number in range(count):
        Path(f"{number:0100}").touch()
    equal(len([os.unlink(entry.path) for entry in os.scandir()]), count)


@act
def trees_can_be_removed():
    for number in range(20 if IS_FULL else 8):
        os.makedirs(f"{number}/sub")
        put(f"{number}/sub/file")
        shutil.rmtree(str(number))
    lists()


@act
def a_used_directory_can_be_renamed():
    os.makedirs("old/sub")
    put("old/sub/file")
    os.listdir("old/sub")
    # SMB itself keeps a closed file open for a second.
    time.sleep(2)
    os.rename("old", "new")
    holds("new/sub/file")


@act
def a_directory_can_replace_an_empty_one():
    os.makedirs("old/sub")
    os.mkdir("new")
    if "ON_BOARD" in os.environ:  # for SMB, as above
        time.sleep(2)
    os.rename("old", "new")
    lists("new")
    equal(os.listdir("new"), ["sub"])


@act
def a_directory_can_be_remade_while_held():
    os.mkdir("build")
    held = os.open("build", os.O_RDONLY)
    try:
        os.rmdir("build")
        os.mkdir("build")
        put("build/file")
    finally:
        os.close(held)
    holds("build/file")


@act
def a_working_directory_outlives_the_caches():
    put("file")
    # More than the daemon keeps open, which is an eighth of its limit, and at most 512.
    for number in range(300 if IS_FULL else 40):
        os.makedirs(f"../elsewhere/{number}")
        Path(f"../elsewhere/{number}/file").touch()
    forget_store()
    outwait_caches()
    holds("file")
    put("new")
    lists("file", "new")


@act
def inode_numbers_are_unique_and_last():
    names = [str(number) for number in range(20)]
    for name in names:
        put("temporary")
        os.rename("temporary", name)
    numbers = [os.stat(name).st_ino for name in names]
    equal(len(set(numbers)), len(names))
    forget_store()
    outwait_caches()
    equal([os.stat(name).st_ino for name in reversed(names)], numbers[::-1])


@act
def times_can_be_set():
    put("file")
    os.utime("file", (10**9, 10**9))
    outwait_caches()
    equal(os.stat("file").st_mtime, 10**9)


@act
def modes_can_be_set():
    put("file")
    os.chmod("file", 0o640)
    equal(stat.S_IMODE(os.stat("file").st_mode), 0o640)


@act
def owners_can_be_set():
    put("file")
    os.chown("file", 4242, 4242)
    equal(os.stat("file").st_uid, 4242)


@act
def symlinks_can_be_made():
    put("file")
    os.symlink("file", "link")
    equal(os.readlink("link"), "file")
    holds("link")


@act
def symlinks_have_times_and_owners_of_their_own():
    os.symlink("nowhere", "link")
    os.utime("link", (10**9, 10**9), follow_symlinks=False)
    os.lchown("link", 0, 0)
    equal(os.lstat("link").st_mtime, 10**9)


@act
def hard_links_can_be_made():
    put("first")
    os.link("first", "second")
    os.unlink("first")
    holds("second")


@act
def hard_links_are_counted():
    put("first")
    os.link("first", "second")
    outwait_caches()
    # As a walk of the tree would. A listing on SMB resets the counts to 1.
    lists("first", "second")
    equal(os.stat("second").st_nlink, 2)
    assert os.path.samefile("first", "second")


@act
def hard_links_show_a_change_at_once():
    put("first", DATA)
    os.link("first", "second")
    with open("first", "r+b", buffering=0) as first, open("second", "rb", buffering=0) as second:
        equal(second.read(), DATA)
        first.write(b"new")
        equal(os.pread(second.fileno(), 3, 0), b"new")
    put("first")
    equal(os.stat("second").st_size, 4)
    holds("second")


@act
def pipes_can_be_made():
    os.mkfifo("pipe")
    assert stat.S_ISFIFO(os.stat("pipe").st_mode)


@act
def attributes_can_be_set():
    put("file")
    os.setxattr("file", "user.colour", b"blue")
    equal(os.getxattr("file", "user.colour"), b"blue")
    assert "user.colour" in os.listxattr("file")


for chosen in sys.argv[3:] or ACTS:
    try:
        os.makedirs(Path(sys.argv[2], chosen))
        os.chdir(Path(sys.argv[2], chosen))
        ACTS[chosen]()
    except (OSError, AssertionError) as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = [frame.lineno for frame in frames if frame.name == chosen]
        print(f"{chosen}: line {line}: {error}", file=sys.stderr)
    else:
        print(chosen)
