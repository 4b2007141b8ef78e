#!/usr/bin/env bats
# The contents of files: sizes, holes, allocation, direct I/O and locks.

load helpers

# Runs a command on the file "model" on disk and on "file" in the mount. {} stands for the path.
on_both() {
        "${@//'{}'/model}" && "${@//'{}'/$MNT/file}"
}

# The two agree now, from the kernel's cache, and again from the backing folder.
both_agree() {
        cmp model "$MNT/file" && remount_volume && cmp model "$MNT/file"
}

# for_each_layout FUNCTION: calls it on a fresh mount of each sector layout.
for_each_layout() {
        for options in '' --integrity '--sector-size 512' '--sector-size 512 --integrity'; do
                echo "layout: $options"
                VOL=$(mktemp -d -p "$SCRATCH")
                # shellcheck disable=SC2086
                fresh_mount $options
                rm -f model
                "$1"
                unmount_volume
        done
}

disk_kib() {
        sync "$1" && du -k "$(backing_path "$1")" | cut -f1
}

write_boundary_sizes() {
        mkdir -p sizes
        for size in 0 1 479 480 481 511 512 513 3840 3841 4095 4096 4097 7904 7905 8192 1048577; do
                random_file "sizes/$size" $size
        done
        cp -r sizes "$MNT/"
        remount_volume
        same_tree sizes "$MNT/sizes"
}

@test "files of every size around a sector boundary come back" {
        for_each_layout write_boundary_sizes
}

shrink_and_grow() {
        random_file data 20000
        on_both cp data {}
        for size in 10000 15000 4096 4100 300 9000 0 700; do
                on_both truncate -s $size {}
                both_agree
        done
}

@test "a file that shrinks and grows again shows zeros, never its old bytes" {
        for_each_layout shrink_and_grow
}

@test "appends from several descriptors land at the end, whole" {
        fresh_mount
        syscalls '
                fds = [create("log", os.O_WRONLY | os.O_APPEND) for _ in range(3)]
                for n in range(3000):
                        os.write(fds[n % 3], b"%d\n" % n)
                        if n % 700 == 0:
                                os.fsync(fds[0])'
        remount_volume
        echo 3000 >>"$MNT/log"
        remount_volume
        seq 0 3000 | cmp - "$MNT/log"
}

@test "opening with O_TRUNC empties the file" {
        fresh_mount
        random_file "$MNT/file" 50000
        remount_volume
        echo short >"$MNT/file"
        remount_volume
        equal "$(cat "$MNT/file")" short
}

allocate() {
        random_file data 5000
        on_both cp data {}
        on_both fallocate --offset 100 --length 1000 {}
        both_agree
        on_both fallocate --offset 3000 --length 1M {}
        both_agree
        (($(disk_kib "$MNT/file") >= 1024))
}

@test "fallocate reserves space and extends a file with zeros" {
        for_each_layout allocate
}

allocate_keeping_size() {
        random_file data 5000
        on_both cp data {}
        on_both fallocate --keep-size --length 1M {}
        both_agree
        (($(disk_kib "$MNT/file") >= 1024))
        on_both dd if=data of={} oflag=append conv=notrunc status=none
        both_agree
}

@test "fallocate can reserve space and keep the size" {
        for_each_layout allocate_keeping_size
}

punch_holes() {
        random_file data 1M
        on_both cp data {}
        for range in 10:20 500:4000 20001:900000 1040000:100000 2000000:10; do
                on_both fallocate --punch-hole --offset "${range%:*}" --length "${range#*:}" {}
        done
        both_agree
        (($(disk_kib "$MNT/file") < 250))
}

@test "a punched hole reads as zeros and frees its space" {
        for_each_layout punch_holes
}

zero_ranges() {
        random_file data 100000
        on_both cp data {}
        on_both fallocate --zero-range --offset 700 --length 30000 {}
        on_both fallocate --zero-range --keep-size --offset 95000 --length 30000 {}
        both_agree
        on_both fallocate --zero-range --offset 90000 --length 30000 {}
        both_agree
}

@test "a zeroed range reads as zeros, and extends the file unless told to keep its size" {
        for_each_layout zero_ranges
}

@test "collapsing a range is refused and changes nothing" {
        fresh_mount
        random_file data 64K
        on_both cp data {}
        fails_with 'not supported' fallocate --collapse-range --offset 4K --length 8K "$MNT/file"
        both_agree
}

@test "a sparse file of 1 TiB takes no space" {
        fresh_mount
        truncate -s 1T "$MNT/file"
        echo end >>"$MNT/file"
        remount_volume
        equal "$(stat -c %s "$MNT/file")" $((2 ** 40 + 4))
        equal "$(tail -c 4 "$MNT/file")" end
        cmp -n 1M -i 500G:0 "$MNT/file" /dev/zero
        (($(disk_kib "$MNT/file") < 64))
        (($(du -k "$MNT/file" | cut -f1) < 64))
}

seek_around_data() {
        syscalls '
                fd, size = create("file"), 64 << 20
                islands = [(100, 10), (1 << 20, 5000), (9_999_999, 1), (size - 3, 3)]
                for offset, length in islands:
                        os.pwrite(fd, b"x" * length, offset)
                        if offset == 1 << 20:
                                os.fsync(fd)
                extents, end = [], 0
                while end < size:
                        start = os.lseek(fd, end, os.SEEK_DATA)
                        end = os.lseek(fd, start, os.SEEK_HOLE)
                        assert start < end <= size
                        extents.append((start, end))
                for offset, length in islands:
                        assert any(a <= offset and offset + length <= b for a, b in extents), extents
                fails("ENXIO", os.lseek, fd, size, os.SEEK_DATA)
                fails("ENXIO", os.lseek, fd, size, os.SEEK_HOLE)'
}

# An older kernel gets EINVAL for a file that is open for writing. The test of cp and tar covers that.
require_linux_6_16() {
        printf '%s\n' 6.16 "$(uname -r)" | sort -C -V || skip "needs Linux 6.16"
}

@test "SEEK_DATA and SEEK_HOLE never hide data, flushed or not" {
        require_linux_6_16
        for_each_layout seek_around_data
}

@test "SEEK_DATA skips the holes of a file at rest" {
        fresh_mount
        syscalls 'os.pwrite(create("file"), b"x", 1 << 30)'
        remount_volume
        syscalls '
                fd = os.open("file", os.O_RDONLY)
                assert os.lseek(fd, 0, os.SEEK_HOLE) < 16384
                assert (1 << 30) - 16384 < os.lseek(fd, 16384, os.SEEK_DATA) <= 1 << 30'
}

@test "cp --sparse and tar -S copy scattered writes that are not yet flushed" {
        fresh_mount
        # The copier starts first: a later child would inherit the file, and flush it on closing it.
        syscalls '
                import subprocess
                copier = subprocess.Popen(["sh", "-ec", """
                        read go; cp --sparse=auto file ../by-cp; echo
                        read go; tar -Scf ../file.tar file"""], stdin=-1, stdout=-1, bufsize=0)
                fd, model = create("file"), create("../model")
                def scatter(offsets):
                        for offset in offsets:
                                data = os.urandom(700)
                                os.pwrite(fd, data, offset)
                                os.pwrite(model, data, offset)
                scatter([0, 30_000_000])
                os.fsync(fd)
                scatter([5_000_000, 12_345_678])
                copier.stdin.write(b"\n")
                copier.stdout.readline()
                equal(Path("../by-cp").read_bytes(), Path("../model").read_bytes())
                scatter([20_000_000, 40_000_000])
                copier.stdin.write(b"\n")
                equal(copier.wait(), 0)'
        tar -xOf file.tar | cmp - model
}

@test "a shared mapping's unflushed pages are not hidden by SEEK_DATA" {
        require_linux_6_16
        fresh_mount
        syscalls '
                fd = create("file")
                os.ftruncate(fd, 8 << 20)
                view = mmap.mmap(fd, 8 << 20)
                os.close(fd)
                reader = os.open("file", os.O_RDONLY)
                view[5 << 20] = 1
                assert os.lseek(reader, 0, os.SEEK_DATA) <= 5 << 20'
}

write_directly() {
        random_file data 300K
        on_both dd if=data of={} bs=12K oflag=direct status=none
        on_both dd if=data of={} bs=4K skip=9 seek=3 count=5 conv=notrunc status=none
        dd if="$MNT/file" bs=20K iflag=direct status=none | cmp - model
        on_both dd if=data of={} bs=4K seek=100 count=2 conv=notrunc oflag=direct status=none
        both_agree
}

@test "O_DIRECT reads and writes agree with cached ones" {
        for_each_layout write_directly
}

@test "flock and byte-range locks exclude another process, through either hard link" {
        fresh_mount
        syscalls '
                fd = create("file")
                os.link("file", "link")
                fcntl.flock(fd, fcntl.LOCK_EX)
                fcntl.lockf(fd, fcntl.LOCK_EX, 10, 100)
                if os.fork() == 0:
                        other, at_once = create("link"), fcntl.LOCK_EX | fcntl.LOCK_NB
                        fails("EAGAIN", fcntl.flock, other, at_once)
                        fails("EAGAIN", fcntl.lockf, other, at_once, 1, 105)
                        fcntl.lockf(other, at_once, 10, 110)
                else:
                        equal(os.wait()[1], 0)'
        flock --nonblock "$MNT/file" true
}

@test "a write through one hard link shows at once through the other" {
        fresh_mount
        mkdir "$MNT/folder"
        echo first >"$MNT/one"
        ln "$MNT/one" "$MNT/folder/two"
        remount_volume
        syscalls '
                equal(Path("folder/two").read_bytes(), b"first\n")
                os.write(os.open("one", os.O_WRONLY | os.O_APPEND), b"second\n")
                equal(os.stat("folder/two").st_size, 13)
                equal(Path("folder/two").read_bytes(), b"first\nsecond\n")
                equal(os.stat("one").st_nlink, 2)
                os.unlink("one")
                equal(os.stat("folder/two").st_nlink, 1)
                equal(Path("folder/two").read_bytes(), b"first\nsecond\n")'
}

# still_works_after CODE: the code takes the name "file" away while the file is open.
still_works_after() {
        fresh_mount
        syscalls '
                data = os.urandom(30000)
                Path("file").write_bytes(data)
                Path("other").write_bytes(b"other")
                fd = os.open("file", os.O_RDWR)
                '"$1"'
                os.pwrite(fd, b"more", 30000)
                os.fsync(fd)
                os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
                equal(os.pread(fd, 40000, 0), data + b"more")
                os.fchmod(fd, 0o600)
                os.setxattr(fd, "user.note", b"set")
                os.ftruncate(fd, 100)
                status = os.fstat(fd)
                equal((status.st_size, status.st_nlink, status.st_mode), (100, 0, 0o100600))
                equal(Path(f"/proc/self/fd/{fd}").read_bytes(), data[:100])'
}

@test "an open file that is unlinked can still be read, written and examined" {
        still_works_after 'os.unlink("file")'
        equal "$(ls -A "$MNT")" other
}

@test "an open file that is renamed over can still be read, written and examined" {
        still_works_after 'os.rename("other", "file")'
        remount_volume
        equal "$(cat "$MNT/file")" other
}

@test "times keep their nanoseconds, also when set before the data is flushed" {
        fresh_mount
        syscalls '
                fd = create("file")
                os.write(fd, b"dirty")
                os.utime(fd, ns=(1_000_000_000_123456789, 1_100_000_000_987654321))
                time.sleep(0.02)  # so that the close compares the header'
        remount_volume
        equal "$(stat -c '%.9X %.9Y' "$MNT/file")" '1000000000.123456789 1100000000.987654321'
        echo more >>"$MNT/file"
        written=$(stat -c %.9Y "$MNT/file")
        ((${written%.*} > 1100000000))
        remount_volume
        equal "$(stat -c %.9Y "$MNT/file")" "$written"
}

@test "a refused open with O_TRUNC leaves the file whole" {
        fresh_mount
        cp /bin/sleep "$MNT/sleep"
        syscalls '
                import subprocess
                running = subprocess.Popen(["./sleep", "30"])
                try:
                        os.open("sleep", os.O_RDONLY | os.O_TRUNC)
                except OSError as error:
                        equal(error.errno, errno.ETXTBSY)
                finally:
                        running.kill()
                        running.wait()'
        remount_volume
        cmp /bin/sleep "$MNT/sleep"
}

@test "the handle of a deleted file does not open a later one" {
        require_root "to open by handle"
        fresh_mount
        syscalls '
                import ctypes
                libc = ctypes.CDLL(None, use_errno=True)
                root, mount_id = os.open(".", os.O_RDONLY), ctypes.c_int()
                for _ in range(20):
                        Path("old").touch()
                        handle = (ctypes.c_uint32 * 34)(128)
                        equal(libc.name_to_handle_at(root, b"old", handle, ctypes.byref(mount_id), 0), 0)
                        os.unlink("old")
                        Path("new").touch()
                        equal(libc.open_by_handle_at(root, handle, os.O_RDONLY), -1)
                        os.unlink("new")'
}

@test "with noatime, reading leaves the access time alone" {
        fresh_mount
        echo text >"$MNT/file"
        touch -a -d @1000 "$MNT/file"
        remount_volume -o noatime
        equal "$(cat "$MNT/file")" text
        remount_volume
        equal "$(stat -c %X "$MNT/file")" 1000
}
