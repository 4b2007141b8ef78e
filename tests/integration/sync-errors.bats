#!/usr/bin/env bats
# When the disk loses what was written, everyone who could care hears of it.

load helpers
load offline
load stores
load power

# Mounts a volume whose /file, of 1 MiB, lies partly on blocks that cannot be written: they are holes
# in an image on a full tmpfs.
mount_with_bad_blocks() {
        local block
        use_tmpfs 70M
        holder=$DISK DISK=$DISK/inner VOL=$DISK/vol
        mkdir "$DISK"
        truncate -s 64M "$DISK.img"
        mkfs.ext4 -q -b 4096 -E lazy_itable_init=0 "$DISK.img"
        mount -o loop "$DISK.img" "$DISK"
        fresh_mount
        fallocate -l 1M "$MNT/file"
        sync -f "$DISK"
        fallocate -l 64M "$DISK.img"
        block=$(filefrag -v "$(find "$VOL" -size +900k -type f)" |
                awk -F '[:.]+' '/unwritten/ && $6 > 40 { print $4 + 20; exit }' | grep .)
        fallocate --punch-hole -o $((block * 4096)) -l 64K "$DISK.img"
        fails_with 'No space left' cp /dev/zero "$holder/ballast"
}

# WRITE leaves two descriptors on the file, and data that cannot be stored.
WRITE='
                def is_refused(call, *arguments):
                        try:
                                call(*arguments)
                        except OSError as error:
                                return error.errno in (errno.EIO, errno.ENOSPC)
                        return False
                writer, other = create("file"), create("file")
                os.write(writer, b"x" * (1 << 20))'

@test "each open file hears of a failed sync, whoever synced first" {
        mount_with_bad_blocks
        syscalls "$WRITE"'
                assert is_refused(os.fsync, other)
                assert is_refused(os.fsync, writer)'
}

@test "a writer hears of a failure that the daemon met in a sync of its own" {
        mount_with_bad_blocks
        syscalls "$WRITE"'
                is_refused(os.ftruncate, other, 1000000)
                assert is_refused(os.fsync, writer)'
}

@test "a writer hears of a failure that another has heard of and closed the file" {
        mount_with_bad_blocks
        syscalls "$WRITE"'
                assert is_refused(os.fsync, other)
                is_refused(os.close, other)
                os.close(os.open("file", os.O_RDONLY))
                assert is_refused(os.fdatasync, writer)'
}

@test "unmount fails and says why if the disk went away before the last sync" {
        use_disk ext4
        fresh_mount
        random_file "$MNT/file" 5M
        shut_down_disk
        run -1 xoofs unmount "$MNT"
        contains "$output" 'Input/output error'
        run ! is_mounted
        equal "$(daemon_status)" 1
}

@test "an ordinary user's unmount fails too if the last sync does" {
        use_disk ext4
        use_ordinary_user
        fresh_mount
        as_user dd if=/dev/urandom of="$MNT/file" bs=1M count=5 status=none
        shut_down_disk
        run -1 xoofs unmount "$MNT"
        contains "$output" 'Input/output error'
}

@test "the last sync reaches a disk that is mounted inside the volume" {
        use_disk ext4
        VOL=$SCRATCH/vol
        fresh_mount
        mkdir "$MNT/inner"
        inner=$(backing_path "$MNT/inner")
        unmount_volume
        mount --bind "$DISK/vol" "$inner"
        mount_volume
        random_file "$MNT/inner/file" 100000
        shut_down_disk
        run -1 xoofs unmount "$MNT"
        contains "$output" 'Input/output error'
}

# sshfs does not wait for a write, and reports its failure when the file is closed.
mount_on_full_share() {
        make_store_folders
        mount -t tmpfs -o size=1M none "$SERVER"
        use_sshfs
        fresh_mount
        truncate -s 100 "$MNT/file"
        fails_with 'No space left' cp /dev/zero "$SERVER/ballast"
}

@test "unmount --force fails if a share refuses the last write" {
        mount_on_full_share
        force_unmount_after_writing "b'lost'"
        equal "$status" 1
}

@test "a write through a mapping that a share refuses after the close is logged" {
        mount_on_full_share
        syscalls '
                fd = create("file")
                os.ftruncate(fd, 100000)
                libc.mmap.restype = ctypes.c_void_p
                pages = libc.mmap(None, 100000, mmap.PROT_WRITE, mmap.MAP_SHARED, fd, None)
                os.close(fd)
                ctypes.memset(pages + 50000, 1, 1)'
        unmount_volume
        contains "$(daemon_log)" 'could not be stored'
}

@test "import fails if the disk loses what it wrote" {
        mkdir plain
        random_file plain/file 100000
        make_volume
        run -1 injecting syncfs,fsync,fdatasync:error=EIO import plain
        contains "$output" 'Input/output error'
}

@test "export fails if the disk loses what it wrote" {
        mkdir plain
        random_file plain/file 100000
        fill_volume
        run -1 injecting syncfs,fsync,fdatasync:error=EIO export out
        contains "$output" 'Input/output error'
}
