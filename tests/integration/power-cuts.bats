#!/usr/bin/env bats
# The power fails under a mount, on real filesystems. slow/races.bats has pages in flight.

load helpers
load offline
load stores
load power

synced_work_survives() {
        mkdir -p plain/folder
        random_file plain/folder/large 300000
        random_file "plain/folder/$(repeat n 200)" 700
        fresh_mount --integrity
        cp -r plain/. "$MNT"
        for root in plain "$MNT"; do
                truncate -s 100001 "$root/folder/large"
                echo more >>"$root/folder/large"
        done
        sync "$MNT"/folder/* "$MNT/folder" "$MNT"
        cut_power
        mount_volume
        same_tree plain "$MNT"
        unmount_volume
        offline check --repair
}

# looks_complete FILE ORIGINAL: it has the size of the original, but reads as something else.
looks_complete() {
        local status=0
        [[ -e $1 && $(stat -c %s "$1") == $(stat -c %s "$2") ]] || return
        cmp -s "$1" "$2" || status=$?
        ((status == 1))
}

lost_data_shows() {
        mkdir plain
        for size in 1 512 3000 4096 4097 8192 200001 1048576; do
                random_file plain/new-$size $size
                random_file plain/grown-$size $((5000 + size))
        done
        fresh_mount
        for file in plain/grown-*; do
                head -c 5000 "$file" >"$MNT/${file#*/}"
        done
        sync -f "$DISK"
        cp -a plain/new-* "$MNT"
        for file in plain/grown-*; do
                # What is added within the last sector may read as zeros, as on the bare disk.
                [[ ${file##*-} -lt 4096 ]] || tail -c +5001 "$file" >>"$MNT/${file#*/}"
        done
        commit_journal
        cut_power

        mount_volume
        ls "$MNT"/new-1048576
        for file in plain/*; do
                ! looks_complete "$MNT/${file#*/}" "$file" || fail "${file#*/} only looks complete"
                [[ $file != */grown-* ]] || cmp -n 5000 "$file" "$MNT/${file#*/}"
        done
}

is_old_or_new() {
        cmp -s old "$1" || cmp -s new "$1"
}

replacing_is_as_safe_as_on_the_disk() {
        seq 5000 >old
        seq 6000 >new
        fresh_mount
        mkdir "$DISK/bare"
        for root in "$DISK/bare" "$MNT"; do
                tee "$root/closed-first" <old >"$root/renamed-first"
        done
        sync -f "$DISK"
        for root in "$DISK/bare" "$MNT"; do
                MNT=$root syscalls "
                        new = Path('$SCRATCH/new').read_bytes()
                        Path('one').write_bytes(new)
                        os.replace('one', 'closed-first')
                        os.write(create('two'), new)
                        os.replace('two', 'renamed-first')"
        done
        commit_journal
        cut_power

        mount_volume
        for name in closed-first renamed-first; do
                if is_old_or_new "$DISK/bare/$name"; then
                        is_old_or_new "$MNT/$name" || fail "$name is lost, but not on the bare disk"
                else
                        ! looks_complete "$MNT/$name" new || fail "$name only looks complete"
                fi
        done
}

# fill LETTER COUNT
fill() {
        head -c "$2" /dev/zero | tr '\0' "$1"
}

# A file is shortened and appended to, and the power fails after the data but before its size.
no_garbage_appears() {
        fresh_mount
        fill A 100000 >"$MNT/file"
        sync "$MNT/file" "$MNT"
        truncate -s 41000 "$MNT/file"
        sync "$MNT/file"
        fill B 20000 >>"$MNT/file"
        commit_journal
        xfs_io -c 'sync_range -w 0 0' -c 'sync_range -a 0 0' "$(find "$VOL" -type f -size +40k)"
        cut_power

        offline cat file >found
        cmp -n 41000 found <(fill A 41000)
        equal "$(tr -d 'AB\0' <found | wc -c)" 0
}

@test "on ext4, what was synced survives" {
        use_disk ext4
        synced_work_survives
}

@test "on XFS, what was synced survives" {
        use_disk xfs
        synced_work_survives
}

@test "on btrfs, what was synced survives" {
        use_disk btrfs
        synced_work_survives
}

@test "on ext4, a file whose data was lost does not look complete" {
        use_disk ext4
        lost_data_shows
}

@test "on XFS, a file whose data was lost does not look complete" {
        use_disk xfs
        lost_data_shows
}

@test "on btrfs, a file whose data was lost does not look complete" {
        use_disk btrfs
        lost_data_shows
}

@test "on ext4, replacing a file is as safe as on the bare disk" {
        use_disk ext4
        replacing_is_as_safe_as_on_the_disk
}

@test "on XFS, replacing a file is as safe as on the bare disk" {
        use_disk xfs
        replacing_is_as_safe_as_on_the_disk
}

@test "on btrfs, replacing a file is as safe as on the bare disk" {
        use_disk btrfs
        replacing_is_as_safe_as_on_the_disk
}

@test "on ext4, an append after a truncation leaves no garbage" {
        use_disk ext4
        no_garbage_appears
}

@test "on XFS, an append after a truncation leaves no garbage" {
        use_disk xfs
        no_garbage_appears
}

@test "on btrfs, an append after a truncation leaves no garbage" {
        use_disk btrfs
        no_garbage_appears
}

@test "an append with O_DSYNC to a shared folder survives" {
        use_disk ext4
        make_volume
        mount_volume -o shared
        touch "$MNT/log"
        sync -f "$DISK"
        echo entry | dd of="$MNT/log" oflag=append,dsync conv=notrunc status=none
        cut_power
        equal "$(offline cat log)" entry
}

@test "an asynchronous write with O_DIRECT and O_DSYNC survives" {
        use_disk ext4
        cc -D_GNU_SOURCE -o submit -x c - <<'END'
                #include <fcntl.h>
                #include <linux/aio_abi.h>
                #include <sys/syscall.h>
                #include <unistd.h>
                int main(int argc, char **argv)
                {
                        aio_context_t context = 0;
                        struct io_event event;
                        struct iocb *request = &(struct iocb){
                                .aio_lio_opcode = IOCB_CMD_PWRITE, .aio_buf = (long)"new", .aio_nbytes = 3,
                                .aio_fildes = open(argv[1], O_WRONLY | O_DIRECT | O_DSYNC) };
                        return syscall(SYS_io_setup, 1L, &context) ||
                               syscall(SYS_io_submit, context, 1L, &request) != 1 ||
                               syscall(SYS_io_getevents, context, 1L, 1L, &event, NULL) != 1 ||
                               event.res != 3;
                }
END
        fresh_mount
        echo old >"$MNT/file"
        sync -f "$DISK"
        ./submit "$MNT/file"
        cut_power
        equal "$(offline cat file)" new
}

@test "on a disk with 1 KiB blocks, an append after a truncation leaves no garbage" {
        use_image ext4 ext4 -b 1024
        no_garbage_appears
}

@test "init warns if the disk's blocks are smaller than the sector, and only then" {
        use_image ext4 ext4 -b 1024
        init=(xoofs init "${CHEAP_KDF[@]}" --password-file "$PASSWORD")
        run -0 "${init[@]}" "$VOL"
        contains "$output" block
        run -0 "${init[@]}" --sector-size 512 "$DISK/small"
        [[ $output != *block* ]]
}
