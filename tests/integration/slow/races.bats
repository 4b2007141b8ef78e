#!/usr/bin/env bats
# Races that take many tries to show. Half of an old sector and half of a new one decipher to noise,
# so neither the disk nor a reader may ever see that.

load ../helpers
load ../offline
load ../stores
load ../power

mount_with_file() {
        fresh_mount
        head -c 1M /dev/zero | tr '\0' S | dd of="$MNT/file" bs=1M iflag=fullblock status=none
        sync "$MNT/file" "$MNT"
}

# scribble MODE ARGUMENT...
scribble() {
        run_program scribble "$MNT/file" "${RACE_SECONDS:-20}" "$@"
}

no_torn_sector_reaches_the_disk() {
        mount_with_file
        scribble watch-disk "$(find "$VOL" -type f -size +1000k)" "$DISK.img"
        cut_power
        offline cat file >found
        equal "$(wc -c <found) $(tr -d abS <found | wc -c)" '1048576 0'
}

cat_gives_no_noise() {
        mount_with_file
        scribble run "$XOOFS" cat --password-file "$PASSWORD" "$VOL" file
}

@test "on ext4, a sector that is overwritten during write-back reaches the disk whole" {
        use_disk ext4
        no_torn_sector_reaches_the_disk
}

@test "on XFS, a sector that is overwritten during write-back reaches the disk whole" {
        use_disk xfs
        no_torn_sector_reaches_the_disk
}

@test "a read-only mount beside a writer gives old or new bytes" {
        use_store ext4
        mount_with_file
        mkdir reader
        MNT=$SCRATCH/reader mount_volume -o ro
        scribble read reader/file
}

@test "a read-only mount that follows a growing file never gives zeros" {
        fresh_mount
        touch "$MNT/file"
        mkdir reader
        MNT=$SCRATCH/reader mount_volume -o ro
        syscalls '
                if not os.fork():
                        for _ in range(40):
                                with open("file", "ab") as file:
                                        file.write(b"x" * 2_120_000)
                                time.sleep(0.03)
                        os._exit(0)
                fd, seen = os.open("../reader/file", os.O_RDONLY), 0
                EMPTY_PATH_AND_FORCE_SYNC, SIZE = 0x3000, 0x200
                while not os.waitpid(-1, os.WNOHANG)[0]:
                        libc.statx(fd, b"", EMPTY_PATH_AND_FORCE_SYNC, SIZE, ctypes.create_string_buffer(256))
                        if (size := os.fstat(fd).st_size) > seen:
                                seen = size
                                assert 0 not in os.pread(fd, 4096, max(0, size - 300_000))
                assert seen'
}

@test "on ext4, cat beside a writer gives old or new bytes" {
        use_store ext4
        cat_gives_no_noise
}

@test "on tmpfs, where no write bypasses the cache, cat beside a writer gives old or new bytes" {
        use_store tmpfs
        cat_gives_no_noise
}

@test "export beside a writer gives old or new bytes" {
        use_store ext4
        mount_with_file
        # shellcheck disable=SC2016 # The inner shell expands it.
        scribble run sh -c '"$@" && cat "$0/file"' "$DISK/out" \
                "$XOOFS" export --overwrite --password-file "$PASSWORD" "$VOL" "$DISK/out"
}

@test "on sshfs, init never takes the remains of its own probe for someone's files" {
        use_sshfs dir_cache=no
        for round in {1..100}; do
                VOL=$DISK/$round make_volume
        done
}
