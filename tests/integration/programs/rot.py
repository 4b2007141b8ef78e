"""Usage: rot.py VOLUME SEED. Does to a backing folder what disks, sync tools and people do."""

import os
import random
import shutil
import sys
from pathlib import Path


def strike(rng: random.Random, root: Path) -> None:
    entries = sorted(p for p in root.rglob("*") if not p.name.startswith("xoofs.conf"))
    victim = rng.choice(entries)
    is_file = victim.is_file() and not victim.is_symlink()
    folders = [p for p in entries if p.is_dir() and victim not in (p, *p.parents)]
    copy = victim.with_name(f"{victim.stem[:200]} (conflict {rng.random():.6}){victim.suffix}")

    match rng.randrange(8):
        case 0 if is_file:
            victim.chmod(0o644)
            os.truncate(victim, rng.randrange(victim.stat().st_size + 600))
        case 1 if is_file and (data := bytearray(victim.read_bytes())):
            data[rng.randrange(min(len(data), rng.choice((32, 9999))))] ^= 1
            victim.chmod(0o644)
            victim.write_bytes(data)
        case 2 if is_file:
            victim.unlink()
            if rng.randrange(2):
                os.mkfifo(victim)
        case 3 if is_file:
            shutil.copy(victim, copy)
        case 4:
            victim.rename(copy)
        case 5 if not os.path.lexists(moved := rng.choice([root, *folders]) / victim.name):
            victim.rename(moved)
        case 6 if not os.path.lexists(garbled := victim.with_name("Q" + victim.name[1:])):
            victim.rename(garbled)
        case 7 if is_file and not (id_file := victim.with_name("xoofs.dir")).is_dir():
            victim.replace(id_file)


def main() -> None:
    rng = random.Random(sys.argv[2])
    for _ in range(15):
        strike(rng, Path(sys.argv[1]))


main()
