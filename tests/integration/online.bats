#!/usr/bin/env bats
# Migrating a volume while it is mounted.

load helpers
load migrate
load online

@test "a mounted volume changes its cipher, and programs cannot tell" {
        mount_mixed_tree
        describe_mount >before
        find "$MNT" -printf '%i %p\n' | sort >numbers
        exec {held}<"$MNT/a/d/file-ab"
        run -0 migrate --online --cipher adiantum --integrity
        contains "$output" "it now has adiantum"
        cmp - plain/a/d/file-ab <&"$held"
        exec {held}<&-

        sleep 1.6 # until the kernel asks again
        describe_mount | diff before -
        find "$MNT" -printf '%i %p\n' | sort | diff numbers -
        remount_volume
        describe_mount | diff before -
        ends_with_plain_tree
}

@test "random work goes on through migrations back to back" {
        mount_mixed_tree
        churn_through 1 migrate_back_to_back "${XOOFS_TEST_ROUNDS:-4}"
        ends_with_plain_tree
}

@test "a file larger than the free space is converted while it is written and renamed" {
        use_tmpfs 60m
        LARGE=36000000 mount_mixed_tree
        churn_through 2 migrate_back_to_back 2
        ends_with_plain_tree
}

@test "an unmount in the middle of a large file loses nothing, and the next mount carries on" {
        use_tmpfs 24m
        LARGE=16000000 mount_mixed_tree
        migrate --online --no-wait --rate 4M --cipher adiantum --integrity
        eventually is_split
        eventually has_migrated 4000000
        for root in plain "$MNT"; do
                echo changed | dd of="$root/large" bs=1 seek=100000 conv=notrunc status=none
                echo more >>"$root/large"
                mv "$root/large" "$root/a/moved"
        done
        unmount_volume
        is_split
        xoofs cat --password-file "$PASSWORD" "$VOL" a/moved | cmp - plain/a/moved

        mount_volume
        cmp {plain,"$MNT"}/a/moved
        migrate --online --rate 1G
        ends_with_plain_tree
}

@test "an offline migrate carries on after the daemon is killed" {
        use_tmpfs 24m
        LARGE=16000000 mount_mixed_tree
        migrate --online --no-wait --rate 4M --sector-size 512
        eventually has_migrated 4000000
        kill_daemon
        force_unmount "$MNT"
        migrate
        mount_volume
        ends_with_plain_tree
}

@test "deleting or emptying a half converted file gives its space back" {
        use_tmpfs 24m
        LARGE=16000000 mount_mixed_tree
        local cipher=adiantum command
        for command in 'truncate -s 0' rm; do
                migrate --online --no-wait --rate 2M --cipher $cipher
                eventually is_split
                $command {plain,"$MNT"}/large
                migrate --online --rate 1G
                (($(du -sk "$VOL" | cut -f 1) < 5000))
                random_file plain/large 16000000
                cp plain/large "$MNT"
                cipher=xoofff-wbc
        done
        ends_with_plain_tree
}

@test "on a volume that is not mounted it only begins" {
        mount_mixed_tree
        unmount_volume
        run -0 migrate --online --cipher adiantum
        contains "$output" "the next writable mount"
        equal "$(migration_figure online)" true
        fails_with unfinished xoofs mount -o shared --password-file "$PASSWORD" "$VOL" "$MNT"
        mount_volume
        eventually is_not_migrating
        equal "$(setting cipher)" adiantum
        ends_with_plain_tree
}

@test "it takes over an offline migration that was killed" {
        make_many_files
        fresh_mount
        cp -a plain/. "$MNT"
        remember_volume
        kill_migration_halfway --cipher adiantum
        migrate --online
        mount_volume
        eventually is_not_migrating
        unmount_volume
        volume_is_unchanged
}

@test "status shows the rate and the time left, and --rate is kept" {
        LARGE=8000000 mount_mixed_tree
        migrate --online --no-wait --rate 1M --cipher adiantum
        sleep 2.5
        run -0 xoofs status "$MNT"
        contains "$output" "running online, to adiantum"
        contains "$output" "/s, "
        (($(xoofs status --json "$MNT" | jq '.[0].migration.seconds_left') > 0))
        (($(migration_figure bytes_done) < 6000000))
}

@test "a rate or a cancel that comes just after the end says that the migration has finished" {
        fresh_mount
        random_file "$MNT/file" 4000000
        sync "$MNT/file"
        # Gives the password once the migration has ended, as a slow typist would.
        cat >late <<END
"$XOOFS" migrate --password-file "$PASSWORD" --online --rate 1G "$VOL" 2>/dev/null
cat "$PASSWORD"
END
        migrate --online --no-wait --rate 1K --new-key --yes
        run -0 xoofs migrate --password-command 'sh late' --online --rate 5M "$VOL"
        contains "$output" 'migrated 1 entry'

        migrate --online --no-wait --rate 1K --cipher adiantum
        run -1 xoofs migrate --password-command 'sh late' --cancel "$VOL"
        contains "$output" 'has finished meanwhile'
        [[ $output != *'goes on from here'* ]]
        equal "$(setting cipher)" adiantum
}

@test "a dry run's time follows the disk and the rate" {
        require_root "to trace a process that forbids it"
        LARGE=8000000 mount_mixed_tree
        run -0 migrate --online --dry-run --rate 100K --cipher adiantum
        contains "$output" "about 1m36s"
        run -0 migrate_until fsync 1+ delay_enter=300ms --dry-run --cipher adiantum
        [[ $output =~ about\ ([1-5][0-9]s|[0-9]+m) ]]
}

@test "a shared or read-only mount is refused with the reason, and so is a wrong secret" {
        fresh_mount
        cp "$VOL/xoofs.conf" before
        echo wrong >wrong
        run -3 xoofs migrate --online --cipher adiantum --password-file wrong "$VOL"
        run -5 migrate --cipher adiantum
        contains "$output" "migrate --online"
        remount_volume -o shared
        run -5 migrate --online --cipher adiantum
        contains "$output" "it is shared"
        remount_volume -o ro
        run -5 migrate --online --cipher adiantum
        contains "$output" "a read-only mount cannot migrate"
        cmp "$VOL/xoofs.conf" before
}

@test "a damaged file is named, and reads as well as before" {
        make_mixed_tree
        make_volume --integrity
        mount_volume
        cp -a plain/. "$MNT"
        backing=$(backing_path "$MNT/large")
        unmount_volume
        flip_byte "$backing" 1000000
        mount_volume
        run -4 migrate --online --cipher adiantum
        contains "$output" "/large: "
        contains "$output" "stays under the old keys"
        cmp -n 500000 {plain,"$MNT"}/large
        cmp {plain,"$MNT"}/a/d/file-ab
}

@test "a full disk has a way out that takes no space" {
        use_tmpfs 24m
        LARGE=16000000 mount_mixed_tree
        unmount_volume
        kill_migration_in_large_file --cipher adiantum --integrity
        run -1 migrate_until fallocate 1+ error=ENOSPC
        contains "$output" "migrate --online"

        run -1 dd if=/dev/zero of="$DISK/more" bs=4k status=none
        migrate --online
        mount_volume
        rm {plain,"$MNT"}/large
        migrate --online
        ends_with_plain_tree
}

@test "a large file keeps its mode if a kill comes just after it has switched" {
        use_tmpfs 24m
        LARGE=16000000 mount_mixed_tree
        chmod 755 {plain,"$MNT"}/large
        unmount_volume
        migrate --online --cipher adiantum
        ASAN_OPTIONS=detect_leaks=0 run -137 strace -f -o /dev/null -P xoofs.part \
                -e trace=unlinkat -e inject=unlinkat:signal=KILL \
                "$XOOFS" migrate --password-file "$PASSWORD" "$VOL"
        equal "$(stat -c %h "$VOL/xoofs.part")" 2
        migrate
        mount_volume
        ends_with_plain_tree
}

@test "a half converted file can be deleted where not even a directory fits" {
        use_ext4 32M -N 512
        LARGE=20000000 mount_mixed_tree
        unmount_volume
        kill_migration_in_large_file --cipher adiantum
        migrate --online
        rm "$VOL/xoofs.root" # its inode would do for the directory
        run -1 touch "$DISK"/more{1..1000}
        mount_volume
        test ! -e "$VOL/xoofs.staging"
        is_held_up() { xoofs status "$MNT" | grep 'held up by: *No space left'; }
        eventually is_held_up
        rm {plain,"$MNT"}/large
        eventually test ! -e "$VOL/xoofs.part"
        rm "$DISK"/more*
        migrate --online
        ends_with_plain_tree
}

@test "a half converted file that is touched from outside never reads as zeros" {
        use_tmpfs 24m
        LARGE=16000000 mount_mixed_tree
        backing=$(backing_path "$MNT/large")
        migrate --online --no-wait --rate 4M --cipher adiantum
        eventually has_migrated 7000000
        touch "$backing"
        sleep 1.6 # until the kernel asks again
        run -1 cp "$MNT/large" copy
        contains "$output" "Input/output error"
        unmount_volume
        migrate
        mount_volume
        ends_with_plain_tree
}

@test "an ordinary user's closed modes survive a remount, a cancel and a migration" {
        use_tmpfs 40m
        use_ordinary_user
        fresh_mount
        fill_mount
        in_mount 'head -c 25000000 /dev/urandom >large; ln large dir/large
                  cksum dir/large >sum; setfacl -d -m u::r-x .
                  chmod 0 dir/large dir/size-1 dir/sub; chmod 500 dir .'
        describe_mount >before
        run -0 migrate --online --no-wait --rate 8M --cipher adiantum --integrity
        contains "$output" "1 file has hard links in an unreadable directory or outside"
        eventually has_migrated 10000000
        remount_volume
        migrate --cancel
        migrate --online --sector-size 512
        remount_volume
        describe_mount | diff before -
        in_mount 'chmod 400 dir/large; cksum dir/large | cmp - sum'
}

@test "bad rates and flags that do not go together are faults of usage" {
        make_volume
        for flags in '--rate 5M' --no-wait '--online --rate '{0,fast,-5M,5X,1e3,5MM,100} \
                '--cancel '{--new-key,--integrity,--dry-run}; do
                # shellcheck disable=SC2086 # Several words.
                run -2 migrate $flags
        done
        for rate in 5M 5m 5MB 5MiB 1.5G 4096; do
                migrate --online --dry-run --rate $rate --cipher adiantum
        done
}
