#!/usr/bin/env bats
# Large directories and trees, with few descriptors and little memory.

load helpers
load migrate
load stores

COUNT=200000
# Every name below has this many bytes.
NAME_LENGTH=6

# On a disk, writing out this many inodes would hold up every test that syncs meanwhile.
setup() {
        make_scratch
        ((EUID != 0)) || use_tmpfs 1G
}

resident_bytes() {
        awk '$1 == "VmRSS:" { print $2 * 1024 }' "/proc/$(daemon_pid)/status"
}

mount_large_tree() {
        fresh_mount
        syscalls "
                for n in range($COUNT):
                        folder = f'{n // 5000:06}/{n // 50:06}'
                        if n % 50 == 0:
                                os.makedirs(folder)
                        os.mknod(f'{folder}/{n:06}')"
}

# After a remount, find sees and examines every file, within the daemon's memory budget.
all_files_are_found() {
        remount_volume
        before=$(resident_bytes)
        find "$MNT" -type f -size 0 -printf '%f\n' | sort | cmp - <(seq -w 0 $((COUNT - 1)))
        each=$((($(resident_bytes) - before) / COUNT - NAME_LENGTH))
        echo "$each bytes for each cached inode, beyond its name"
        ((each <= 300))
}

@test "one directory of 200,000 entries works under ulimit -n 1024" {
        ulimit -n 1024
        fresh_mount
        syscalls "for n in range($COUNT): os.mknod(f'{n:06}')"
        all_files_are_found
        fails_with 'No such file' stat "$MNT/absent"
}

@test "a tree of 200,000 files works under ulimit -n 1024" {
        ulimit -n 1024
        mount_large_tree
        all_files_are_found
        rm -r "$MNT/000000"
}

# A batch takes about 10 MiB. tmpfs never reuses a number, which is the costliest case.
@test "an online migration keeps the inode numbers of a large tree in a few bytes each" {
        COUNT=$(sample 200000 1000000)
        mount_large_tree
        remount_volume
        list_numbers >numbers
        before=$(resident_bytes)
        migrate --online --cipher adiantum
        growth=$((($(resident_bytes) - before) >> 20))
        echo "the daemon has grown by $growth MiB"
        ((growth <= 16 + COUNT / 100000))
        ((EUID != 0)) || forget_mount
        list_numbers | cmp numbers
}

@test "more files can be open at once than the daemon has descriptors" {
        (($(ulimit -Hn) >= 4096)) || skip "needs a hard limit of 4096 descriptors"
        make_volume
        (ulimit -n 1024 && mount_volume)
        ulimit -Sn 4096
        syscalls '
                fds = [create(str(n)) for n in range(3000)]
                for n, fd in enumerate(fds):
                        os.write(fd, b"%d" % n)
                for fd in fds:
                        os.close(fd)'
        remount_volume
        syscalls 'for n in range(3000): equal(Path(str(n)).read_text(), str(n))'
}
