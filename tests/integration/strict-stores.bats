#!/usr/bin/env bats
# Stores that refuse a sync, check a mode again at each write, or show the server's owners.

load helpers
load offline
load migrate
load stores

LONG=$(printf '%0200d' 0)

# All that asks for no sync, and that the bare store could do, works.
everything_works() {
        make_many_files
        echo long >"plain/$LONG"
        random_file plain/read-only 9000
        chmod 444 plain/read-only
        make_volume
        offline import plain
        offline passwd "${CHEAP_KDF[@]}" --new-password-file "$PASSWORD"

        mount_volume
        for root in plain "$MNT"; do
                mkdir "$root/d$LONG"
                seq 3000 >"$root/d$LONG/file"
                truncate -s 5000 "$root/d$LONG/file"
                truncate -s 7000 "$root/d$LONG/file"
                mv "$root/$LONG" "$root/a/m$LONG"
                rm -r "$root/b"
        done
        unmount_volume

        rm "$VOL"/*/xoofs.dir
        offline check --repair
        offline export "$DISK/out"
        same_tree plain "$DISK/out"
}

migration_works() {
        migrate --cipher adiantum
        migration_is_over
        offline export migrated
        same_tree plain migrated
}

@test "everything works where a directory's sync is refused with EINVAL" {
        use_quirky_store dir-sync-einval
        everything_works
        migration_works
}

@test "everything works where a directory's sync is refused with EOPNOTSUPP" {
        use_quirky_store dir-sync-enotsup
        everything_works
        migration_works
}

@test "all but a migration works where every sync is refused with EINVAL" {
        use_quirky_store dir-sync-einval file-sync-einval
        everything_works
}

@test "all but a migration works where every sync is refused with EOPNOTSUPP" {
        use_quirky_store dir-sync-enotsup file-sync-enotsup
        everything_works
}

@test "a sync that fails, and is not just refused, still fails a change of keys and an import" {
        use_quirky_store
        make_many_files
        make_volume
        set_quirks file-sync-eio
        fails_with 'Input/output error' \
                offline passwd "${CHEAP_KDF[@]}" --new-password-file "$PASSWORD"
        fails_with 'Input/output error' offline import plain
}

@test "everything works where the mode is checked again at each write" {
        use_quirky_store recheck-mode
        everything_works
        migration_works
}

@test "where the mode is checked again, a read-only file can be begun in its middle and resized" {
        use_quirky_store recheck-mode
        fresh_mount
        syscalls '
                fd = create("sparse", mode=0o444)
                os.pwrite(fd, b"x" * 10000, 100000)
                os.ftruncate(fd, 200000)
                os.fsync(fd)
                os.ftruncate(fd, 100001)
                os.close(fd)
                fd = create("sized", mode=0o444)
                os.ftruncate(fd, 5000)
                os.close(fd)'
        remount_volume
        { head -c 100000 /dev/zero && printf x; } | cmp - "$MNT/sparse"
        head -c 5000 /dev/zero | cmp - "$MNT/sized"
}

@test "a user may do in a mount what the share allows, though it shows another owner" {
        make_store_folders
        use_ordinary_user
        chown daemon: "$SERVER"
        SERVER_AS='setpriv --reuid daemon --regid daemon --clear-groups' use_sshfs allow_other
        equal "$(as_user stat -c %U "$VOL")" daemon
        fresh_mount
        in_mount 'mkdir dir; echo text >dir/file; echo more >>dir/file; chmod 600 dir/file
                  mv dir/file kept; touch -d 2001-02-03 kept; rmdir dir'
        unmount_volume
        migrate --cipher adiantum
        equal "$(offline cat kept | xargs)" 'text more'
}

@test "a program that syncs a directory hears of a failure that the daemon's own sync has met" {
        use_quirky_store
        fresh_mount
        touch "$MNT/$LONG"
        set_quirks dir-sync-eio
        rm "$MNT/$LONG"
        set_quirks
        fails_with 'Input/output error' sync "$MNT"
        sync "$MNT"
}
