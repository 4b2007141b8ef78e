#!/usr/bin/env bats
# Entries keep their identity on stores whose inode numbers and descriptors do not last.

load helpers
load offline
load migrate
load stores

# numbers_are_unique FOLDER
numbers_are_unique() {
        find "$1" -printf '%i\n' >numbers && prints_nothing uniq -d <(sort numbers)
}

# Makes the daemon close the descriptors of what was used before, under "ulimit -n 256".
browse_elsewhere() {
        mkdir -p "$MNT"/elsewhere-{1..300} && ls "$MNT"/elsewhere-* >/dev/null
}

# outlives COMMAND...: a working directory and every number outlive the command.
outlives() {
        make_volume
        (ulimit -n 256 && mount_volume)
        mkdir -p "$MNT/work/sub"
        echo text >"$MNT/work/file"
        cd "$MNT/work" || return
        browse_elsewhere
        before=$(list_numbers)
        browse_elsewhere

        "$@"
        sleep 1.1
        equal "$(cat file)" text
        list_numbers | diff <(echo "$before") -

        # And again, now that the daemon has descriptors here.
        equal "$(ls . sub && cat file)" $'.:\nfile\nsub\n\nsub:\ntext'
        "$@"
        echo new | tee sub/new >"$MNT/new"
        cd "$SCRATCH" || return
        remount_volume
        equal "$(cat "$MNT"/{new,work/sub/new} | xargs)" 'new new'
}

reconnect() {
        local old
        old=$(<"$SCRATCH/sftp.pid")
        kill -KILL "$old"
        has_reconnected() {
                stat -f "$DISK" &>/dev/null && [[ $(<"$SCRATCH/sftp.pid") != "$old" ]]
        }
        eventually has_reconnected
}

@test "on rclone, files saved through one temporary name keep their own content" {
        use_rclone
        fresh_mount
        for name in a b; do
                echo $name >"$MNT/temporary"
                mv "$MNT/temporary" "$MNT/$name"
        done
        echo more >>"$MNT/a"
        numbers_are_unique "$MNT"
        remount_volume
        equal "$(cat "$MNT/a" "$MNT/b" | xargs)" 'a more b'
}

@test "where all backing files have one number, a mount tells them apart" {
        use_quirky_store one-number
        make_many_files
        fresh_mount
        cp -r plain/. "$MNT"
        same_tree plain "$MNT"
        numbers_are_unique "$MNT"
        remount_volume
        same_tree plain "$MNT"
        numbers_are_unique "$MNT"
}

@test "where all backing files have one number, the offline commands tell them apart" {
        use_quirky_store one-number
        make_many_files
        make_volume
        offline import plain
        kill_migration_halfway --cipher adiantum
        migrate
        migration_is_over
        offline export out
        same_tree plain out
        numbers_are_unique out
}

@test "a listing gives each entry the number that stat gives it" {
        use_sshfs
        fresh_mount
        mkdir "$MNT/folder"
        touch "$MNT"/file-{1..20}
        remount_volume
        syscalls '
                listed = {entry.name: entry.inode() for entry in os.scandir()}
                equal(len(set(listed.values())), 21)
                equal(listed, {name: os.stat(name).st_ino for name in listed})'
}

@test "a working directory and all numbers outlive a store that swaps its numbers" {
        use_quirky_store
        outlives set_quirks renumbered
}

@test "a working directory and all numbers outlive exFAT's forgetting its inodes" {
        use_store exfat-fuse
        outlives forget_store
}

@test "a working directory and all numbers outlive a reconnect of sshfs" {
        use_sshfs reconnect
        outlives reconnect
}

@test "the root outlives a reconnect of sshfs" {
        use_sshfs reconnect
        fresh_mount
        echo old >"$MNT/old"
        equal "$(ls "$MNT")" old
        reconnect
        echo new >"$MNT/new"
        equal "$(cat "$MNT"/* | xargs)" 'new old'
        stat -f "$MNT"
        unmount_volume
}

@test "what is written to an open file after a reconnect of sshfs is kept, or its loss is reported" {
        use_sshfs reconnect
        fresh_mount
        exec {log}>>"$MNT/log"
        echo before >&"$log"
        sync "$MNT/log"
        reconnect
        run syscalls "os.write($log, b'after'); os.fsync($log)"
        exec {log}>&-
        remount_volume
        ((status != 0)) || equal "$(xargs <"$MNT/log")" 'before after'
        equal "$(head -n 1 "$MNT/log")" before
}

@test "a hard link made through the mount is the same file, though the store counts no links" {
        use_sshfs
        fresh_mount
        echo first >"$MNT/a"
        ln "$MNT/a" "$MNT/b"
        [[ $MNT/a -ef $MNT/b ]]
        echo second >>"$MNT/b"
        equal "$(xargs <"$MNT/a")" 'first second'
}

@test "two names that the store does not show as links never hold two nonces" {
        use_sshfs attr_timeout=0,dir_cache=no
        fresh_mount
        random_file "$MNT/a" 5000
        ln "$MNT/a" "$MNT/b"
        remount_volume
        cmp "$MNT/a" "$MNT/b"
        # Emptying a file gives it a new nonce.
        random_file expected 5000
        cp expected "$MNT/a"
        for file in expected "$MNT/b"; do
                head -c 512 /dev/zero | dd of="$file" conv=notrunc status=none
        done
        remount_volume
        cmp expected "$MNT/a"
}
