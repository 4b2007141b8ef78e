#!/usr/bin/env bats
# The daemon's own descriptors are in nobody's way.

load helpers
load offline
load migrate
load stores

has_no_hidden_file() {
        prints_nothing find "$SERVER" -name '.fuse_hidden*' 2>/dev/null
}

# What programs have closed is gone from the store once they delete or replace it.
deletions_leave_nothing() {
        fresh_mount
        for round in {1..20}; do
                mkdir -p "$MNT/tree/sub"
                echo old | tee "$MNT"/tree/sub/{replaced,read} >"$MNT/tree/sub/written"
                cat "$MNT/tree/sub/read" >"$MNT/tree/new"
                mv "$MNT/tree/new" "$MNT/tree/sub/replaced"
                rm -r "$MNT/tree"
        done
        echo text | tee "$MNT/deleted" "$MNT/replaced" >"$MNT/new"
        rm "$MNT/deleted"
        mv "$MNT/new" "$MNT/replaced"
        PATIENCE=5 eventually has_no_hidden_file
}

# with_lease KIND FILE COMMAND...: as a file server would, holds a lease on the backing file, and
# gives it up a moment after the command has asked for the file.
with_lease() {
        run_program lease "$@"
}

@test "a directory that has been used can be renamed, where an open handle below would forbid it" {
        use_quirky_store busy-directories
        fresh_mount
        mkdir -p "$MNT/old/sub/deep"
        echo text >"$MNT/old/sub/deep/file"
        grep -r text "$MNT"
        mv "$MNT/old" "$MNT/new"
        equal "$(cat "$MNT/new/sub/deep/file")" text
}

@test "a migration renames directories, where an open handle below would forbid it" {
        use_quirky_store busy-directories
        make_many_files
        mv plain/b plain/a
        make_volume
        offline import plain
        migrate --cipher adiantum
        migration_is_over
        offline export out
        same_tree plain out
}

@test "on sshfs, deleted files leave no hidden ones, and trees can be removed" {
        use_sshfs
        deletions_leave_nothing
}

@test "on bindfs, deleted files leave no hidden ones, and trees can be removed" {
        use_bindfs
        deletions_leave_nothing
}

leftovers_do_not_keep_a_directory() {
        fresh_mount
        mkdir "$MNT/folder"
        backing=$(find "$VOL" -mindepth 1 -type d)
        touch "$backing"/{.fuse_hidden0000002a00000001,.nfs000000000000002a00000001}
        rmdir "$MNT/folder"
        prints_nothing find "$VOL" -mindepth 1 -type d
}

@test "on sshfs, hidden files that a dead client has left go with their directory" {
        use_sshfs
        leftovers_do_not_keep_a_directory
}

@test "hidden files that were copied from a share go with their directory" {
        leftovers_do_not_keep_a_directory
}

@test "init is not put off by the hidden remains of its own probe" {
        use_quirky_store hidden-remains
        make_volume
        offline check
}

@test "a mount waits for a lease on a backing file, to read and to write" {
        mkdir plain
        echo old >plain/file
        fill_volume
        file=$(backing file)
        mount_volume
        equal "$(with_lease write "$file" cat "$MNT/file")" old
        remount_volume
        with_lease read "$file" sh -c "echo new >>'$MNT/file'"
        remount_volume
        equal "$(xargs <"$MNT/file")" 'old new'
}

@test "the offline commands wait for a lease on a backing file" {
        mkdir plain
        echo text >plain/file
        fill_volume
        file=$(backing file)
        volume=(--password-file "$PASSWORD" "$VOL")
        equal "$(with_lease write "$file" "$XOOFS" cat "${volume[@]}" file)" text
        with_lease write "$file" "$XOOFS" check "${volume[@]}"
        with_lease write "$file" "$XOOFS" export "${volume[@]}" out
        with_lease write "$file" "$XOOFS" migrate --cipher adiantum "${volume[@]}"
        with_lease write plain/file "$XOOFS" import --overwrite "${volume[@]}" plain
        same_tree plain out
}

@test "deleted files that are held open never cost another file what was written to it" {
        (($(ulimit -Hn) >= 4096)) || skip "needs a hard limit of 4096 descriptors"
        make_volume
        (ulimit -n 1024 && mount_volume)
        ulimit -Sn 4096
        syscalls '
                fds = [create(str(n)) for n in range(1500)]
                kept = create("kept")
                for fd in fds[-300:]:
                        os.fsync(fd)
                os.write(kept, b"precious")
                fds += [create(f"more-{n}") for n in range(200)]
                try:
                        for n in range(1200):
                                os.unlink(str(n))
                except OSError as error:
                        equal(error.errno, errno.ENFILE)
                os.close(kept)'
        unmount_volume
        equal "$(offline cat kept)" precious
}
