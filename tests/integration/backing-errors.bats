#!/usr/bin/env bats
# When the backing disk is full or failing, the program hears of it and old data stays.

load helpers

fill_disk() {
        fails_with 'No space left' dd if=/dev/zero of="$DISK/ballast" bs=4K conv=fsync
}

# A file of 100,001 bytes is appended to until the disk is full.
append_until_full() {
        fresh_mount "$@"
        random_file old 100001
        cp old "$MNT/file"
        fails_with 'No space left' \
                dd if=/dev/urandom of="$MNT/file" bs=1M count=20 oflag=append conv=notrunc,fsync
        remount_volume
        cmp -n 100001 old "$MNT/file"
        cat "$MNT/file" >/dev/null
        rm "$MNT/file"
        eventually cp old "$MNT/again"
}

@test "a disk that fills during an append gives ENOSPC and keeps the old bytes" {
        use_ext4 8M
        append_until_full
}

@test "a disk that fills during an append leaves no unreadable sector, with integrity" {
        use_tmpfs 4M
        append_until_full --integrity
}

@test "a disk that fills while holes are overwritten gives ENOSPC and leaves old or new bytes" {
        use_ext4 8M
        fresh_mount --integrity
        syscalls '
                fd = create("file")
                for offset in range(0, 4_000_000, 100_000):
                        os.pwrite(fd, b"o" * 1000, offset)'
        cp "$MNT/file" old
        fill_disk
        tr -c n n <old >new
        fails_with 'No space left' dd if=new of="$MNT/file" bs=1M conv=notrunc,fsync
        remount_volume
        syscalls '
                old, now = Path("../old").read_bytes(), Path("file").read_bytes()
                equal(len(now), len(old))
                assert all(byte in (was, ord("n")) for was, byte in zip(old, now))'
}

@test "on a full disk the volume mounts, and files can be shortened and deleted" {
        use_ext4 8M
        fresh_mount
        random_file old 100000
        mkdir "$MNT/empty"
        for name in a b "$(printf '%0250d' 0)"; do
                cp old "$MNT/$name"
        done
        unmount_volume
        fill_disk
        mount_volume
        fails_with 'No space left' mkdir "$MNT/new"
        fails_with 'No space left' fallocate --length 1M "$MNT/a"
        cmp old "$MNT/a"
        truncate -s 50000 "$MNT/a"
        rm -r "$MNT"/{b,0*,empty}
        remount_volume
        equal "$(ls -A "$MNT")" a
        head -c 50000 old | cmp - "$MNT/a"
}

@test "space that was reserved past the end of a file can be written on a full disk" {
        use_tmpfs 1M
        fresh_mount
        touch "$MNT/file"
        fallocate --keep-size --length 100000 "$MNT/file"
        fill_disk
        dd if=/dev/urandom of="$MNT/file" bs=100000 count=1 conv=notrunc,fsync
}

mount_with_faults() {
        mkdir faults
        make_volume "$@"
        FAULTS=$SCRATCH/faults LD_PRELOAD=$TOP/build/tests/integration/libfaults.so mount_volume
}

# inject CALL ERRNO-NAME
inject() {
        syscalls "os.symlink(str(errno.$2), '../faults/$1')"
}

@test "a failed backing write reaches the program with its errno, at write, fsync or close" {
        mount_with_faults
        for error in EIO EDQUOT ENOSPC; do
                echo old | tee "$MNT/synced" >"$MNT/closed"
                inject write $error
                syscalls "
                        def append(name, finish):
                                fd = os.open(name, os.O_WRONLY | os.O_APPEND)
                                os.write(fd, bytes(50000))
                                finish(fd)
                        fails('$error', append, 'synced', os.fsync)
                        # At close, the kernel reports any failed write-back but ENOSPC as EIO.
                        fails('${error/EDQUOT/EIO}', append, 'closed', os.close)"
                rm faults/write
        done
        remount_volume
        equal "$(head -qn 1 "$MNT"/{synced,closed})" $'old\nold'
}

@test "a failed backing write reaches a program that wrote through a mapping" {
        mount_with_faults
        random_file "$MNT/file" 10000
        inject write EIO
        syscalls '
                view = mmap.mmap(create("file"), 10000)
                view[0] = 1
                fails("EIO", view.flush)'
}

@test "a failed backing sync reaches the program, for files and directories" {
        mount_with_faults
        inject sync EIO
        syscalls '
                fd = create("file")
                os.write(fd, b"data")
                fails("EIO", os.fsync, fd)
                os.write(fd, b"data")
                fails("EIO", os.fdatasync, fd)
                fails("EIO", os.fsync, os.open(".", os.O_RDONLY))'
}

@test "a failed backing read is EIO, not the end of the file, and is not remembered" {
        mount_with_faults
        random_file data 100000
        dd if=data of="$MNT/file" conv=fsync status=none
        dd if="$MNT/file" iflag=nocache count=0 status=none
        inject read EIO
        fails_with 'Input/output error' cmp data "$MNT/file"
        rm faults/read
        cmp data "$MNT/file"
}

@test "short backing writes and reads are completed" {
        mount_with_faults --integrity
        ln -s 300 faults/short
        random_file data 100000
        cp data "$MNT/file"
        dd if="$MNT/file" iflag=direct bs=64K status=none | cmp data -
        remount_volume
        cmp data "$MNT/file"
}

@test "a writer hears of a failed write-back at close, even if a reader closed first" {
        use_tmpfs 1M
        fresh_mount
        syscalls '
                fd = create("file")
                os.write(fd, b"x" * (4 << 20))
                try:
                        os.close(os.open("file", os.O_RDONLY))
                except OSError:
                        pass
                try:
                        os.close(fd)
                except OSError as error:
                        equal(error.errno, errno.ENOSPC)
                else:
                        raise AssertionError("close reported success")'
        contains "$(daemon_log)" 'could not be stored: No space left'
}
