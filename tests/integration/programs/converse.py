"""Runs a command on a pseudo-terminal and answers its prompts.

Usage: converse.py [PROMPT ANSWER]... -- COMMAND...

Prints what appeared on the terminal and exits with the command's status. An answer is followed
by Enter, unless it is a control character. Fails if the command leaves echo off.
"""

import fcntl
import os
import select
import subprocess
import sys
import termios
import time

PATIENCE = 30


def take_terminal() -> None:
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


def converse(master: int, child: "subprocess.Popen[bytes]", script: list[bytes]) -> bytes:
    screen, seen = b"", 0
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        ended = child.poll() is not None
        if select.select([master], [], [], 0.02)[0]:
            screen += os.read(master, 4096)
        elif ended and script:
            sys.exit(f"never asked for {script[0]!r}: {screen!r}")
        elif ended:
            return screen
        if script and script[0] in screen[seen:]:
            seen, answer, script = len(screen), script[1], script[2:]
            os.write(master, answer if len(answer) == 1 and answer < b" " else answer + b"\r")
    child.kill()
    sys.exit(f"the command is still waiting: {screen!r}")


def main() -> int:
    split = sys.argv.index("--")
    master, slave = os.openpty()
    child = subprocess.Popen(
        sys.argv[split + 1 :],
        stdin=slave,
        stdout=slave,
        stderr=slave,
        start_new_session=True,
        preexec_fn=take_terminal,  # noqa: PLW1509 # There are no threads.
    )
    screen = converse(master, child, [os.fsencode(word) for word in sys.argv[1:split]])
    sys.stdout.buffer.write(screen.replace(b"\r\n", b"\n"))
    if not termios.tcgetattr(master)[3] & termios.ECHO:
        print("the command left echo off")
        return 99
    return child.returncode if child.returncode >= 0 else 128 - child.returncode


if __name__ == "__main__":
    sys.exit(main())
