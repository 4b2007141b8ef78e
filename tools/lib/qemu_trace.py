"""Runs tests/trace/marked_calls under qemu, one instruction at a time, and reads the log."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

TOP = Path(__file__).resolve().parents[2]
PROGRAM = "tests/trace/marked_calls"
OBJDUMP = {
    "arm64": "aarch64-linux-gnu-objdump",
    "armhf": "arm-linux-gnueabihf-objdump",
    "armel": "arm-linux-gnueabihf-objdump",
}


class Instruction(NamedTuple):
    mnemonic: str
    operands: str
    function: str


class MarkedCalls:
    """The program, built for one architecture, and its instructions by address."""

    def __init__(self, arch: str) -> None:
        subprocess.run([TOP / "tools/cross", "--build", PROGRAM, arch], check=True)
        self.arch = arch
        self.qemu = TOP / "build" / arch / "qemu"
        self.path = TOP / "build" / arch / PROGRAM
        self.code = disassemble(OBJDUMP[arch], self.path)
        self.mark = min(address for address, i in self.code.items() if i.function == "mark")

    def log(self, items: str, end: str, arguments: list[str], secrets: Path) -> Iterator[str]:
        """What qemu logs for `-d items`, cut at each `end`."""
        usage = subprocess.run([self.qemu, "-h"], capture_output=True, text=True, check=False)
        step = "-one-insn-per-tb" if "-one-insn-per-tb" in usage.stdout else "-singlestep"
        options = [step, "-d", f"{items},nochain", "-D", "/dev/stdout"]
        command = [str(self.qemu), *options, str(self.path), *arguments]
        with (
            secrets.open("rb") as source,
            subprocess.Popen(command, stdin=source, stdout=subprocess.PIPE, text=True) as qemu,
        ):
            assert qemu.stdout
            rest = ""
            while text := qemu.stdout.read(1 << 16):
                *records, rest = (rest + text).split(end)
                yield from records
        if qemu.returncode != 0:
            raise SystemExit(f"{PROGRAM} ended with status {qemu.returncode}")


def disassemble(objdump: str, program: Path) -> dict[int, Instruction]:
    listing = subprocess.check_output([objdump, "-d", "--no-show-raw-insn", program], text=True)
    code, function = {}, ""
    for line in listing.splitlines():
        if label := re.match(r"[0-9a-f]+ <(.*)>:", line):
            function = label[1]
        elif found := re.match(r" *([0-9a-f]+):\t(\S+)\t?([^<@/;]*)", line):
            code[int(found[1], 16)] = Instruction(found[2], found[3].strip(), function)
    return code
